package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"flinkctl/internal/testcluster"
)

// builders finds the processes that build class-data archives in a cache under dir.
func builders(dir string) []*process.Process {
	return slices.DeleteFunc(processesOf("flinkctl daemon learn"), func(p *process.Process) bool {
		variables, _ := p.Environ()
		return contains(strings.Join(variables, "\n"), "XDG_CACHE_HOME="+dir) != nil
	})
}

func awaitBuilders(dir string) {
	for len(builders(dir)) > 0 {
		time.Sleep(100 * time.Millisecond)
	}
}

// endBuilders gives up archives that nobody may need, and lets those that are needed be tried again.
func endBuilders() {
	for _, builder := range builders(buildDir) {
		_ = builder.Kill()
	}
	awaitBuilders(buildDir)
	marks, _ := filepath.Glob(filepath.Join(buildDir, "cache", "flinkctl", "classes", "*.tried"))
	for _, mark := range marks {
		_ = os.Remove(mark)
	}
}

func (u *user) damageArchives() {
	archives, _ := filepath.Glob(filepath.Join(u.variable("XDG_CACHE_HOME"), "flinkctl", "classes", "*.jsa"))
	for _, archive := range archives {
		damaged := []byte(u.read(archive))
		clear(damaged[len(damaged)/4 : len(damaged)/2])
		u.must(os.Remove(archive))
		u.must(os.WriteFile(archive, damaged, 0o600))
	}
}

func TestAClassDataArchiveCanOnlySpeedUp(t *testing.T) {
	u := newUser(t, oldestFlink, true)
	u = u.with("XDG_CACHE_HOME=" + u.path("cache"))
	u.configure(map[string]string{"env.java.opts.client": "-Xlog:class+load", "env.java.opts.jobmanager": "-Xlog:class+load:file=" + u.path("jobmanager"),
		"env.java.opts.taskmanager": "-Xlog:class+load:file=" + u.path("taskmanager")})
	// shared says which of the JVMs took their classes from an archive.
	shared := func(start func(), run ...string) string {
		u.must(os.RemoveAll(u.path("jobmanager")))
		u.must(os.RemoveAll(u.path("taskmanager")))
		start()
		client := u.ok(append(words("run", "--wait"), run...)...).stdout
		awaitBuilders(u.dir)
		u.endEverything()
		const fromArchive = " source: shared objects file"
		return fmt.Sprint(contains(client, ".CliFrontend"+fromArchive, ".UserGroupInformation"+fromArchive) == nil, strings.Contains(u.read(u.path("jobmanager")), "pekko.actor.ActorSystem"+fromArchive),
			strings.Contains(u.read(u.path("taskmanager")), ".StreamTask"+fromArchive))
	}
	session := func(args ...string) func() { return func() { u.startSession("demo", args...) } }
	jar := u.jar("probe")
	equal(u, "the first use", shared(session(), jar), "false false false")
	equal(u, "the second", shared(session(), jar), "true true true")
	equal(u, "that in application mode, where the job's jar gives way", shared(func() {}, "-t", "yarn-application", jar), "false true true")

	patch := u.archive("a-patch.jar", map[string]string{".flink-runtime.version.properties": "project.version=1.18.1\n"})
	u.startSession("patched", "-t", patch)
	equal(u, "whether a jar that patches Flink gives way", strings.Contains(u.ok("logs", "patched").stdout, "Classpath: lib/"), false)
	u.endEverything()

	java8, err := testcluster.JavaHome("8")
	u.must(err)
	onJava8 := session("-Dcontainerized.master.env.JAVA_HOME="+java8, "-Dcontainerized.taskmanager.env.JAVA_HOME="+java8)
	u.damageArchives()
	equal(u, "that of damaged ones", shared(session(), jar), "false false false")
	equal(u, "that on nodes with Java 8", shared(onJava8, "--in-cluster", jar), "false false false")
}
