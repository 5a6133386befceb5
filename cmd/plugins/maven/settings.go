package main

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"flinkctl/internal/text"
	"flinkctl/plugins/sdk"
)

const central = "https://repo.maven.apache.org/maven2"

// settings is the part of Maven's settings.xml that says where artifacts come from.
type settings struct {
	Offline        value     `xml:"offline"`
	Mirrors        []mirror  `xml:"mirrors>mirror"`
	Servers        []server  `xml:"servers>server"`
	Proxies        []proxy   `xml:"proxies>proxy"`
	Profiles       []profile `xml:"profiles>profile"`
	ActiveProfiles []value   `xml:"activeProfiles>activeProfile"`

	own []repository // from maven.yaml
}

type mirror struct {
	ID      value `xml:"id"`
	URL     value `xml:"url"`
	Of      value `xml:"mirrorOf"`
	Blocked value `xml:"blocked"`
}

type server struct {
	ID       value `xml:"id"`
	Username value `xml:"username"`
	Password value `xml:"password"`
	Headers  []struct {
		Name  value `xml:"name"`
		Value value `xml:"value"`
	} `xml:"configuration>httpHeaders>property"`
}

type proxy struct {
	Active   value `xml:"active"`
	Protocol value `xml:"protocol"`
	Host     value `xml:"host"`
	Port     value `xml:"port"`
	Username value `xml:"username"`
	Password value `xml:"password"`
	Except   value `xml:"nonProxyHosts"`
}

type profile struct {
	ID           value        `xml:"id"`
	ByDefault    value        `xml:"activation>activeByDefault"`
	Repositories []repository `xml:"repositories>repository"`
}

type repository struct {
	ID        value `xml:"id" yaml:"id"`
	URL       value `xml:"url" yaml:"url"`
	Releases  value `xml:"releases>enabled" yaml:"-"`
	Snapshots value `xml:"snapshots>enabled" yaml:"-"`

	blocked bool
}

// value is an element's text, as written.
type value string

var property = regexp.MustCompile(`\$\{(env\.\w+|user\.home)\}`)

// String fills in the properties that are set, and leaves the others, as Maven does.
func (v value) String() string {
	return property.ReplaceAllStringFunc(strings.TrimSpace(string(v)), func(reference string) string {
		name := strings.NewReplacer("${env.", "", "${user.home", "HOME", "}", "").Replace(reference)
		return cmp.Or(os.Getenv(name), reference)
	})
}

func (v value) is(word string) bool { return strings.EqualFold(v.String(), word) }

var encrypted = regexp.MustCompile(`(^|[^$\\])\{[\w+/\[\]=,]{20,}\}`)

// usable refuses a value that would only earn a puzzling refusal from a server.
func usable(values ...value) error {
	for _, v := range values {
		if match := property.FindStringSubmatch(v.String()); match != nil {
			return fmt.Errorf("Maven's settings use ${%s}, which is not set, or not listed under \"environment\" in maven.yaml", match[1])
		}
		if encrypted.MatchString(v.String()) {
			return errors.New("its password in Maven's settings is encrypted, which this plugin cannot read; write ${env.MAVEN_PASSWORD} there")
		}
	}
	return nil
}

// loadSettings puts the user's before those of Maven's installation, and the first match wins.
func loadSettings() (all settings, _ error) {
	files, err := sdk.Settings[struct {
		Repositories []repository `yaml:"repositories"`
	}]()
	if err != nil {
		return all, err
	}
	for _, file := range files {
		all.own = append(all.own, file.Settings.Repositories...)
	}
	for _, path := range settingsFiles() {
		content, err := text.ReadFile(path, 1<<20)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err == nil {
			err = all.add(content)
		}
		if err != nil {
			return all, fmt.Errorf("%s: %w", path, err)
		}
	}
	return all, nil
}

func settingsFiles() []string {
	files := []string{filepath.Join(os.Getenv("HOME"), ".m2", "settings.xml")}
	home := cmp.Or(os.Getenv("MAVEN_HOME"), os.Getenv("M2_HOME"))
	if mvn, err := exec.LookPath("mvn"); err == nil && home == "" {
		mvn, _ = filepath.EvalSymlinks(mvn)
		home = filepath.Dir(filepath.Dir(mvn))
	}
	if home != "" {
		files = append(files, filepath.Join(home, "conf", "settings.xml"))
	}
	return files
}

