package logs

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"strconv"
	"strings"
)

// A TFile is blocks of key-value records, and an index of the blocks. In an aggregated log a key is
// a container's id, and its value is that container's files, one after another.

var tfileMagic = []byte{0xD1, 0x11, 0xD3, 0x68}

const (
	tfileTrailerSize = 28 // the offset of the index of indexes, a version and the magic
	// YARN ends a block with the record that takes it past 256 KiB. So a record that reaches well
	// beyond that is its block's last, and the rest of an unwanted one need not be read.
	lastRecordBeyond = 1 << 20
)

// decoder reads big-endian values, and keeps its first error.
type decoder struct {
	*bufio.Reader
	err error
}

func newDecoder(r io.Reader) *decoder { return &decoder{Reader: bufio.NewReader(r)} }

func (d *decoder) bytes(n int64) []byte {
	if d.err == nil && (n < 0 || n > 1<<16) {
		d.err = errDamaged
	}
	if d.err != nil {
		return nil
	}
	data := make([]byte, n)
	if _, d.err = io.ReadFull(d, data); errors.Is(d.err, io.EOF) {
		d.err = io.ErrUnexpectedEOF
	}
	return data
}

// fixed reads an unsigned number of n bytes, below the given high bits.
func (d *decoder) fixed(high int64, n int) int64 {
	for _, b := range d.bytes(int64(n)) {
		high = high<<8 | int64(b)
	}
	return high
}

// varint reads TFile's own kind of number, whose first byte gives its length and its high bits.
func (d *decoder) varint() int64 {
	switch first := int64(int8(d.fixed(0, 1))); {
	case first >= -32:
		return first
	case first >= -72:
		return d.fixed(first+52, 1)
	case first >= -104:
		return d.fixed(first+88, 2)
	case first >= -120:
		return d.fixed(first+112, 3)
	default:
		return d.fixed(int64(int8(d.fixed(0, 1))), int(first+128))
	}
}

func (d *decoder) text() string { return string(d.bytes(d.varint())) }

// javaText reads what Java's writeUTF wrote.
func (d *decoder) javaText() string { return string(d.bytes(d.fixed(0, 2))) }

func (d *decoder) atEnd() bool {
	if _, err := d.Peek(1); d.err == nil && err != nil && !errors.Is(err, io.EOF) {
		d.err = err
	} else if err != nil {
		return true
	}
	return d.err != nil
}

type block struct {
	codec          string
	offset, stored int64
}

func (d *decoder) block(codec string) block {
	b := block{codec, d.varint(), d.varint()}
	d.varint() // its size once decompressed
	return b
}

func (a archive) tfileBlocks(ctx context.Context, trailer []byte) ([]block, error) {
	offset := int64(binary.BigEndian.Uint64(trailer))
	data, err := a.readAt(ctx, offset, a.size-tfileTrailerSize-offset)
	if err != nil {
		return nil, err
	}
	var index block
	meta := newDecoder(bytes.NewReader(data))
	for count := meta.varint(); count > 0 && meta.err == nil; count-- {
		name := meta.text()
		if b := meta.block(meta.text()); name == "data:BCFile.index" {
			index = b
		}
	}
	if index.codec == "" {
		return nil, errDamaged
	}
	if data, err = a.readAt(ctx, index.offset, index.stored); err != nil {
		return nil, err
	}
	content, err := decompress(index.codec, bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	var blocks []block
	d := newDecoder(io.LimitReader(content, maxIndexSize))
	codec := d.text()
	for count := d.varint(); count > 0 && d.err == nil; count-- {
		b := d.block(codec)
		if b.offset < 0 || b.stored < 0 || b.offset > a.size-b.stored || len(blocks) > 0 && b.offset <= blocks[len(blocks)-1].offset {
			return nil, errDamaged
		}
		blocks = append(blocks, b)
	}
	return blocks, d.err
}

// value joins the chunks of a record's value. A negative length means that more follow.
type value struct {
	d    *decoder
	left int64
	last bool
}

func (v *value) Read(p []byte) (int, error) {
	for v.left == 0 {
		if v.last {
			return 0, io.EOF
		}
		length := v.d.varint()
		if v.left, v.last = max(length, -length), length >= 0; v.d.err != nil || v.left < 0 {
			return 0, errors.Join(errDamaged, v.d.err)
		}
	}
	n, err := v.d.Read(p[:min(int64(len(p)), v.left)])
	if v.left -= int64(n); errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	return n, err
}

// cursor steps through the files in one block.
type cursor struct {
	io.Closer
	stored    *io.LimitedReader
	size      int64
	records   *decoder
	container string
	files     *decoder // the current record's value
	name      string
	content   exactReader
}

func (a archive) openBlock(ctx context.Context, b block) (*cursor, error) {
	section := a.section(ctx, b.offset, b.stored)
	stored := &io.LimitedReader{R: section, N: b.stored}
	content, err := decompress(b.codec, stored)
	if err != nil {
		return nil, errors.Join(err, section.Close())
	}
	return &cursor{Closer: section, stored: stored, size: b.stored, records: &decoder{Reader: bufio.NewReaderSize(content, 64<<10)}}, nil
}

// next moves to the next file of a wanted container.
func (c *cursor) next(wanted func(string) bool) (found bool, err error) {
	if _, err := io.Copy(io.Discard, &c.content); err != nil {
		return false, err
	}
	for c.files == nil || c.files.atEnd() {
		if c.files != nil && c.files.err != nil {
			return false, c.files.err
		}
		if c.records.atEnd() {
			return false, c.records.err
		}
		key := c.records.bytes(c.records.varint())
		c.container, c.files = string(key[min(2, len(key)):]), newDecoder(&value{d: c.records})
		for err == nil && (!strings.HasPrefix(c.container, "container_") || !wanted(c.container)) {
			if _, err = c.files.Discard(256 << 10); c.size-c.stored.N > lastRecordBeyond && err == nil {
				return false, nil
			}
		}
		if err != nil && !errors.Is(err, io.EOF) {
			return false, err
		}
		err = nil
	}
	c.name = c.files.javaText()
	size, err := strconv.ParseInt(c.files.javaText(), 10, 64)
	if err != nil || size < 0 {
		return false, errors.Join(errDamaged, c.files.err)
	}
	c.content = exactReader{c.files, size}
	return true, nil
}

func (a archive) listTFile(ctx context.Context, trailer []byte, wanted func(string) bool) ([]File, error) {
	blocks, err := a.tfileBlocks(ctx, trailer)
	if err != nil {
		return nil, err
	}
	var files []File
	for _, b := range blocks {
		c, err := a.openBlock(ctx, b)
		if err != nil {
			return nil, err
		}
		for found := true; found; {
			if found, err = c.next(wanted); found {
				file := File{Container: c.container, Name: c.name, Size: c.content.left, Final: true, costly: true}
				file.open = func(ctx context.Context, offset int64) (io.ReadCloser, error) {
					return a.openInBlock(ctx, b, file, offset)
				}
				files = append(files, file)
			}
		}
		if err := errors.Join(err, c.Close()); err != nil {
			return nil, err
		}
	}
	return files, nil
}

func (a archive) openInBlock(ctx context.Context, b block, file File, offset int64) (io.ReadCloser, error) {
	c, err := a.openBlock(ctx, b)
	if err != nil {
		return nil, err
	}
	for {
		if found, err := c.next(func(container string) bool { return container == file.Container }); !found {
			return nil, errors.Join(errDamaged, err, c.Close())
		}
		if c.name == file.Name {
			return skip(readCloser{&c.content, c}, offset)
		}
	}
}
