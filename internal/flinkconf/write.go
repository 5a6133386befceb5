package flinkconf

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"flinkctl/internal/advice"
)

// Encode renders c as the file that a daemon or client of this version reads. Wherever Flink allows
// it that is config.yaml, which can hold any text.
func (c Config) Encode(v Version) (name string, content []byte, err error) {
	var b bytes.Buffer
	if v.AtLeast(1, 19) {
		for _, key := range c.Keys() {
			fmt.Fprintf(&b, "%s: %s\n", quoteYAML(key), quoteYAML(c[key].Value))
		}
		return yamlFile, b.Bytes(), nil
	}
	for _, key := range c.Keys() {
		setting := c[key]
		if strings.ContainsAny(key+setting.Value, "#\r\n") || strings.Contains(key, ": ") {
			return "", nil, advice.Errorf("%s (from %s) holds a # or a line break, which the configuration file of Flink %s cannot carry", key, setting.Origin, v).
				Next("Remove that character, or use Flink 1.19 or later.")
		}
		fmt.Fprintf(&b, "%s: %s\n", key, setting.Value)
	}
	return legacyFile, b.Bytes(), nil
}

// Write puts c into dir, readable by the user alone.
func (c Config) Write(dir string, v Version) error {
	name, content, err := c.Encode(v)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, name), content, 0o600)
}

// quoteYAML relies on Go's escapes being a subset of YAML's. Pure ASCII reads the same in any locale.
func quoteYAML(s string) string { return strconv.QuoteToASCII(s) }
