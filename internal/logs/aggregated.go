package logs

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/zlib"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"

	"flinkctl/internal/dfs"
	"flinkctl/internal/yarn"
)

var errDamaged = errors.New("it is damaged, or not in a format that flinkctl knows")

// maxIndexSize bounds the part of an aggregated file that is held in memory.
const maxIndexSize = 16 << 20

// archive is one node's aggregated file.
type archive struct {
	size    int64
	section func(ctx context.Context, offset, length int64) io.ReadCloser
}

func (a archive) readAt(ctx context.Context, offset, length int64) ([]byte, error) {
	if offset < 0 || length < 0 || length > maxIndexSize || offset > a.size-length {
		return nil, errDamaged
	}
	section := a.section(ctx, offset, length)
	defer section.Close()
	data := make([]byte, length)
	_, err := io.ReadFull(section, data)
	return data, err
}

func decompress(codec string, stored io.Reader) (io.Reader, error) {
	switch codec {
	case "none":
		return stored, nil
	case "gz": // which is zlib, whatever its name
		return zlib.NewReader(bufio.NewReaderSize(stored, 64<<10))
	}
	return nil, fmt.Errorf("it is compressed with %q, which only \"yarn logs\" can read", codec)
}

// list tells the two formats apart by the end of the file.
func (a archive) list(ctx context.Context, wanted func(container string) bool) ([]File, error) {
	end, err := a.readAt(ctx, a.size-indexedTrailerSize, indexedTrailerSize)
	if err != nil {
		return nil, err
	}
	if bytes.HasPrefix(end[len(end)-16:], tfileMagic) {
		return a.listTFile(ctx, end[len(end)-tfileTrailerSize:], wanted)
	}
	return a.listIndexed(ctx, end, wanted)
}

// Aggregated lists the logs that NodeManagers have moved to HDFS, of the wanted containers.
func Aggregated(ctx context.Context, files *dfs.FS, id yarn.AppID, user string, wanted func(container string) bool) ([]File, error) {
	dirs, err := aggregationDirs(ctx, files, id, user)
	if err != nil {
		return nil, err
	}
	var all []File
	for _, dir := range dirs {
		entries, err := files.ReadDir(ctx, dir)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		slices.SortStableFunc(entries, func(a, b fs.FileInfo) int { return a.ModTime().Compare(b.ModTime()) })
		for _, entry := range entries {
			if name := entry.Name(); strings.HasSuffix(name, ".tmp") || strings.HasSuffix(name, "-checksum") || entry.Size() == 0 {
				continue
			}
			path := dir.Join(entry.Name())
			listed, err := archive{entry.Size(), func(ctx context.Context, offset, length int64) io.ReadCloser {
				return files.Section(ctx, path, offset, length)
			}}.list(ctx, wanted)
			if err != nil {
				return all, fmt.Errorf("reading %s: %w", path, err)
			}
			all = append(all, listed...)
		}
	}
	return all, nil
}

// aggregationDirs covers the layouts of all Hadoop versions, by looking at what exists.
func aggregationDirs(ctx context.Context, files *dfs.FS, id yarn.AppID, user string) ([]dfs.Path, error) {
	conf := files.Conf
	roots := []string{cmp.Or(conf.Get("yarn.nodemanager.remote-app-log-dir"), "/tmp/logs")}
	for _, format := range conf.List("yarn.log-aggregation.file-formats") {
		if root := conf.Get("yarn.log-aggregation." + format + ".remote-app-log-dir"); root != "" && !slices.Contains(roots, root) {
			roots = append(roots, root)
		}
	}
	var dirs []dfs.Path
	for _, root := range roots {
		base, err := conf.Locate(root)
		if err != nil {
			return nil, err
		}
		layouts, err := files.ReadDir(ctx, base.Join(user))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for _, layout := range layouts {
			bucket := ""
			if strings.HasPrefix(layout.Name(), "bucket-") {
				bucket = fmt.Sprintf("%04d", id.Sequence%10000)
			}
			dirs = append(dirs, base.Join(user, layout.Name(), bucket, id.String()))
		}
	}
	return dirs, nil
}