func (s *settings) add(content []byte) error {
	decoder := xml.NewDecoder(bytes.NewReader(content))
	decoder.Entity = xml.HTMLEntity
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) {
		if utf8.Valid(content) { // as is UTF-16 by now
			return input, nil
		}
		return charmap.Windows1252.NewDecoder().Reader(input), nil
	}
	if len(bytes.TrimSpace(content)) == 0 {
		return errors.New("it is empty")
	}
	offline := s.Offline
	err := decoder.Decode(s) // which appends to the lists
	s.Offline = cmp.Or(offline, s.Offline)
	return err
}

// repositories returns where to look for an artifact, in order, with mirrors in their places.
func (s settings) repositories(a artifact) (found []repository) {
	all := slices.Clone(s.own)
	for _, p := range slices.Backward(s.Profiles) { // a later profile wins in Maven
		if p.ByDefault.is("true") || slices.ContainsFunc(s.ActiveProfiles, func(id value) bool { return id.String() == p.ID.String() }) {
			all = append(all, p.Repositories...)
		}
	}
	if !slices.ContainsFunc(all, func(r repository) bool { return r.ID.is("central") }) {
		all = append(all, repository{ID: "central", URL: central, Snapshots: "false"})
	}
	for _, r := range all {
		enabled := r.Releases
		if strings.HasSuffix(a.baseVersion(), "-SNAPSHOT") {
			enabled = r.Snapshots
		}
		if m, ok := s.mirrorOf(r); ok {
			r = repository{ID: m.ID, URL: m.URL, blocked: m.Blocked.is("true")}
		}
		if !enabled.is("false") && !slices.Contains(found, r) {
			found = append(found, r)
		}
	}
	return found
}

// mirrorOf follows Maven: a mirror that names the repository alone, else the first whose patterns cover it.
func (s settings) mirrorOf(r repository) (mirror, bool) {
	i := slices.IndexFunc(s.Mirrors, func(m mirror) bool { return m.Of.String() == r.ID.String() })
	if i < 0 {
		i = slices.IndexFunc(s.Mirrors, func(m mirror) bool { return m.covers(r) })
	}
	if i < 0 {
		return mirror{}, false
	}
	return s.Mirrors[i], true
}

func (m mirror) covers(r repository) (covered bool) {
	address, err := url.Parse(r.URL.String())
	external := err == nil && address.Scheme != "file" && address.Hostname() != "localhost" && address.Hostname() != "127.0.0.1"
	for pattern := range strings.SplitSeq(m.Of.String(), ",") {
		switch strings.TrimSpace(pattern) {
		case r.ID.String():
			return true
		case "!" + r.ID.String():
			return false
		case "*":
			covered = true
		case "external:*":
			covered = covered || external
		case "external:http:*":
			covered = covered || external && address.Scheme == "http"
		}
	}
	return covered
}

func (s settings) serverOf(r repository) server {
	if i := slices.IndexFunc(s.Servers, func(other server) bool { return other.ID.String() == r.ID.String() }); i >= 0 {
		return s.Servers[i]
	}
	return server{}
}

// proxyFor falls back on the environment only if Maven's settings have no proxy.
func (s settings) proxyFor(request *http.Request) (*url.URL, error) {
	active := slices.DeleteFunc(slices.Clone(s.Proxies), func(p proxy) bool { return p.Active.is("false") })
	if len(active) == 0 {
		return http.ProxyFromEnvironment(request)
	}
	for _, protocol := range []string{request.URL.Scheme, "http"} {
		for _, p := range active {
			except := strings.FieldsFunc(p.Except.String(), func(r rune) bool { return r == '|' || r == ' ' })
			if cmp.Or(p.Protocol, "http").is(protocol) && !sdk.Matches(except, request.URL.Hostname()) {
				address := &url.URL{Scheme: "http", Host: net.JoinHostPort(p.Host.String(), cmp.Or(p.Port.String(), "8080"))}
				if p.Username != "" {
					address.User = url.UserPassword(p.Username.String(), p.Password.String())
				}
				return address, usable(p.Host, p.Username, p.Password)
			}
		}
	}
	return nil, nil
}
