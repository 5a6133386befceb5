package daemon

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/google/renameio/v2"

	"flinkctl/internal/advice"
	"flinkctl/internal/progress"
	"flinkctl/internal/store"
)

// DefaultRelease is Flink's long-term support line.
const DefaultRelease = "1.20"

const ownOrigin = "flinkctl"

func defaultLink() string { return store.Data("flink", "default") }

var release = regexp.MustCompile(`^\d+\.\d+(\.\d+)?$`)

// Install adds an installation of flinkctl's own, and makes it the default among those. The source
// is a version such as 1.20 or 1.20.1, or the path of a release archive.
func Install(ctx context.Context, source string, report progress.Func) (Installation, error) {
	if err := store.MakeDir(store.Data("flink")); err != nil {
		return Installation{}, err
	}
	unlock, err := store.Lock(ctx, "install")
	if err != nil {
		return Installation{}, err
	}
	defer unlock()

	home := store.Data("flink", source)
	if _, err := os.Stat(home); err != nil || !release.MatchString(source) {
		if home, err = assemble(ctx, source, report); err != nil {
			return Installation{}, err
		}
	}
	if err := renameio.Symlink(filepath.Base(home), defaultLink()); err != nil {
		return Installation{}, err
	}
	store.LogChange("installed Flink", "home", home)
	return Open(home, ownOrigin)
}

// assemble builds an installation aside, so that an interrupted one is never found.
func assemble(ctx context.Context, source string, report progress.Func) (home string, err error) {
	work := store.Data("flink", ".installing")
	if err := os.RemoveAll(work); err != nil {
		return "", err
	}
	defer os.RemoveAll(work)
	tree := filepath.Join(work, "tree")
	if err := store.MakeDir(tree); err != nil {
		return "", err
	}
	if release.MatchString(source) {
		err = download(ctx, source, work, tree, report)
	} else {
		report.Step("Unpacking %s", source)
		if err = unpackTar(ctx, source, "", tree, report); err != nil {
			err = advice.On(err).Next("Give a version such as 1.20, or a release archive such as flink-1.20.1-bin-scala_2.12.tgz.")
		}
	}
	if err != nil {
		return "", err
	}
	flink, err := Open(tree, ownOrigin)
	if err != nil {
		return "", advice.Errorf("%s holds no lib/flink-dist jar", source).Next("Give one of Flink's binary releases, not its sources.")
	}
	if err := CheckSupported(flink.Version); err != nil {
		return "", advice.On(err).Next("Install 1.18 or later.")
	}
	if err := store.MakeDir(filepath.Join(tree, "log")); err != nil {
		return "", err
	}
	home = store.Data("flink", string(flink.Version))
	if _, err := os.Stat(home); err == nil {
		// Local sessions may be running from it, and the user may have edited it.
		report.Notice("Flink %s is installed already, and stays as it is.", flink.Version)
		return home, nil
	}
	return home, os.Rename(tree, home)
}

// download puts a distribution together from Apache's two Python packages: one has the jars, and
// the other bin/ and conf/.
func download(ctx context.Context, version, work, tree string, report progress.Func) error {
	report.Step("Downloading Flink %s with pip", version)
	if strings.Count(version, ".") == 1 {
		version += ".*"
	}
	jars, err := pipDownload(ctx, filepath.Join(work, "jars"), "apache-flink-libraries=="+version)
	if err != nil {
		return err
	}
	report.Step("Unpacking its jars")
	if strings.HasSuffix(jars, ".whl") { // from Flink 2.2; earlier jars come as a source package
		err = unpackWheel(jars, tree)
	} else {
		err = unpackTar(ctx, jars, "deps/", tree, report)
	}
	if err != nil {
		return err
	}
	flink, err := Open(tree, ownOrigin)
	if err != nil {
		return err
	}
	report.Step("Downloading its scripts and configuration")
	// Every wheel has the same scripts. Naming one that exists for all versions saves a source build.
	scripts, err := pipDownload(ctx, filepath.Join(work, "scripts"), "--only-binary=:all:", "--python-version=3.10",
		"--platform=manylinux1_x86_64", "--platform=manylinux2014_x86_64", "--platform=manylinux_2_28_x86_64", "apache-flink=="+string(flink.Version))
	if err != nil {
		return err
	}
	return unpackWheel(scripts, tree)
}

func pipDownload(ctx context.Context, dir string, args ...string) (string, error) {
	pip, err := findPip()
	if err != nil {
		return "", err
	}
	command := exec.CommandContext(ctx, pip, append([]string{"download", "--quiet", "--no-deps", "--no-input", "--dest", dir}, args...)...)
	if output, err := command.CombinedOutput(); err != nil {
		if ctx.Err() != nil {
			return "", context.Cause(ctx)
		}
		lines := strings.Split(strings.TrimSpace(string(output)), "\n")
		return "", advice.Errorf("pip could not get %s: %s", args[len(args)-1], lines[len(lines)-1]).
			Next("Check the version and pip's index, or download a release and run \"flinkctl flink install FILE.tgz\".")
	}
	files, err := os.ReadDir(dir)
	if err != nil || len(files) != 1 {
		return "", fmt.Errorf("pip left %d files in %s instead of one", len(files), dir)
	}
	return filepath.Join(dir, files[0].Name()), nil
}

func findPip() (string, error) {
	for _, name := range []string{"pip3", "pip"} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", advice.Errorf("pip is not on PATH").Next("Install pip, or download a release and run \"flinkctl flink install FILE.tgz\".")
}
