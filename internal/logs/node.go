package logs

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"strconv"
	"strings"

	"flinkctl/internal/yarn"
)

// OnNode lists the logs that a container's NodeManager still holds.
func OnNode(ctx context.Context, client *yarn.Client, container yarn.Container) ([]File, error) {
	listed, err := client.LogFiles(ctx, container)
	files := make([]File, len(listed))
	for i, log := range listed {
		size := log.Size
		files[i] = File{Container: container.ID, Name: log.Name, Size: size, open: func(ctx context.Context, offset int64) (io.ReadCloser, error) {
			// A NodeManager serves the last bytes of a file, and no other part. So ask for somewhat more
			// than is known to be missing, and again if the file has outgrown that.
			for slack := int64(4 << 10); ; slack *= 8 {
				last := max(0, size-offset) + slack
				if offset == 0 {
					last = 0
				}
				body, err := client.OpenLog(ctx, container, log.Name, last)
				if err != nil {
					return nil, err
				}
				content := bufio.NewReaderSize(body, 64<<10)
				size, err = readNodeHeader(content)
				start := int64(0)
				if last > 0 {
					start = max(0, size-last)
				}
				if err == nil && start <= offset {
					return skip(readCloser{&exactReader{content, size - start}, body}, offset-start)
				}
				if _ = body.Close(); err != nil {
					return nil, fmt.Errorf("reading %s of %s: %w", log.Name, container.ID, err)
				}
			}
		}}
	}
	return files, err
}

// readNodeHeader returns the length of the whole file.
func readNodeHeader(r *bufio.Reader) (length int64, err error) {
	for range 20 {
		line, err := r.ReadSlice('\n')
		if err != nil {
			break
		}
		if value, ok := strings.CutPrefix(string(line), "LogLength:"); ok {
			length, _ = strconv.ParseInt(strings.TrimSpace(value), 10, 64)
		}
		if strings.HasPrefix(string(line), "LogContents:") {
			return max(0, length), nil
		}
	}
	return 0, errDamaged
}

// exactReader is io.LimitReader for which an early end is an error.
type exactReader struct {
	from io.Reader
	left int64
}

func (r *exactReader) Read(p []byte) (int, error) {
	if r.left <= 0 {
		return 0, io.EOF
	}
	n, err := r.from.Read(p[:min(int64(len(p)), r.left)])
	if r.left -= int64(n); err == io.EOF {
		if err = nil; r.left > 0 {
			err = io.ErrUnexpectedEOF
		}
	}
	return n, err
}
