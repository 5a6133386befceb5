package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"flinkctl/cmd/internal/cli"
)

func read(t *testing.T, path string) string {
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func TestTheReferenceIsCurrent(t *testing.T) {
	if read(t, "../../docs/commands.md") != reference(cli.Commands()) {
		t.Error(`docs/commands.md is stale: run "make docs"`)
	}
}

func TestManPagesShowTheStockSpellings(t *testing.T) {
	dir := t.TempDir()
	if err := writeShared(cli.Commands(), dir); err != nil {
		t.Fatal(err)
	}
	page := read(t, filepath.Join(dir, "man/man1/flinkctl-session-start.1"))
	for _, wanted := range []string{`.TH FLINKCTL-SESSION-START 1`, "-qu, --queue QUEUE", "--json", `\fBflinkctl-session\fP(1)`} {
		if !strings.Contains(page, wanted) {
			t.Errorf("%q is not in\n%s", wanted, page)
		}
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
	pages, _ := filepath.Glob("../../docs/*.md")
	for _, page := range append(pages, "../../README.md") {
		for _, link := range regexp.MustCompile(`\]\(([^)#:]*)#?([^):]*)\)`).FindAllStringSubmatch(read(t, page), -1) {
			target := filepath.Join(filepath.Dir(page), link[1])
			if link[1] == "" {
				target = page
			}
			heading := regexp.MustCompile(`(?im)^#+ ` + strings.ReplaceAll(link[2], "-", `\W+`) + `\W*$`)
			if content, err := os.ReadFile(target); err != nil || link[2] != "" && !heading.Match(content) {
				t.Errorf("%s: the link %s leads nowhere", page, link[0][1:])
			}
		}
	}
}
