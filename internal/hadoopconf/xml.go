package hadoopconf

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"strings"

	"golang.org/x/net/html/charset"

	"flinkctl/internal/text"
)

const (
	maxFileSize = 4 << 20
	maxIncludes = 64 // also ends a cycle
	maxDepth    = 32
)

// parser reads one site file and all that it includes.
type parser struct {
	conf     *Conf
	includes int
}

func (p *parser) file(path string) error {
	content, err := text.ReadFile(path, maxFileSize)
	if err != nil {
		return err
	}
	return p.parse(path, content)
}

func (p *parser) parse(path string, content []byte) error {
	decoder := xml.NewDecoder(bytes.NewReader(content))
	decoder.CharsetReader = func(label string, input io.Reader) (io.Reader, error) {
		if strings.HasPrefix(strings.ToLower(label), "utf-16") {
			return input, nil // decoded already, by its byte-order mark
		}
		return charset.NewReaderLabel(label, input)
	}
	if err := p.children(path, decoder, 0); !errors.Is(err, io.EOF) {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// children reads up to the end of the current element.
func (p *parser) children(path string, decoder *xml.Decoder, depth int) error {
	if depth > maxDepth {
		return fmt.Errorf("elements are nested deeper than the limit of %d", maxDepth)
	}
	for {
		token, err := decoder.Token()
		if err != nil {
			return err
		}
		switch element := token.(type) {
		case xml.EndElement:
			return nil
		case xml.StartElement:
			switch element.Name.Local {
			case "property":
				err = p.property(path, decoder, element)
			case "include":
				err = p.include(path, decoder, element)
			default:
				err = p.children(path, decoder, depth+1)
			}
			if err != nil {
				return err
			}
		}
	}
}

func (p *parser) property(path string, decoder *xml.Decoder, start xml.StartElement) error {
	line, _ := decoder.InputPos()
	var element struct {
		Name      string `xml:"name"`
		Value     string `xml:"value"`
		Final     string `xml:"final"`
		NameAttr  string `xml:"name,attr"`
		ValueAttr string `xml:"value,attr"`
		FinalAttr string `xml:"final,attr"`
	}
	if err := decoder.DecodeElement(&element, &start); err != nil {
		return err
	}
	key := strings.TrimSpace(cmp.Or(element.Name, element.NameAttr))
	next := property{
		value:  cmp.Or(element.Value, element.ValueAttr),
		origin: fmt.Sprintf("%s:%d", path, line),
		final:  strings.TrimSpace(cmp.Or(element.Final, element.FinalAttr)) == "true",
	}
	if next.value == "" { // Hadoop keeps the earlier value
		next.value = p.conf.properties[key].value
	}
	if next.value != "" || next.final {
		p.conf.set(key, next)
	}
	return nil
}

func (p *parser) include(path string, decoder *xml.Decoder, start xml.StartElement) error {
	line, _ := decoder.InputPos()
	var element struct {
		Href     string `xml:"href,attr"`
		Fallback *struct {
			Content []byte `xml:",innerxml"`
		} `xml:"fallback"`
	}
	if err := decoder.DecodeElement(&element, &start); err != nil {
		return err
	}
	if p.includes++; p.includes > maxIncludes {
		return fmt.Errorf("line %d: more than %d includes, or a cycle of them", line, maxIncludes)
	}
	target := strings.TrimPrefix(element.Href, "file:")
	if strings.Contains(target, "://") {
		return fmt.Errorf("line %d includes %s, and flinkctl includes local files only", line, element.Href)
	}
	if !filepath.IsAbs(target) {
		target = filepath.Join(filepath.Dir(path), target)
	}
	content, err := text.ReadFile(target, maxFileSize)
	if errors.Is(err, fs.ErrNotExist) && element.Fallback != nil {
		return p.parse(path, element.Fallback.Content)
	}
	if err != nil {
		return fmt.Errorf("line %d: %w", line, err)
	}
	return p.parse(target, content)
}
