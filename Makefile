PREFIX ?= /usr/local
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo development)
LINTER_VERSION := v2.16.0
TOOLS := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/flinkctl-test/tools
LINTER := $(TOOLS)/golangci-lint-$(LINTER_VERSION)/golangci-lint
GORELEASER_VERSION := 2.11.2
GORELEASER ?= $(TOOLS)/goreleaser-$(GORELEASER_VERSION)/bin/goreleaser
# The build, the linters and the tests share these, and so compile each package once.
# Without gRPC's debug pages, the linker can drop every method that is not called.
export CGO_ENABLED := 0
export GOFLAGS := $(shell go env GOFLAGS) -trimpath -tags=grpcnotrace
BUILD := go build -ldflags '-s -w -X flinkctl/cmd/internal/cli.Version=$(VERSION)'
OUT := .
PLUGINS := $(addprefix $(OUT)/libexec/flinkctl/plugins/,$(notdir $(wildcard cmd/plugins/*)))
MAVEN := mvn --quiet --batch-mode --file examples/pom.xml
EXAMPLES := examples/target/counter.jar
UNIT = $(shell go list ./... | grep -v /e2e)

.PHONY: build $(PLUGINS) share run install packages docs examples test lint unit e2e versions chaos fuzz bench screenshot cluster proto

# bin/, libexec/ and share/ are laid out as they are installed.
build: $(PLUGINS)
	$(BUILD) -o $(OUT)/bin/flinkctl ./cmd/flinkctl

$(PLUGINS):
	install -d $@
	install -m 644 cmd/plugins/$(@F)/plugin.yaml $@
	$(BUILD) -o $@/ ./cmd/plugins/$(@F)

share:
	rm -rf share
	go run ./cmd/manual share
	mkdir -p share/doc/flinkctl
	cp -R LICENSE README.md CHANGELOG.md docs share/doc/flinkctl

# Builds everything, gets Flink if there is none, and opens the terminal UI.
run: build examples
	@bin/flinkctl flink list --json | grep -q '"used": true' || bin/flinkctl flink install
	@bin/flinkctl

install: build share
	umask 022 && find bin/flinkctl libexec share -type f | while read -r file; do \
		mkdir -p '$(DESTDIR)$(PREFIX)'/"$${file%/*}" && \
		install -m "$$(test -x "$$file" && echo 755 || echo 644)" "$$file" '$(DESTDIR)$(PREFIX)'/"$$file" || exit; \
	done

# Archives, debs and rpms, in dist/. Unless the commit has a tag, they are snapshots.
packages: $(GORELEASER)
	$(GORELEASER) release --clean $(if $(shell git tag --points-at HEAD),,--snapshot)

$(GORELEASER):
	micromamba create --quiet --yes --prefix $(TOOLS)/goreleaser-$(GORELEASER_VERSION) --channel conda-forge goreleaser=$(GORELEASER_VERSION)

# The generated references. Unit tests fail while they are stale.
docs:
	go run ./cmd/manual > docs/commands.md
	go test ./tui -run TestTheKeyReference -update

examples: $(EXAMPLES)

$(EXAMPLES): $(wildcard examples/pom.xml examples/*/pom.xml examples/*/src/main/java/examples/*.java)
	$(MAVEN) package
	touch $@

# The linters run while the end-to-end tests wait for their first clusters.
test: unit examples
	$(MAKE) --jobs 2 lint e2e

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
	go test -count=1 -timeout 80m -parallel 3 -v -run '$(RUN)' ./e2e

# The Hadoop releases that "make test" leaves out.
versions: examples
	ALL_VERSIONS=1 go test -count=1 -timeout 80m -v -run OtherHadoopVersions ./e2e

# The test of faults, with many more of them and for an hour at least.
chaos: examples
	FAULTS=200 MINUTES=60 go test -count=1 -timeout 4h -v -run Faults ./e2e

# Runs every fuzz target for FUZZTIME.
fuzz:
	git grep -o '^func Fuzz[A-Za-z]*' -- '*_test.go' | while IFS=': ' read -r file _ name; do \
		go test -run '^$$' -fuzz "^$$name\$$" -fuzztime $(or $(FUZZTIME),30s) "./$${file%/*}" || exit; \
	done

# Times flinkctl beside the stock tools. Run nothing else meanwhile. RUN picks benchmarks by name.
bench: examples
	go test -count=1 -timeout 2h -v -run '^$$' -bench '$(or $(RUN),.)' -benchtime 1x ./e2e

# Draws every screen, and the README's picture, from real jobs.
screenshot: examples
	go test -count=1 -timeout 30m -run '$(or $(RUN),TUI|Screen|Quit|Newcomer|StateKeys|CleanRemoves|Install|AJobFails)' ./e2e -args -pictures=$(CURDIR)/bin/screens
	cp bin/screens/screenshot.svg docs/screenshot.svg

# Runs the test cluster until Ctrl-C, and prints the variables that lead to it. FLAGS=-h lists its kinds.
cluster:
	@go run ./internal/testcluster/serve $(FLAGS)

# Needs protoc. The generated files are committed.
proto:
	GOBIN=$(TOOLS) go install google.golang.org/protobuf/cmd/protoc-gen-go
	GOBIN=$(TOOLS) go install google.golang.org/grpc/cmd/protoc-gen-go-grpc@v1.6.2
	PATH="$(TOOLS):$$PATH" protoc --go_out=. --go_opt=module=flinkctl internal/*/*/*.proto plugins/sdk/*.proto
	PATH="$(TOOLS):$$PATH" protoc --go-grpc_out=. --go-grpc_opt=module=flinkctl plugins/sdk/*.proto
