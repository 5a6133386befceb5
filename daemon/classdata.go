package daemon

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"flinkctl/internal/flinkconf"
	"flinkctl/internal/store"
)

// A class-data archive holds classes that are parsed and verified already, which is a third of a
// client's run. A JVM checks that one fits its build and its jars, and otherwise starts without it.

const (
	// buildScript runs at the lowest priority, and the limit on its CPU time ends it at the latest.
	buildScript = `ulimit -t 120; archive=$1; shift; nice -n 19 "$@" && mv -f "$archive.partial" "$archive"; rm -f "$archive.partial"`
	// A build that gave no archive is tried again after this long.
	rebuildAfter = 24 * time.Hour
	// Archives are large, and those of a Flink or Java that has been replaced are of no use.
	archiveLife = 30 * 24 * time.Hour
)

// ShareClasses makes the JVM start from an archive if there is one. If not, the JVM lists its
// classes in scratch, and calling learn after a typical run has an archive built in the background.
func (j *JVM) ShareClasses(flink Installation, c flinkconf.Config, scratch string) (learn func()) {
	java, javaErr := FindJava(c)
	jars, err := flink.Classpath()
	if javaErr != nil || err != nil || java.Release < 11 {
		return func() {}
	}
	identity := sha256.New()
	for _, path := range append([]string{java.Path}, jars...) {
		if info, err := os.Stat(path); err == nil {
			fmt.Fprintln(identity, path, info.Size(), info.ModTime().UnixNano())
		}
	}
	archive := store.Cache("classes", fmt.Sprintf("%x.jsa", identity.Sum(nil)[:12]))
	if _, err := os.Stat(archive); err == nil {
		j.Options = append([]string{"-XX:SharedArchiveFile=" + archive, "-XX:+VerifySharedSpaces"}, j.Options...)
		return func() {}
	}
	list := filepath.Join(scratch, "classes.txt")
	j.Options = append([]string{"-XX:DumpLoadedClassList=" + list}, j.Options...)
	return func() { _ = buildArchive(java, jars, list, archive) } // without one, a start is only slower
}

func buildArchive(java Java, jars []string, list, archive string) error {
	classes, err := os.ReadFile(list)
	if err != nil {
		return err
	}
	if err := store.MakeDir(filepath.Dir(archive)); err != nil {
		return err
	}
	entries, _ := os.ReadDir(filepath.Dir(archive))
	for _, entry := range entries {
		life := rebuildAfter
		if strings.HasSuffix(entry.Name(), ".jsa") {
			life = archiveLife
		}
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > life {
			_ = os.Remove(filepath.Join(filepath.Dir(archive), entry.Name()))
		}
	}
	// Whoever creates the list is the one builder.
	claim, err := os.OpenFile(archive+".txt", os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	defer claim.Close()
	if _, err := claim.Write(classes); err != nil {
		return err
	}
	builder := exec.Command("/bin/sh", "-c", buildScript, "sh", archive, java.Path, "-Xshare:dump",
		"-XX:SharedClassListFile="+claim.Name(), "-XX:SharedArchiveFile="+archive+".partial", "-classpath", strings.Join(jars, ":"))
	builder.Dir, builder.SysProcAttr = filepath.Dir(archive), &syscall.SysProcAttr{Setsid: true}
	if err := builder.Start(); err != nil {
		return err
	}
	go func() { _ = builder.Wait() }()
	return nil
}
