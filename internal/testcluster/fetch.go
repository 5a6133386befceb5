package testcluster

import (
	"archive/zip"
	"bytes"
	_ "embed"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"text/template"
)

// HadoopVersion is the release that the cluster runs.
const HadoopVersion = "3.4.1"

//go:embed pom.xml.tmpl
var pomTemplate string

// Downloads returns the directory that keeps Hadoop and Flink between test runs.
func Downloads() (string, error) {
	cache, err := os.UserCacheDir()
	dir := filepath.Join(cache, "flinkctl-test")
	if err == nil {
		err = os.MkdirAll(dir, 0o755)
	}
	return dir, err
}

// fetchHadoop returns a directory with Hadoop's jars in lib/, getting them from Maven on first use.
func fetchHadoop() (string, error) {
	downloads, err := Downloads()
	if err != nil {
		return "", err
	}
	home := filepath.Join(downloads, "hadoop-"+HadoopVersion)
	if _, err := os.Stat(home); err == nil {
		return home, nil
	}
	work, err := os.MkdirTemp(downloads, "fetching-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(work)

	type artifact struct{ Name, Classifier string }
	var pom bytes.Buffer
	if err := template.Must(template.New("pom").Parse(pomTemplate)).Execute(&pom, map[string]any{
		"Version": HadoopVersion,
		"Artifacts": []artifact{
			{"hadoop-common", ""}, {"hadoop-hdfs", ""}, {"hadoop-hdfs", "tests"}, {"hadoop-hdfs-client", ""}, {"hadoop-mapreduce-client-core", ""},
			{"hadoop-yarn-client", ""}, {"hadoop-yarn-server-nodemanager", ""}, {"hadoop-yarn-server-resourcemanager", ""},
			{"hadoop-yarn-server-timelineservice", ""},
		},
	}); err != nil {
		return "", err
	}
	if err := os.WriteFile(filepath.Join(work, "pom.xml"), pom.Bytes(), 0o644); err != nil {
		return "", err
	}
	maven := exec.Command("mvn", "--quiet", "--batch-mode", "dependency:copy-dependencies", "-DoutputDirectory=lib")
	maven.Dir = work
	if output, err := maven.CombinedOutput(); err != nil {
		return "", fmt.Errorf("fetching Hadoop with Maven: %w\n%s", err, output)
	}
	if err := takeWebApps(work); err != nil {
		return "", err
	}
	return home, os.Rename(work, home)
}

// takeWebApps unpacks the pages without which HDFS does not start. Only its tests jar has them.
func takeWebApps(home string) error {
	path := filepath.Join(home, "lib", "hadoop-hdfs-"+HadoopVersion+"-tests.jar")
	jar, err := zip.OpenReader(path)
	if err != nil {
		return err
	}
	defer jar.Close()
	pages, err := fs.Sub(jar, "webapps")
	if err != nil {
		return err
	}
	if err := os.CopyFS(filepath.Join(home, "webapps"), pages); err != nil {
		return err
	}
	return os.Remove(path)
}
