// Package logs reads daemons' logs wherever they are: on this machine, behind Flink's REST API, on
// NodeManagers, or aggregated on HDFS. It streams, and holds no whole file in memory.
package logs

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"flinkctl/internal/flinkrest"
)

// File is one log of one container or process.
type File struct {
	Container string `json:"container"`
	Name      string `json:"name"`
	Size      int64  `json:"size"`
	// Final is set for a file that cannot grow any more.
	Final bool `json:"-"`
	// ViaFlink is set for one that Flink's REST API serves, under other names than YARN's.
	ViaFlink bool `json:"-"`

	open func(ctx context.Context, offset int64) (io.ReadCloser, error)
	// costly marks a file of which any part takes as long to get as the whole.
	costly bool
}

// errShrunk means that a file no longer reaches the offset, because it was rolled over.
var errShrunk = errors.New("the log has been rolled over")

type readCloser struct {
	io.Reader
	io.Closer
}

// skip positions a stream that cannot seek.
func skip(stream io.ReadCloser, count int64) (io.ReadCloser, error) {
	if _, err := io.CopyN(io.Discard, stream, count); err != nil {
		_ = stream.Close()
		if errors.Is(err, io.EOF) {
			err = errShrunk
		}
		return nil, err
	}
	return stream, nil
}

// InDir lists the logs of local daemons. As a container each has its name, such as "jobmanager".
func InDir(dir string) ([]File, error) {
	entries, err := os.ReadDir(dir)
	var files []File
	for _, entry := range entries {
		info, err := entry.Info()
		if err != nil {
			continue
		}
		daemon, extension, _ := strings.Cut(entry.Name(), ".")
		role, _, _ := strings.Cut(daemon, "-")
		files = append(files, File{Container: daemon, Name: role + "." + extension, Size: info.Size(), open: func(_ context.Context, offset int64) (io.ReadCloser, error) {
			file, err := os.Open(filepath.Join(dir, entry.Name()))
			if err != nil {
				return nil, err
			}
			if size, _ := file.Seek(0, io.SeekEnd); size < offset {
				return nil, errors.Join(errShrunk, file.Close())
			}
			_, err = file.Seek(offset, io.SeekStart)
			return file, err
		}})
	}
	return files, err
}

// FromFlink lists the logs of a TaskManager, or with "" those of the JobManager.
func FromFlink(ctx context.Context, client flinkrest.Client, taskManager string) ([]File, error) {
	listed, err := client.LogFiles(ctx, taskManager)
	files := make([]File, len(listed))
	for i, log := range listed {
		var notBefore time.Time
		files[i] = File{Container: taskManager, Name: log.Name, Size: log.Size, ViaFlink: true, costly: true, open: func(ctx context.Context, offset int64) (io.ReadCloser, error) {
			// Flink sends the whole file or nothing. So fetch it only once it has changed, and at most a megabyte a second.
			now, err := client.LogFiles(ctx, taskManager)
			for _, current := range now {
				if current.Name == log.Name && (current.Size == offset || time.Now().Before(notBefore)) {
					return io.NopCloser(strings.NewReader("")), nil
				} else if current.Name == log.Name {
					notBefore = time.Now().Add(time.Duration(current.Size) * time.Microsecond)
				}
			}
			if err != nil {
				return nil, err
			}
			stream, err := client.OpenLog(ctx, taskManager, log.Name)
			if err != nil {
				return nil, err
			}
			return skip(stream, offset)
		}}
		if taskManager == "" {
			files[i].Container = "jobmanager"
		}
	}
	return files, err
}
