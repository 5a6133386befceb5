package e2e

import (
	"os"
	"strings"
	"testing"

	"flinkctl/internal/dfs"
)

const password = "hunter2"

// worldReadable returns the content of the small files that any account can read on HDFS.
func (u *user) worldReadable(dir dfs.Path) (content string) {
	entries, _ := hdfs.ReadDir(u.Context(), dir)
	for _, entry := range entries {
		if entry.IsDir() && entry.Mode()&0o001 != 0 {
			content += u.worldReadable(dir.Join(entry.Name()))
		} else if !entry.IsDir() && entry.Mode()&0o004 != 0 && entry.Size() < 1<<20 {
			file, _ := hdfs.ReadFile(u.Context(), dir.Join(entry.Name()))
			content += string(file) + "\n"
		}
	}
	return content
}

func TestSecretsStayOutOfSight(t *testing.T) {
	u := yarnUser(t)
	base := u.ownBase()
	u.must(cluster.WebHDFS(t.Context(), base, "MKDIRS&permission=755")) // unlike the test cluster's homes
	u.configure(map[string]string{"s3.secret-key": password, "env.java.opts.client": "-Xshare:auto -Djavax.net.ssl.keyStorePassword=" + password})
	secrets := words("-Ds3.access-key="+password, "-Dsink.url=jdbc:mysql://etl:"+password+"@db/x", "-D", "db.password", password)
	var seen strings.Builder
	record := func(args ...string) { r := u.ok(args...); seen.WriteString(r.stdout + r.stderr) }

	record(append(words("session", "start", "--dry-run"), secrets...)...)
	record(append(words("session", "start", "--dry-run", "--json"), secrets...)...)
	term := u.openTerminalOf(200, 200, append(words("session", "start", "--verbose", "-nm", "demo"), secrets...)...).sees("demo * RUNNING")
	term.types("[").sees("s3.access-key", "sink.url")

	args := words("--password", password, "--echo", u.path("args"), hostile, "", "@file", "line\nbreak")
	attached := u.background(append(words("run", "--verbose", "-Dmy.password="+password, u.jar("probe")), args...)...)
	u.onlyJob()
	equal(u, "the arguments", u.read(u.path("args")), strings.Join(args, "\x00"))
	for _, p := range processesOf(buildDir) {
		line, _ := p.Cmdline()
		seen.WriteString(line + "\n")
	}
	u.must(contains(seen.String(), "-Ds3.access-key=***", "-Dmy.password=***", "/arguments-", "YarnTaskExecutorRunner"))
	seen.WriteString(u.worldReadable(u.locate("/")) + u.read(u.propertiesFile()))

	u.must(os.Remove(u.path("args")))
	record("upgrade", "--savepoint-dir", "hdfs:///savepoints", "probe", u.jar("v2"))
	u.must(contains(u.read(u.path("args")), password)) // it still carries over
	for _, command := range []string{"logs --container all demo", "config --session demo", "inspect --json probe", "why probe", "doctor"} {
		record(strings.Fields(command)...)
	}
	record("session", "stop", "--savepoint", "hdfs:///savepoints", "demo")
	term.types("q").result()
	seen.WriteString(attached.result().stdout + attached.result().stderr + term.stdout.String())
	seen.WriteString(u.command("grep", "-rah", "", u.path(".local")).ok("submitted a job").stdout)
	for line := range strings.Lines(seen.String()) {
		if strings.Contains(line, password) {
			u.Errorf("the secret is in: %.2000s", line)
		}
	}
}
