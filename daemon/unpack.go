package daemon

import (
	"archive/tar"
	"archive/zip"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"flinkctl/internal/progress"
	"flinkctl/internal/text"
)

// maxUnpacked is several times the size of a full Flink release.
const maxUnpacked = 4 << 30

// unpacker writes files below one directory, and nowhere else whatever their names.
type unpacker struct {
	root    *os.Root
	written int64
}

func (u *unpacker) add(name string, size int64, mode fs.FileMode, content io.Reader) error {
	if u.written += size; u.written > maxUnpacked || size < 0 {
		return fmt.Errorf("the archive unpacks to more than the limit of %s", text.Bytes(maxUnpacked))
	}
	if err := u.root.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	file, err := u.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, mode&0o755|0o644)
	if err != nil {
		return err
	}
	_, err = io.CopyN(file, content, size)
	return errors.Join(err, file.Close())
}

// unpackTar extracts what lies under prefix, inside the archive's single top directory.
func unpackTar(ctx context.Context, archive, prefix, dir string, report progress.Func) error {
	file, err := os.Open(archive)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	stream, err := gzip.NewReader(file)
	if err != nil {
		return fmt.Errorf("%s is not a .tgz archive: %w", archive, err)
	}
	out, entries := unpacker{root: root}, tar.NewReader(stream)
	for ctx.Err() == nil {
		entry, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return fmt.Errorf("%s is damaged: %w", archive, err)
		}
		_, name, _ := strings.Cut(path.Clean(entry.Name), "/")
		if name, ok := strings.CutPrefix(name, prefix); ok && name != "" && entry.Typeflag == tar.TypeReg {
			if err := out.add(name, entry.Size, entry.FileInfo().Mode(), entries); err != nil {
				return fmt.Errorf("unpacking %s: %w", archive, err)
			}
		}
		done, _ := file.Seek(0, io.SeekCurrent)
		report(progress.Transfer{Done: done, Total: info.Size()})
	}
	return context.Cause(ctx)
}

// unpackWheel extracts the folders of a distribution from one of Apache's Python packages.
func unpackWheel(wheel, dir string) error {
	archive, err := zip.OpenReader(wheel)
	if err != nil {
		return err
	}
	defer archive.Close()
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	out := unpacker{root: root}
	for _, entry := range archive.File {
		name := strings.TrimPrefix(entry.Name, "pyflink/")
		top, _, _ := strings.Cut(name, "/")
		if !slices.Contains([]string{"bin", "conf", "lib", "opt", "plugins"}, top) || entry.FileInfo().IsDir() {
			continue
		}
		mode := entry.Mode()
		if top == "bin" {
			mode = 0o755
		}
		content, err := entry.Open()
		if err != nil {
			return err
		}
		if err := errors.Join(out.add(name, entry.FileInfo().Size(), mode, content), content.Close()); err != nil {
			return err
		}
	}
	return nil
}
