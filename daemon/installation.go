// Package daemon knows Flink's JVMs: where Flink is installed, how much memory each part gets, the
// command lines that start them, and the processes that result.
package daemon

import (
	"archive/zip"
	"cmp"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"flinkctl/internal/advice"
	"flinkctl/internal/flinkconf"
	"flinkctl/internal/store"
)

// ErrNoFlink means that no Flink was found in any of the usual places.
var ErrNoFlink = advice.Errorf("Flink is not installed").Next("Run \"flinkctl flink install\", or set FLINK_HOME.")

// Installation is a Flink distribution on this machine.
type Installation struct {
	Home    string            `json:"home"`
	Version flinkconf.Version `json:"version"`
	Origin  string            `json:"origin"` // how it was found
	DistJar string            `json:"-"`
}

// Find returns the installation in use.
func Find() (Installation, error) {
	if home := os.Getenv("FLINK_HOME"); home != "" {
		flink, err := Open(home, "FLINK_HOME")
		if err != nil {
			return flink, advice.On(err).Next("Correct FLINK_HOME, or unset it.")
		}
		return flink, nil
	}
	if flink, ok := onPath(); ok {
		return flink, nil
	}
	if home, err := filepath.EvalSymlinks(defaultLink()); err == nil {
		return Open(home, ownOrigin)
	}
	return Installation{}, ErrNoFlink
}

// onPath passes over links to flinkctl itself, which may hide the real script.
func onPath() (Installation, bool) {
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		script, err := exec.LookPath(filepath.Join(dir, "flink"))
		if err == nil {
			script, err = filepath.EvalSymlinks(script)
		}
		if err == nil && filepath.IsAbs(script) && filepath.Base(script) == "flink" {
			if flink, err := Open(filepath.Dir(filepath.Dir(script)), "PATH"); err == nil {
				return flink, true
			}
		}
	}
	return Installation{}, false
}

// All returns the installation in use, if any, followed by the others that flinkctl knows.
func All() []Installation {
	var all []Installation
	add := func(flink Installation, ok bool) {
		if ok && !slices.ContainsFunc(all, func(other Installation) bool { return other.Home == flink.Home }) {
			all = append(all, flink)
		}
	}
	flink, err := Find()
	add(flink, err == nil)
	add(onPath())
	entries, _ := os.ReadDir(store.Data("flink"))
	for _, entry := range entries {
		flink, err := Open(store.Data("flink", entry.Name()), ownOrigin)
		add(flink, err == nil && entry.Name() == string(flink.Version))
	}
	return all
}

var distJar = regexp.MustCompile(`^flink-dist(?:_2\.\d+)?-(\d+\.\d+.*)\.jar$`)

// DistVersion reads the version from the name of Flink's main jar.
func DistVersion(jar string) (flinkconf.Version, bool) {
	match := distJar.FindStringSubmatch(filepath.Base(jar))
	if match == nil {
		return "", false
	}
	return flinkconf.Version(match[1]), true
}

// Open describes the installation at home.
func Open(home, origin string) (Installation, error) {
	home, err := filepath.Abs(home)
	if err != nil {
		return Installation{}, err
	}
	flink := Installation{Home: home, Origin: origin}
	entries, _ := os.ReadDir(filepath.Join(home, "lib"))
	for _, entry := range entries {
		if version, ok := DistVersion(entry.Name()); ok {
			if flink.Version != "" {
				return flink, errors.New(home + "/lib holds more than one flink-dist jar")
			}
			flink.Version, flink.DistJar = version, filepath.Join(home, "lib", entry.Name())
		}
	}
	if flink.Version == "" {
		return flink, errors.New(home + " is not a Flink installation: it has no lib/flink-dist-VERSION.jar")
	}
	return flink, nil
}

// Dir returns "lib", "plugins", "opt" or "conf", which Flink's variables can move elsewhere.
func (i Installation) Dir(name string) string {
	dir := cmp.Or(os.Getenv("FLINK_"+strings.ToUpper(name)+"_DIR"), filepath.Join(i.Home, name))
	if absolute, err := filepath.Abs(dir); err == nil {
		return absolute
	}
	return dir
}

// OptionalJar finds a jar in opt/, such as "flink-python".
func (i Installation) OptionalJar(name string) (string, error) {
	entries, _ := os.ReadDir(i.Dir("opt"))
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), name) && strings.HasSuffix(entry.Name(), ".jar") {
			return filepath.Join(i.Dir("opt"), entry.Name()), nil
		}
	}
	return "", advice.Errorf("%s has no %s jar", i.Dir("opt"), name).Next("Use a complete Flink distribution.")
}

// Classpath orders lib/ as Flink's scripts do: the main jar comes last, so that others can patch it.
func (i Installation) Classpath() ([]string, error) {
	files, err := FilesUnder(i.Dir("lib"))
	if err != nil {
		return nil, err
	}
	var jars []string
	for _, file := range files {
		if _, isDist := DistVersion(file); strings.HasSuffix(file, ".jar") && !isDist {
			jars = append(jars, filepath.Join(i.Dir("lib"), file))
		}
	}
	return append(jars, i.DistJar), nil
}

// FilesUnder lists the files below dir, relative to it and in order, following symbolic links.
func FilesUnder(dir string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var files []string
	for _, entry := range entries {
		// A loop of links ends here too, at the system's limit on links in one path.
		info, err := os.Stat(filepath.Join(dir, entry.Name()))
		if err != nil {
			return nil, err
		}
		if info.Mode().Type() != fs.ModeDir {
			files = append(files, entry.Name())
			continue
		}
		inner, err := FilesUnder(filepath.Join(dir, entry.Name()))
		if err != nil {
			return nil, err
		}
		for _, file := range inner {
			files = append(files, filepath.Join(entry.Name(), file))
		}
	}
	return files, nil
}

// CheckSupported refuses to launch a Flink whose contract with its client is not the one we keep.
func CheckSupported(v flinkconf.Version) error {
	if !v.AtLeast(1, 18) {
		return advice.Errorf("Flink %s is older than 1.18, the oldest that flinkctl launches", v).
			Next("Run \"flinkctl flink install\" and unset FLINK_HOME, or point FLINK_HOME at a newer Flink.")
	}
	return nil
}

// LogConfigurations returns the logging files for a kind of process: "", "-console" or "-cli". A
// FLINK_CONF_DIR that lacks one falls back on the installation's.
func (i Installation) LogConfigurations(suffix string) []string {
	var found []string
	for _, name := range []string{"log4j" + suffix + ".properties", "logback" + strings.TrimSuffix(suffix, "-cli") + ".xml"} {
		for _, dir := range []string{i.Dir("conf"), filepath.Join(i.Home, "conf")} {
			if _, err := os.Stat(filepath.Join(dir, name)); err == nil {
				found = append(found, filepath.Join(dir, name))
				break
			}
		}
	}
	return found
}

var commitID = regexp.MustCompile(`git\.commit\.id\.abbrev=(\w+)`)

// Commit returns the revision that this Flink was built from, or "".
func (i Installation) Commit() string {
	jar, err := zip.OpenReader(i.DistJar)
	if err != nil {
		return ""
	}
	defer jar.Close()
	content, _ := fs.ReadFile(jar, ".flink-runtime.version.properties")
	if match := commitID.FindSubmatch(content); match != nil {
		return string(match[1])
	}
	return ""
}
