package kerberos

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/jcmturner/gokrb5/v8/config"

	"flinkctl/internal/advice"
	"flinkctl/internal/text"
)

const (
	maxFileSize = 4 << 20
	maxIncludes = 256 // also ends a cycle
)

// site is krb5.conf with all that it includes.
type site struct {
	*config.Config
	cache string // the default ticket cache, if it names one
}

// flattener rewrites krb5.conf into what the library can read. That follows no includes, keeps only
// the last [realms], and refuses a whole file over one relation that it does not understand.
type flattener struct {
	sections map[string][]string
	defaults map[string]string
	includes int
}

func loadSite(configured string) (*site, error) {
	f := &flattener{sections: map[string][]string{}, defaults: map[string]string{}}
	paths := cmp.Or(configured, os.Getenv("KRB5_CONFIG"), "/etc/krb5.conf")
	var err error
	for _, path := range filepath.SplitList(paths) {
		// As in kinit, a missing file leaves finding the KDC to DNS.
		if _, statErr := os.Stat(path); configured != "" || !errors.Is(statErr, fs.ErrNotExist) {
			err = cmp.Or(err, f.file(path))
		}
	}
	var loaded *site
	if err == nil {
		loaded, err = f.site()
	}
	if err != nil {
		return nil, advice.Errorf("reading Kerberos's configuration %s: %w", paths, err).Next("Fix that file, or point KRB5_CONFIG at another.")
	}
	return loaded, nil
}

func (f *flattener) file(path string) error {
	if f.includes++; f.includes > maxIncludes {
		return fmt.Errorf("more than %d includes, or a cycle of them", maxIncludes)
	}
	content, err := text.ReadFile(path, maxFileSize)
	if err != nil {
		return err
	}
	return f.parse(string(content))
}

// includedName is which files of an includedir count, which leaves out editors' backups.
var includedName = regexp.MustCompile(`^([\w-]+|[^.].*\.conf)$`)

func (f *flattener) directory(dir string) error {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if includedName.MatchString(entry.Name()) && !entry.IsDir() {
			err = cmp.Or(err, f.file(filepath.Join(dir, entry.Name())))
		}
	}
	return err
}

func (f *flattener) parse(content string) (err error) {
	section, depth := "", 0
	for line := range strings.Lines(content) {
		line = strings.TrimSpace(line)
		directive, target, _ := strings.Cut(strings.Join(strings.Fields(line), " "), " ")
		key, value, _ := strings.Cut(line, "=")
		key, value = strings.TrimSpace(key), strings.TrimSpace(value)
		switch {
		case line == "" || line[0] == '#' || line[0] == ';':
		case directive == "include":
			err = cmp.Or(err, f.file(target))
		case directive == "includedir":
			err = cmp.Or(err, f.directory(target))
		case line[0] == '[':
			section, _, _ = strings.Cut(line[1:], "]")
			depth = 0
		case strings.HasPrefix(value, "{"):
			if depth++; section == "realms" && depth == 1 {
				f.add(section, key+" = {")
			}
		case line[0] == '}':
			if depth--; section == "realms" && depth == 0 {
				f.add(section, "}")
			}
		case section == "libdefaults" && depth == 0:
			f.defaults[key] = cmp.Or(f.defaults[key], value) // the first wins
		case section == "realms" && depth == 1 && key == "kdc", section == "domain_realm" && depth == 0:
			f.add(section, key+" = "+strings.TrimPrefix(strings.TrimPrefix(value, "tcp/"), "udp/"))
		}
	}
	return err
}

func (f *flattener) add(section, line string) {
	f.sections[section] = append(f.sections[section], line)
}

func (f *flattener) site() (_ *site, err error) {
	lines := []string{"[libdefaults]"}
	for _, key := range []string{"default_realm", "udp_preference_limit", "clockskew"} {
		if value := f.defaults[key]; value != "" {
			lines = append(lines, key+" = "+value)
		}
	}
	lines = slices.Concat(lines, []string{"[realms]"}, f.sections["realms"], []string{"[domain_realm]"}, f.sections["domain_realm"])
	defer func() {
		if recover() != nil {
			err = errors.New("its braces do not match")
		}
	}()
	c, err := config.NewFromString(strings.Join(lines, "\n"))
	if err != nil {
		return nil, err
	}
	// DNS is asked only about a realm whose KDCs are not listed.
	c.LibDefaults.DNSLookupKDC = !slices.Contains([]string{"false", "no", "off", "0"}, strings.ToLower(f.defaults["dns_lookup_kdc"]))
	c.LibDefaults.DefaultTGSEnctypeIDs = sessionKeyTypes
	c.LibDefaults.DefaultTktEnctypeIDs = append(slices.Clone(sessionKeyTypes), c.LibDefaults.DefaultTktEnctypeIDs...)
	return &site{c, f.defaults["default_ccache_name"]}, nil
}
