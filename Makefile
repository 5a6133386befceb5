PREFIX ?= /usr/local
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo development)
LINTER_VERSION := v2.15.0
TOOLS := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/flinkctl-test/tools
LINTER := $(TOOLS)/golangci-lint-$(LINTER_VERSION)/golangci-lint
MAVEN := mvn --quiet --batch-mode --file examples/pom.xml
EXAMPLES := examples/target/counter.jar
UNIT = $(shell go list ./... | grep -v /e2e)

.PHONY: build run install examples test lint unit e2e bench cluster proto

build:
	CGO_ENABLED=0 go build -trimpath -ldflags '-s -w -X flinkctl/cmd/internal/cli.Version=$(VERSION)' -o bin/flinkctl ./cmd/flinkctl

# Builds everything, gets Flink if there is none, and opens the terminal UI.
run: build examples
	@bin/flinkctl flink list --json | grep -q '"used": true' || bin/flinkctl flink install
	@bin/flinkctl

install: build
	install -d '$(DESTDIR)$(PREFIX)/bin'
	install bin/flinkctl '$(DESTDIR)$(PREFIX)/bin/flinkctl'

examples: $(EXAMPLES)

$(EXAMPLES): $(wildcard examples/pom.xml examples/*/pom.xml examples/*/src/main/java/examples/*.java)
	$(MAVEN) package
	touch $@

test: lint unit e2e

lint: $(LINTER)
	go vet ./...
	$(LINTER) run
	$(MAVEN) checkstyle:check

$(LINTER):
	GOBIN=$(@D) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINTER_VERSION)

# With a fixed seed, a property that fails once fails every time.
unit:
	RAPID_SEED=1 go test $(UNIT)

# Fetches Hadoop and Flink, starts a cluster on loopback, and stops it. RUN picks tests by name.
e2e: examples
	go test -count=1 -timeout 80m -v -run '$(RUN)' ./e2e

# Times flinkctl beside the stock tools. Run nothing else meanwhile.
bench: examples
	go test -count=1 -timeout 80m -v -run '^$$' -bench . -benchtime 1x ./e2e

# Runs the test cluster until Ctrl-C, and prints the variables that lead to it.
cluster:
	@go run ./internal/testcluster/serve

# Needs protoc. The generated files are committed.
proto:
	GOBIN=$(TOOLS) go install google.golang.org/protobuf/cmd/protoc-gen-go
	PATH="$(TOOLS):$$PATH" protoc --go_out=. --go_opt=module=flinkctl internal/*/*/*.proto
