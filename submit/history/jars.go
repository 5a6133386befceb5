package history

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/google/renameio/v2"

	"flinkctl/internal/advice"
	"flinkctl/internal/digest"
	"flinkctl/internal/store"
)

// Copies are dropped once a job name has had this many newer jars, unless they were used lately.
const (
	jarsPerName = 5
	jarGrace    = 24 * time.Hour
)

// Jar is a job's jar, of which flinkctl keeps a copy for rollbacks and restores.
type Jar struct {
	Name   string `json:"name"`
	Digest string `json:"digest"`
}

// Path is where the copy is.
func (j Jar) Path() string { return store.Data("jars", j.Digest, j.Name) }

// Kept reports whether the copy exists.
func (j Jar) Kept() bool {
	_, err := os.Stat(j.Path())
	return j.Digest != "" && err == nil
}

// Keep copies a jar, unless the same one is kept already.
func Keep(ctx context.Context, path string) (Jar, error) {
	digests, err := digest.Files(ctx, path)
	if err != nil {
		return Jar{}, err
	}
	jar := Jar{filepath.Base(path), digests[path]}
	dir := filepath.Dir(jar.Path())
	if jar.Kept() {
		return jar, os.Chtimes(dir, time.Now(), time.Now())
	}
	if err := store.MakeDir(dir); err != nil {
		return jar, err
	}
	dropOldJars()
	file, err := renameio.NewPendingFile(jar.Path(), renameio.WithTempDir(dir), renameio.WithStaticPermissions(0o600))
	if err != nil {
		return jar, err
	}
	defer func() { _ = file.Cleanup() }()
	copied, err := digest.Copy(ctx, file, path)
	if err != nil {
		return jar, err
	}
	if copied != jar.Digest {
		return jar, advice.Errorf("%s changed while it was being read", path).Next("Try again once it is complete.")
	}
	return jar, file.CloseAtomicallyReplace()
}

func dropOldJars() {
	lines, err := Lines()
	if err != nil {
		return
	}
	records := slices.Concat(lines...)
	slices.SortFunc(records, func(a, b Record) int { return b.Submitted.Compare(a.Submitted) })
	byName, wanted := map[string][]string{}, map[string]bool{}
	for _, record := range records {
		if digests := byName[record.Name]; record.Program != nil && len(digests) < jarsPerName {
			Add(&digests, record.Program.Jar.Digest)
			byName[record.Name], wanted[record.Program.Jar.Digest] = digests, true
		}
	}
	entries, _ := os.ReadDir(store.Data("jars"))
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && !wanted[entry.Name()] && time.Since(info.ModTime()) > jarGrace {
			_ = os.RemoveAll(store.Data("jars", entry.Name()))
		}
	}
}
