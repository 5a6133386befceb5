package text

import (
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ReadFile reads a text file of at most limit bytes, honouring a byte-order mark.
func ReadFile(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := io.ReadAll(transform.NewReader(io.LimitReader(file, limit+1), unicode.BOMOverride(transform.Nop)))
	if offset, _ := file.Seek(0, io.SeekCurrent); offset > limit || int64(len(content)) > limit {
		return nil, fmt.Errorf("%s is larger than the limit of %s", path, Bytes(limit))
	}
	return content, err
}
