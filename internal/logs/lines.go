package logs

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"regexp"
)

// maxLineSize is where a longer line is handed on in parts.
const maxLineSize = 1 << 20

// Reader hands on a file's lines, without their line breaks, and remembers how far it has come.
type Reader struct {
	File    File
	Filter  *regexp.Regexp // nil for all lines
	Clip    int            // unless 0, only so many bytes of a line are handed on
	offset  int64
	midLine bool
}

// Read hands on the lines that have not been read yet. While the file may grow, a last line with no
// line break waits for the next call, unless flush is set.
func (r *Reader) Read(ctx context.Context, flush bool, emit func(line []byte) error) error {
	stream, err := r.File.open(ctx, r.offset)
	if errors.Is(err, errShrunk) {
		r.offset = 0
		stream, err = r.File.open(ctx, 0)
	}
	if err != nil {
		return err
	}
	defer stream.Close()
	buffered := bufio.NewReaderSize(stream, int(min(max(r.File.Size-r.offset, 64<<10), maxLineSize)))
	for ctx.Err() == nil {
		line, err := buffered.ReadSlice('\n')
		ended := errors.Is(err, io.EOF)
		if err != nil && !ended && !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
		if ended && (len(line) == 0 || !flush) {
			return nil
		}
		r.offset += int64(len(line))
		continued := r.midLine
		r.midLine = errors.Is(err, bufio.ErrBufferFull)
		if line = bytes.TrimSuffix(bytes.TrimSuffix(line, []byte("\n")), []byte("\r")); r.Clip > 0 {
			line = line[:min(len(line), r.Clip)]
		}
		if (r.Clip == 0 || !continued) && (r.Filter == nil || r.Filter.Match(line)) {
			if err := emit(line); err != nil {
				return err
			}
		}
	}
	return context.Cause(ctx)
}

// Tail returns the last lines, and leaves the reader at the end. It reads as little as the source allows.
func (r *Reader) Tail(ctx context.Context, count int, flush bool) ([]string, error) {
	for window := int64(count)*256 + 16<<10; ; window *= 16 {
		start := max(0, r.File.Size-window)
		if r.File.costly {
			start = 0
		}
		// The ring reuses its memory, and has one line to spare for the first, which may be cut.
		var ring [][]byte
		seen := 0
		r.offset, r.midLine = start, false
		err := r.Read(ctx, flush, func(line []byte) error {
			if len(ring) <= count {
				ring = append(ring, nil)
			}
			ring[seen%len(ring)] = append(ring[seen%len(ring)][:0], line...)
			seen++
			return nil
		})
		if err != nil || start == 0 || seen > count {
			var lines []string
			for i := max(0, seen-count); i < seen; i++ {
				lines = append(lines, string(ring[i%len(ring)]))
			}
			return lines, err
		}
	}
}
