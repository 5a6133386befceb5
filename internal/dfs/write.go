package dfs

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"strconv"
	"time"

	"github.com/colinmarc/hdfs/v2"
	"github.com/docker/go-units"
	"golang.org/x/sync/errgroup"

	"flinkctl/internal/dfs/dfspb"
	"flinkctl/internal/hadooprpc"
	"flinkctl/internal/poll"
)

// The library waits for a DataNode after every six packets of 64 KB, so one stream carries 19 MB/s over a
// round trip of 20 ms. Hence a large file goes in parts, side by side, which the NameNode then joins.
const (
	// partSize is also the size of a block, all of which counts against a quota while it is open.
	partSize = 16 << 20
	// maxStreams bounds the memory for packets under way. A small file has few, and does not count.
	maxStreams = 6
	smallFile  = 256 << 10
	// Over a round trip this short, two streams already carry 380 MB/s.
	nearStreams   = 2
	nearRoundTrip = 2 * time.Millisecond
)

// Content is read in several places at once, and again if a connection breaks.
type Content interface {
	io.ReaderAt
	Size() int64
}

// Write creates a private file in an existing directory. If it fails, parts of the file may remain
// there. A replication of 0 means the site's default.
func (f *FS) Write(ctx context.Context, p Path, replication int, content Content) error {
	if content.Size() <= partSize {
		return f.writePart(ctx, p, replication, content)
	}
	var parts []Path
	group, groupCtx := errgroup.WithContext(ctx)
	for offset, part := int64(0), p; offset < content.Size(); offset, part = offset+partSize, p.Parent().Join(".part-"+rand.Text()) {
		parts = append(parts, part)
		group.Go(func() error {
			return f.writePart(groupCtx, part, replication, io.NewSectionReader(content, offset, min(partSize, content.Size()-offset)))
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	err := f.join(ctx, parts)
	if _, refused := errors.AsType[*hadooprpc.Exception](err); !refused {
		return err
	}
	// Nothing is joined in an encryption zone, nor a second time when the first reply was lost.
	for _, part := range parts {
		if err := f.RemoveAll(ctx, part); err != nil {
			return err
		}
	}
	return f.writePart(ctx, p, replication, content)
}

func (f *FS) join(ctx context.Context, parts []Path) error {
	s, err := f.service(parts[0].Authority)
	if err != nil {
		return err
	}
	request := &dfspb.JoinRequest{First: &parts[0].Name}
	for _, part := range parts[1:] {
		request.Rest = append(request.Rest, part.Name)
	}
	return f.explain(parts[0], s.rpc.Call(ctx, "concat", request, &dfspb.JoinReply{}))
}

// writePart starts its file afresh if the connection breaks.
func (f *FS) writePart(ctx context.Context, p Path, replication int, content Content) error {
	if content.Size() > smallFile {
		share := int64(1)
		if f.near.Load() {
			share = maxStreams / nearStreams
		}
		if f.streams.Acquire(ctx, share) != nil {
			return context.Cause(ctx)
		}
		defer f.streams.Release(share)
	}
	if replication <= 0 {
		if replication, _ = strconv.Atoi(f.Conf.Get("dfs.replication")); replication <= 0 {
			replication = 3
		}
	}
	smallestBlock, _ := units.RAMInBytes(f.Conf.Get("dfs.namenode.fs-limits.min-block-size"))
	again := false
	return f.do(ctx, p, func(c *hdfs.Client) error {
		if again {
			if err := c.RemoveAll(p.Name); err != nil {
				return err
			}
		}
		again = true
		file, err := c.CreateFile(p.Name, replication, max(partSize, smallestBlock), 0o600)
		if err != nil {
			return keyProblem(p, err)
		}
		out := &watchedWriter{Writer: file}
		if _, err := io.Copy(out, io.NewSectionReader(content, 0, content.Size())); out.err != nil {
			return out.err
		} else if err != nil {
			_ = file.Abandon()
			return final{err}
		}
		// The modification time, which YARN checks, is set only once a Close goes through.
		return poll.Until(ctx, func() (bool, error) {
			err := file.Close()
			if hdfs.IsErrReplicating(err) {
				return false, poll.Outage(err)
			}
			return true, err
		})
	})
}
