package dfs

import (
	"bytes"
	"testing"
	"time"

	"github.com/colinmarc/hdfs/v2"
	"pgregory.net/rapid"
)

func TestATokenTellsItsEnd(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		identifier := []byte{0}
		for _, name := range rapid.SliceOfN(rapid.StringN(0, 300, -1), 3, 3).Draw(t, "names") {
			identifier = append(appendNumber(identifier, uint64(len(name))), name...)
		}
		end := rapid.Int64Range(1, 1<<50).Draw(t, "end")
		identifier = appendNumber(appendNumber(identifier, rapid.Uint64().Draw(t, "issued")), uint64(end))
		if got := (Token{&hdfs.Token{Identifier: identifier}}).End(); !got.Equal(time.UnixMilli(end)) {
			t.Fatalf("got %v", got)
		}
	})
}

func FuzzNumber(f *testing.F) {
	f.Add([]byte{0x8e, 1, 0})
	f.Fuzz(func(t *testing.T, encoded []byte) {
		Token{&hdfs.Token{Identifier: encoded}}.End()
		n := readNumber(bytes.NewBuffer(encoded))
		if again := readNumber(bytes.NewBuffer(appendNumber(nil, n))); again != n {
			t.Errorf("%d came back as %d", n, again)
		}
	})
}
