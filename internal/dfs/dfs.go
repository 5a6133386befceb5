// Package dfs gives colinmarc/hdfs contexts, deadlines, failover and safe concurrent use.
package dfs

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/colinmarc/hdfs/v2"
	"golang.org/x/sync/semaphore"

	"flinkctl/internal/hadoopconf"
	"flinkctl/internal/hadooprpc"
	"flinkctl/internal/poll"
)

// Path is a location on HDFS.
type Path = hadoopconf.Path

// FS reaches every name service of one Hadoop configuration.
type FS struct {
	Conf     *hadoopconf.Conf
	streams  *semaphore.Weighted
	near     atomic.Bool // whether a NameNode has answered within nearRoundTrip
	mu       sync.Mutex
	services map[string]*service
}

// New does not connect yet.
func New(conf *hadoopconf.Conf) *FS {
	return &FS{Conf: conf, streams: semaphore.NewWeighted(maxStreams), services: map[string]*service{}}
}

// Release closes idle connections, each of which renews a lease every second. The FS stays usable.
func (f *FS) Release() {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, s := range f.services {
		s.closeIdle()
	}
}

// Stat describes a file or directory.
func (f *FS) Stat(ctx context.Context, p Path) (info fs.FileInfo, err error) {
	err = f.do(ctx, p, func(c *hdfs.Client) (err error) { info, err = c.Stat(p.Name); return err })
	return info, err
}

// ReadDir lists a directory by name.
func (f *FS) ReadDir(ctx context.Context, p Path) (entries []fs.FileInfo, err error) {
	err = f.do(ctx, p, func(c *hdfs.Client) (err error) { entries, err = c.ReadDir(p.Name); return err })
	return entries, err
}

// MakeDir creates a directory and its parents, closed to other users.
func (f *FS) MakeDir(ctx context.Context, p Path) error {
	return f.do(ctx, p, func(c *hdfs.Client) error { return c.MkdirAll(p.Name, 0o700) })
}

// Rename moves within one name service. It replaces a file or an empty directory, and nothing else.
func (f *FS) Rename(ctx context.Context, from, to Path) error {
	return f.do(ctx, from, func(c *hdfs.Client) error { return c.Rename(from.Name, to.Name) })
}

// Recovering reports whether the name service of dir is silent, or in the safe mode that follows a
// NameNode's start. It asks with a change that can have no effect.
func (f *FS) Recovering(ctx context.Context, dir Path) bool {
	err := f.Rename(ctx, dir.Join(rand.Text()), dir.Join(rand.Text()))
	return poll.IsOutage(err) || errors.Is(err, &hadooprpc.Exception{Class: "SafeModeException"})
}

// RemoveAll deletes a tree for good. A missing one is no error.
func (f *FS) RemoveAll(ctx context.Context, p Path) error {
	return f.do(ctx, p, func(c *hdfs.Client) error { return c.RemoveAll(p.Name) })
}

// Section streams part of a file. If the connection breaks, it goes on from where it was.
func (f *FS) Section(ctx context.Context, p Path, offset, length int64) io.ReadCloser {
	reader, writer := io.Pipe()
	go func() {
		writer.CloseWithError(f.do(ctx, p, func(c *hdfs.Client) error {
			file, err := c.Open(p.Name)
			if err != nil {
				return keyProblem(p, err)
			}
			defer file.Close()
			if _, err := file.Seek(offset, io.SeekStart); err != nil {
				return final{err}
			}
			out := &watchedWriter{Writer: writer}
			n, err := io.CopyBuffer(out, io.LimitReader(file, length), make([]byte, 128<<10))
			if offset, length = offset+n, length-n; out.err != nil {
				return final{err}
			}
			return err
		}))
	}()
	return reader
}

// Download copies a file to this machine.
func (f *FS) Download(ctx context.Context, p Path, local string) error {
	return f.do(ctx, p, func(c *hdfs.Client) error { return keyProblem(p, c.CopyToLocal(p.Name, local)) })
}

// ErrEncrypted means that a file's key cannot be had.
var ErrEncrypted = errors.New("is in an encryption zone that flinkctl cannot use")

// keyProblem has only the text to go by, and keeps such an error from passing for an outage.
func keyProblem(p Path, err error) error {
	if wrapper, ok := errors.AsType[*fs.PathError](err); ok && !isAnswer(err) && strings.Contains(strings.ToLower(wrapper.Err.Error()), "kms") {
		return final{fmt.Errorf("%s %w (it needs a key server that answers without Kerberos): %w", p.Parent(), ErrEncrypted, wrapper.Err)}
	}
	return err
}

// watchedWriter tells which side of a copy has failed.
type watchedWriter struct {
	io.Writer
	err error
}

func (w *watchedWriter) Write(p []byte) (n int, err error) {
	n, w.err = w.Writer.Write(p)
	return n, w.err
}

// Owner returns the user who owns a file that Stat or ReadDir described.
func Owner(info fs.FileInfo) string { return status(info).GetOwner() }

// ErasureCoded reports whether new files in a directory get a layout that the library cannot write.
func ErasureCoded(info fs.FileInfo) bool {
	policy := status(info).GetEcPolicy()
	return policy != nil && policy.GetName() != "replication"
}

// Encrypted reports whether a directory lies in an encryption zone. Hadoop 2 does not say.
func Encrypted(info fs.FileInfo) bool { return status(info).GetFlags()&2 != 0 }

func status(info fs.FileInfo) *hdfs.FileStatus {
	status, _ := info.Sys().(*hdfs.FileStatus)
	return status
}

// Size returns the bytes in a tree, before replication.
func (f *FS) Size(ctx context.Context, p Path) (size int64, err error) {
	err = f.do(ctx, p, func(c *hdfs.Client) error {
		summary, err := c.GetContentSummary(p.Name)
		if err == nil {
			size = summary.Size()
		}
		return err
	})
	return size, err
}

// ReadFile returns the content of a small file.
func (f *FS) ReadFile(ctx context.Context, p Path) (content []byte, err error) {
	err = f.do(ctx, p, func(c *hdfs.Client) (err error) { content, err = c.ReadFile(p.Name); return err })
	return content, err
}
