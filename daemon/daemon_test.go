package daemon

import (
	"archive/tar"
	"compress/gzip"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"flinkctl/internal/flinkconf"
	"flinkctl/internal/progress"
)

// The end-to-end tests compare a thousand more cases with Flink's own code.
func TestMemoryOfTheStockSizes(t *testing.T) {
	c := flinkconf.From("", map[string]string{flinkconf.JobManagerMemory: "1600m", flinkconf.TaskManagerMemory: "1728m"})
	master, _ := JobManager.Memory(c)
	worker, _ := TaskManager.Memory(c)
	if got := []int64{master.Heap, worker.Heap, worker.Direct, worker.Managed}; !slices.Equal(got, []int64{1073741824, 536870902, 268435458, 536870920}) {
		t.Errorf("got %v", got)
	}
}

// launch does to a command and a variable what a NodeManager does.
func launch(command, variable string) (string, error) {
	expand := strings.NewReplacer("{{", "$", "}}", "").Replace
	output, err := exec.Command("bash", "-c", "export V=\""+expand(variable)+"\"\nexec /bin/bash -c \""+expand(command)+"\"").Output()
	return string(output), err
}

func TestTextStaysTextInAContainer(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching("([ \"'`\\\\;&|<>*#!(){}\n,é]|\\$\\(){0,10}").Draw(t, "text")
		got, err := launch("printf %s "+containerWords([]string{text})+"; printenv V", ContainerValue(text))
		if err != nil || got != text+text+"\n" {
			t.Fatalf("came back as %q, %v", got, err)
		}
	})
}

func TestVariablesStayLiveInAContainer(t *testing.T) {
	if got, err := launch("printf %s "+containerWords([]string{"$V:${V} {{V}}"}), "x"); got != "x:x x" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestAnArchiveCannotWriteOutside(t *testing.T) {
	dir := t.TempDir()
	file, _ := os.Create(filepath.Join(dir, "a.tgz"))
	compressed := gzip.NewWriter(file)
	archive := tar.NewWriter(compressed)
	_ = archive.WriteHeader(&tar.Header{Name: "top/../../../escaped", Typeflag: tar.TypeReg})
	_, _, _ = archive.Close(), compressed.Close(), file.Close()
	_ = os.Mkdir(filepath.Join(dir, "tree"), 0o700)

	err := unpackTar(t.Context(), file.Name(), "", filepath.Join(dir, "tree"), progress.Discard)
	if _, statErr := os.Stat(filepath.Join(dir, "escaped")); err == nil || statErr == nil {
		t.Errorf("got %v, %v", err, statErr)
	}
}

func TestAReusedProcessNumberIsAnotherProcess(t *testing.T) {
	if self := Self(); !self.Alive() || (Process{self.PID, self.Started - 60_000}).Alive() {
		t.Error("the start time was not compared")
	}
}
