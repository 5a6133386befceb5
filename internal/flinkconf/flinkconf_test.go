package flinkconf

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"flinkctl/internal/advice"
)

func load(t *testing.T, version Version, files map[string]string) (Config, error) {
	dir := t.TempDir()
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return Load(dir, version)
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	want := map[string]string{"a.b": "1", "a.c": "5 min"}
	for name, files := range map[string]map[string]string{
		"nested and dotted":     {yamlFile: "a:\n  b: 1\na.c: 5 min\n"},
		"quoted, with comments": {yamlFile: "# 配置\n---\na.b: '1' # one\n\"a.c\": 5 min\n"},
		"saved on Windows":      {yamlFile: "\ufeffa.b: 1\r\na.c: 5 min\r\n"},
		"UTF-16":                {yamlFile: "\xff\xfe" + strings.Join(strings.Split("a.b: 1\na.c: 5 min\n", ""), "\x00") + "\x00"},
		"old, with a repeat":    {legacyFile: "a.b: 0\n  a.c:   5 min  # why\nempty: \na.b: 1"},
		"old, saved on Windows": {legacyFile: "\ufeffa.b: 1\r\n\r\na.c: 5 min\r\n"},
		"both":                  {legacyFile: "a.b: 1\na.c: 5 min\n", yamlFile: "a.b: 2\n"},
	} {
		if c, err := load(t, "1.20.1", files); err != nil || !maps.Equal(c.Values(), want) {
			t.Errorf("%s: got %v, %v", name, c.Values(), err)
		}
	}
}

func TestEachVersionChoosesItsFile(t *testing.T) {
	both := map[string]string{legacyFile: "from: old", yamlFile: "from: new"}
	for version, want := range map[Version]string{"1.18.1": "old", "1.19.0": "old", "2.2.0": "new"} {
		if c, _ := load(t, version, both); c.Get("from") != want {
			t.Errorf("%s read %q", version, c.Get("from"))
		}
	}
	if _, err := load(t, "1.18.1", map[string]string{yamlFile: "a: b"}); err == nil {
		t.Error("1.18 read config.yaml")
	}
}

func TestBadFilesNameTheLine(t *testing.T) {
	bomb := "l0: &l0 {a: 1}\n"
	for i := 1; i < 30; i++ {
		bomb += fmt.Sprintf("l%d: &l%d {a: *l%d, b: *l%[3]d}\n", i, i, i-1)
	}
	for want, files := range map[string]map[string]string{
		"config.yaml:3: a is already set on line 1":         {yamlFile: "a: 1\nb: 2\na: 3"},
		"config.yaml:2: b has no value":                     {yamlFile: "a: 1\nb:\n"},
		"line 2":                                            {yamlFile: "a: 1\nb: %java% x\n"},
		"config.yaml:1: this is not a setting":              {yamlFile: "a.b:1"},
		"flink-conf.yaml:2: a.b is not followed by a colon": {legacyFile: "x: y\na.b:1"},
		"config.yaml:2: a no-break space":                   {yamlFile: "x: y\n\u00a0\u00a0a: 1"},
		"no-break space makes this line the value of a":     {yamlFile: "a:\n  b:\u00a01"},
		"larger than the limit":                             {yamlFile: strings.Repeat("#", maxFileSize+1)},
		"passes the limit":                                  {yamlFile: bomb},
	} {
		if _, err := load(t, "1.20.1", files); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("wanted %q, got %v", want, err)
		}
	}
}

func TestListsInBothSyntaxes(t *testing.T) {
	c, _ := load(t, "2.2.0", map[string]string{yamlFile: "block:\n  - a b\n  - 'c, d'\nflow: [a b, 'c, d']\nold: a b; 'c, d'"})
	for _, key := range []string{"block", "flow", "old"} {
		if got := c.List(key); !slices.Equal(got, []string{"a b", "c, d"}) {
			t.Errorf("%s is %q", key, got)
		}
	}
}

func TestOlderNames(t *testing.T) {
	file := From("", map[string]string{CheckpointDir: "new", "env.java.opts": "-Dold"})
	if file.Get(JVMOptions) != "-Dold" {
		t.Error("the older name was not found")
	}
	if got := file.Overlay(From("", map[string]string{"state.checkpoints.dir": "own"})).Get(CheckpointDir); got != "own" {
		t.Errorf("a job's own setting lost to %q", got)
	}
}

func TestSizesAndSlips(t *testing.T) {
	for _, size := range []string{"1024mb", "1024M", "1G", "1 gibibytes", "1073741824"} {
		if got, err := ParseSize(size); got != 1<<30 || err != nil {
			t.Errorf("%s is %d, %v", size, got, err)
		}
	}
	for pair, want := range map[string]string{
		CheckpointInterval + "=30000L":       "30000 ms",
		JobManagerMemory + "=1024":           "1024m",
		TaskManagerMemory + "=1.5g":          "1536m",
		TaskManagerMemory + "=999999999999t": "whole number",
	} {
		c := Config{}
		_ = c.SetPair(pair, "-D")
		if err := c.Check(); !strings.Contains(advice.Of(err), want) {
			t.Errorf("%s: %v, %q", pair, err, advice.Of(err))
		}
	}
}

func TestAnyTextSurvivesTheShippedFile(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.MapOf(rapid.StringMatching(`[$a-z.-]{1,12}`), rapid.String()).Draw(t, "values")
		name, content, _ := From("", values).Encode("1.20.1")
		if back, err := parseYAML(name, content); err != nil || !maps.Equal(back.Values(), values) {
			t.Fatalf("%s came back as %v, %v", content, back, err)
		}
	})
}

func TestAnyListSurvives(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		items := rapid.SliceOf(rapid.OneOf(rapid.String(), rapid.StringMatching(`[ ;'"\[\]#a]{0,5}`))).Draw(t, "items")
		for _, version := range []Version{"1.18.1", "1.20.1"} {
			if joined := JoinExactly(items, version); !slices.Equal(SplitList(joined), items) {
				t.Fatalf("%q came back as %q", joined, SplitList(joined))
			}
		}
	})
}

func TestTheOldFormatRefusesWhatItWouldCut(t *testing.T) {
	if _, _, err := From("-D", map[string]string{"a": "b#c"}).Encode("1.18.1"); err == nil {
		t.Error("a value with # was accepted")
	}
}

func FuzzParse(f *testing.F) {
	f.Add("a:\n  b: [1, {c: d}]\ne: &x f\ng: *x\n")
	f.Add("a.b: 'c';\"d\" # e")
	f.Fuzz(func(t *testing.T, content string) {
		legacy, _ := parseLegacy("f", content)
		standard, _ := parseYAML("f", []byte(content))
		for key := range Merge(legacy, standard) {
			SplitList(legacy.Get(key) + standard.Get(key))
		}
		for key, setting := range legacy {
			if strings.ContainsAny(key+setting.Value, "#\r\n") {
				t.Errorf("%q kept a comment or a line break", key)
			}
		}
	})
}
