package logs

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
)

// The indexed format is each log compressed by itself, then an index as a serialised Java object,
// the index's length, and a hash of the application's id.
const indexedTrailerSize = 4 + 32

func (a archive) listIndexed(ctx context.Context, trailer []byte, wanted func(string) bool) ([]File, error) {
	length := int64(binary.BigEndian.Uint32(trailer))
	data, err := a.readAt(ctx, a.size-indexedTrailerSize-length, length)
	if err != nil {
		return nil, err
	}
	stream := javaStream{decoder: newDecoder(bytes.NewReader(data))}
	if stream.fixed(0, 4) != javaMagic {
		return nil, errDamaged
	}
	index, _ := stream.item(0).(javaObject)
	if stream.err != nil {
		return nil, errors.Join(errDamaged, stream.err)
	}
	codec, _ := index["compressName"].(string)
	var files []File
	for _, object := range stream.objects {
		container, _ := object["containerId"].(string)
		name, _ := object["fileName"].(string)
		size, _ := object["fileSize"].(int64)
		start, _ := object["startIndex"].(int64)
		stored, _ := object["fileCompressedSize"].(int64)
		if name == "" || !wanted(container) {
			continue
		}
		if start < 0 || stored < 0 || start > a.size-stored {
			return nil, errDamaged
		}
		files = append(files, File{Container: container, Name: name, Size: size, Final: true, costly: true, open: func(ctx context.Context, offset int64) (io.ReadCloser, error) {
			section := a.section(ctx, start, stored)
			if size == 0 {
				return readCloser{bytes.NewReader(nil), section}, nil
			}
			content, err := decompress(codec, section)
			if err != nil {
				return nil, errors.Join(err, section.Close())
			}
			return skip(readCloser{&exactReader{content, size}, section}, offset)
		}})
	}
	return files, nil
}
