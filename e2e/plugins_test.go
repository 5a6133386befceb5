package e2e

import (
	"crypto/sha1"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
)

// publish puts a jar into the user's Maven repository.
func (u *user) publish(version, jar string) {
	name := fmt.Sprintf("repository/org/shop/orders/%s/orders-%[1]s.jar", version)
	u.write(name, u.read(jar))
	u.write(name+".sha1", fmt.Sprintf("%x", sha1.Sum([]byte(u.read(jar)))))
}

// useRepository serves what the user publishes, as the mirror in their Maven settings.
func (u *user) useRepository() {
	server := httptest.NewServer(http.FileServer(http.Dir(u.path("repository"))))
	u.Cleanup(server.Close)
	u.write(".m2/settings.xml", "<settings><mirrors><mirror><id>site</id><mirrorOf>*</mirrorOf><url>"+server.URL+"</url></mirror></mirrors></settings>")
}

// useWebhook returns what the hook has received.
func (u *user) useWebhook() *syncBuffer {
	received := &syncBuffer{}
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		fmt.Fprintf(received, "%s\n", body)
	}))
	u.Cleanup(server.Close)
	u.write(".config/flinkctl/plugins/webhook.yaml", "hooks: [{url: '"+server.URL+"'}]")
	return received
}

// kindsIn lists the kinds of events, sorted because two flinkctls race to deliver them.
func (u *user) kindsIn(events *syncBuffer) string {
	var kinds []string
	for line := range strings.Lines(events.String()) {
		var event struct{ Kind string }
		u.must(json.Unmarshal([]byte(line), &event))
		kinds = append(kinds, event.Kind)
	}
	slices.Sort(kinds)
	return strings.Join(kinds, " ")
}

var codeBlock = regexp.MustCompile("(?s)(?:`([\\w.]+)`:\n\n)?```(\\w+)\n(.*?)```")

func (u *user) examplesIn(page string) (blocks [][]string) {
	return codeBlock.FindAllStringSubmatch(u.read("../docs/"+page), -1)
}

func (u *user) completes(line string, wanted ...string) {
	u.Helper()
	u.ok(append(words("__complete"), strings.Split(line, " ")...)...).exits(0, wanted...)
}

func TestBundledPluginsAndWatch(t *testing.T) {
	u := yarnUser(t)
	u.useRepository()
	u.publish("1", u.jar("v1"))
	u.publish("2", u.jar("v2", "--tag", "v2"))
	hooked := u.useWebhook()
	rules := u.examplesIn("plugins.md")[2][3]
	u.write(".config/flinkctl/plugins/policy.yaml", rules)
	equal(u, "the number of ready plugins", strings.Count(u.ok("plugin", "list").stdout, " ready "), 3)
	watch := u.background("watch", "--json").awaitOutput("Watching")

	u.refused(words("session", "start", "-d", "-nm", "shop", "-qu", "tiny", "-Dtaskmanager.memory.process.size=9g"), "policy refuses this session", "the queue must", "may have 8", "must match", "platform team")
	u.refused(words("run-application", "-yqu", "tiny", u.jar("v1")), "policy refuses this job", "the queue must")
	s := u.startSession("shop-dev", "-qu", "default", "-s", "2", "--warm", "2", "-Dstate.savepoints.dir=hdfs:///savepoints", "-Ds3.secret-key=hunter2")
	u.link("flink", "run", "-d", u.jar("v1")).start().result().exits(1, "policy refuses this job", "must match hdfs://.*")
	u.refused(words("run", "mvn:org.shop:orders:3"), "plugin maven", "none of the repositories")
	counts, checkpoints := u.path("counts"), "-Dstate.checkpoints.dir=hdfs:///checkpoints"
	u.ok("run", "--wait", "--in-cluster", checkpoints, "mvn:org.shop:orders:1", "--out", counts).exits(0, "policy sets execution.checkpointing.interval to 1min")
	job := u.onlyJob()
	u.must(contains(u.ok("inspect", "--json", "probe").stdout, "60000")) // the interval, as Flink reports it

	u.completes("cancel pr", "probe\t")
	u.completes("logs --session shop-dev ", "probe\t", "shop-dev\t")
	u.completes("run -yid ", s.ID)
	u.completes("session start -tm 2g -qu root.te", "root.team.etl")

	u.refused(words("upgrade", "-p", "65", "probe", "mvn:org.shop:orders:2"), "the parallelism may be 64")
	equal(u, "the job after a refused upgrade", u.onlyJob().ID, job.ID)
	u.ok("upgrade", "probe", "mvn:org.shop:orders:2")
	u.awaitCounts(counts, "v1", "v2")
	u.ok("plugin", "run", "webhook", "share-job", "probe").exits(0, "Posted to 1 webhook")
	u.ok("plugin", "run", "webhook", "share-session", strings.TrimPrefix(s.URL, "http://"))

	// Only the watch can tell the hook of this failure.
	u.ok("run", "-d", "--in-cluster", checkpoints, "-Drestart-strategy.type=none", u.jar("doomed", "--name", "doomed", "--fail", "record"))
	u.eventually(func() error { return contains(hooked.String(), "the record is poison") })
	u.ok("cancel", "probe")
	u.ok("session", "stop", "shop-dev")
	u.must(watch.awaitOutput("session.ended").Process.Signal(syscall.SIGTERM))
	watch.result().exits(143)

	const events = "job.cancelled job.failed job.finished job.submitted job.submitted job.submitted savepoint.taken session.ended session.started"
	equal(u, "what the watch printed", u.kindsIn(&watch.stdout), events)
	equal(u, "what the hook got", u.kindsIn(hooked), events+" shared shared")
	equal(u, "whether the hook got a secret", strings.Contains(hooked.String(), "hunter2"), false)
	equal(u, "the plugins that still run", len(processesOf(filepath.Join(buildDir, "libexec"))), 0)
}

func TestTheGuideToWritingAPlugin(t *testing.T) {
	u := colleague(t)
	source, _ := filepath.Abs("..")
	goEnv, err := exec.Command("go", "env", "GOCACHE", "GOPATH", "GOENV").Output()
	u.must(err)
	places := strings.Split(string(goEnv), "\n")
	// With the caches and the flags of flinkctl's own build, gRPC need not be compiled again.
	author := *u
	author.env = slices.Concat(os.Environ(), u.env, words("XDG_CONFIG_HOME=", "CGO_ENABLED=0", "GOFLAGS=-trimpath", "FLINKCTL_SOURCE="+source,
		"GOCACHE="+places[0], "GOPATH="+places[1], "GOENV="+places[2], "PATH="+filepath.Dir(binary())+":"+os.Getenv("PATH")))
	u.must(os.Mkdir(u.path("empty"), 0o755))
	var last result
	for _, block := range u.examplesIn("writing-a-plugin.md") {
		switch file, language, content := block[1], block[2], block[3]; language {
		case "sh":
			last = author.command("sh", "-ec", "cd empty\n"+content).ok()
		case "text":
			equal(u, "the output", last.stderr, content)
		default:
			u.write("empty/"+file, content)
		}
	}

	u.startSession("demo")
	u.ok("run", "-d", "--in-cluster", u.jar("probe"))
	u.ok("plugin", "run", "freeze", "freeze", "probe").exits(0, "Frozen.")
	u.refused(words("run", u.jar("probe")), "we are looking into probe")
	u.must(contains(u.read(u.path("flink-diary")), "Session demo", "has started", "was submitted"))
}
