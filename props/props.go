// Package props manages .yarn-properties-<user>, through which Flink's tools find the current session.
package props

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/google/renameio/v2"

	"flinkctl/internal/advice"
	"flinkctl/internal/hadoopconf"
	"flinkctl/internal/secret"
	"flinkctl/internal/store"
	"flinkctl/internal/text"
)

const (
	idKey       = "applicationID"
	settingsKey = "dynamicPropertiesString"
	separator   = "@@"
	maxFileSize = 1 << 20
)

// File is the path of a properties file.
type File string

// In returns the user's file in dir, or in /tmp, where Java puts it whatever TMPDIR says.
func In(dir string) File {
	if dir == "" {
		dir = "/tmp"
	}
	return File(filepath.Join(dir, ".yarn-properties-"+hadoopconf.AccountName()))
}

// Content is what the file says.
type Content struct {
	ApplicationID string
	Settings      map[string]string // the -D pairs that the session was started with
	Written       time.Time
}

// Read gives an error that is fs.ErrNotExist if there is no file.
func (f File) Read() (Content, error) {
	info, err := f.own()
	if err != nil {
		return Content{}, err
	}
	data, err := text.ReadFile(string(f), maxFileSize)
	var content Content
	if err == nil {
		content, err = parse(data)
	}
	if err != nil {
		return Content{Written: info.ModTime()}, advice.Errorf("the properties file %s is damaged: %w", f, err).
			Next("Write it anew with \"flinkctl session use SESSION\", or name a session with --session.")
	}
	content.Written = info.ModTime()
	return content, nil
}

// Check reports whether Write would be refused.
func (f File) Check() error {
	if _, err := f.own(); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// own refuses what another user may have planted in the shared directory.
func (f File) own() (fs.FileInfo, error) {
	info, err := os.Lstat(string(f))
	if err != nil {
		return nil, err
	}
	problem := ""
	if stat, ok := info.Sys().(*syscall.Stat_t); info.Mode()&fs.ModeSymlink != 0 {
		problem = "is a symbolic link"
	} else if !info.Mode().IsRegular() {
		problem = "is not a regular file"
	} else if ok && int(stat.Uid) != os.Geteuid() {
		problem = "belongs to another user"
	}
	if problem != "" {
		return nil, advice.Errorf("the properties file %s %s, so it cannot be trusted", f, problem).
			Next("Remove it, or set yarn.properties-file.location in Flink's configuration to a directory of your own.")
	}
	return info, nil
}

// Write replaces the file atomically. It returns the keys that it left out: secrets, and values
// that the format cannot carry.
func (f File) Write(ctx context.Context, applicationID string, settings map[string]string) (omitted []string, err error) {
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		pair := key + "=" + settings[key]
		if secret.In(key, settings[key]) || strings.Contains("@"+pair+"@", separator) {
			omitted = append(omitted, key)
		} else {
			pairs = append(pairs, pair)
		}
	}
	var b bytes.Buffer
	b.WriteString("#Written by flinkctl\n")
	writeProperty(&b, idKey, applicationID)
	writeProperty(&b, settingsKey, strings.Join(pairs, separator))

	unlock, err := lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if err := f.Check(); err != nil {
		return nil, err
	}
	if err := renameio.WriteFile(string(f), b.Bytes(), 0o600, renameio.WithTempDir(filepath.Dir(string(f))), renameio.WithStaticPermissions(0o600)); err != nil {
		return nil, advice.Errorf("writing the properties file: %w", err).Next("Set yarn.properties-file.location in Flink's configuration to a writable directory.")
	}
	store.LogChange("wrote the properties file", "path", f, "session", applicationID)
	return omitted, nil
}

// RemoveIf deletes the file only if it names the given application.
func (f File) RemoveIf(ctx context.Context, applicationID string) (removed bool, err error) {
	unlock, err := lock(ctx)
	if err != nil {
		return false, err
	}
	defer unlock()
	if content, _ := f.Read(); content.ApplicationID != applicationID {
		return false, nil
	}
	if err := os.Remove(string(f)); err != nil {
		return false, err
	}
	store.LogChange("removed the properties file", "path", f, "session", applicationID)
	return true, nil
}

func lock(ctx context.Context) (func(), error) { return store.Lock(ctx, "properties-file") }
