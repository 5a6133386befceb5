package e2e

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"syscall"
	"testing"
)

// shell runs a script in the tests' own environment.
func (u *user) shell(script string, args ...string) {
	u.Helper()
	u.must(execute(nil, "sh", append(words("-ec", "umask 022\n"+script, "sh"), args...)...))
}

func TestPackages(t *testing.T) {
	u := yarnUser(t)
	// Unlike the tests' other files, these are open to another account.
	public, err := os.MkdirTemp("", "flinkctl-packages-")
	u.must(err)
	t.Cleanup(func() { _ = os.RemoveAll(public) })
	u.must(os.Chmod(public, 0o755))

	u.shell(`cd ..; git ls-files -z --cached --others --exclude-standard | tar -c --null --ignore-failed-read -T - | tar -x -C "$1" --one-top-level=origin
		cd "$1/origin"; git init -q; git add .; git -c user.name=test -c user.email=test@localhost commit -qm "The working tree"
		git clone -q "file://$1/origin" ../clone; make -C ../clone install PREFIX="$1/made here"`, public)
	// The other platforms take minutes to compile.
	config := filepath.Join(public, "clone/.goreleaser.yaml")
	native := regexp.MustCompile(`targets: \[.*\b(`+runtime.GOOS+"_"+runtime.GOARCH+`\w*).*`).ReplaceAllString(u.read(config), "targets: [$1]")
	u.must(os.WriteFile(config, []byte(native), 0o644))
	u.shell(`cd "$1"; make -C clone packages; mv clone/dist .; rm -rf clone origin
		mkdir archive; tar -xzf dist/*.tar.gz -C archive --strip-components 1; dpkg-deb -x dist/*.deb deb
		cp -R "$2" flink; cp -R "$3" hadoop; chmod -R a+rX flink hadoop`, public, flinkHome(mainFlink), cluster.ConfDir())
	for _, format := range words("tar.gz", "deb", "rpm") {
		built, _ := filepath.Glob(public + "/dist/*." + format)
		equal(u, "the number of "+format, len(built), 1)
		u.must(contains(u.read(public+"/dist/checksums.txt"), fmt.Sprintf("%x  %s", sha256.Sum256([]byte(u.read(built[0]))), filepath.Base(built[0]))))
	}

	for _, prefix := range words("deb/usr", "archive", "made here") {
		t.Run(prefix, func(t *testing.T) {
			t.Parallel()
			newcomer := u.in(t)
			newcomer.dir = filepath.Join(public, "home-"+filepath.Base(prefix))
			newcomer.must(os.CopyFS(newcomer.path("conf"), os.DirFS(u.path("conf"))))
			newcomer.env = words("PATH="+os.Getenv("PATH"), "HOME="+newcomer.dir, "HADOOP_CONF_DIR="+public+"/hadoop", "FLINK_HOME="+public+"/flink", "HADOOP_USER_NAME="+u.variable("USER"))
			newcomer.usesInstallation(filepath.Join(public, prefix))
		})
	}
}

// usesInstallation does the main job, with all three bundled plugins, and not as root.
func (u *user) usesInstallation(prefix string) {
	u.useRepository()
	u.publish("1", exampleJar("counter"))
	hooked := u.useWebhook()
	u.write(".config/flinkctl/plugins/policy.yaml", "clusters: {defaults: {yarn.application.queue: default}}")
	// Three sessions share the queue.
	u.configure(map[string]string{"jobmanager.memory.process.size": "700m", "taskmanager.memory.process.size": "1g", "yarn.properties-file.location": u.dir})
	u = u.with("FLINK_CONF_DIR=" + u.path("conf"))
	var account *syscall.Credential
	if os.Geteuid() == 0 {
		account = &syscall.Credential{Uid: 65534, Gid: 65534}
		u.shell(`chown -R 65534:65534 "$1"`, u.dir)
	}
	flinkctl := func(args ...string) result {
		u.Helper()
		command := u.command(prefix+"/bin/flinkctl", append(words("--json"), args...)...)
		command.SysProcAttr = &syscall.SysProcAttr{Credential: account}
		return command.ok()
	}
	s := decode[item](flinkctl("session", "start", "-d", "--warm", "1").exits(0, "policy sets yarn.application.queue"))
	job := decode[item](flinkctl("run", "--wait", "mvn:org.shop:orders:1"))
	flinkctl("cancel", "--session", s.ID, job.ID)
	flinkctl("session", "stop", s.ID)
	equal(u, "the events", u.kindsIn(hooked), "job.cancelled job.submitted session.ended session.started")
	equal(u, "whether its staging exists", u.onHDFS(".flink/"+s.ID), false)

	for file, wanted := range map[string]string{
		"man/man1/flinkctl-run.1": "--wait", "bash-completion/completions/flinkctl": "__complete", "doc/flinkctl/LICENSE": "Apache License", "doc/flinkctl/docs/plugins.md": "# Plugins",
	} {
		u.must(contains(u.read(prefix+"/share/"+file), wanted))
	}
}
