package main

import (
	"crypto/sha1"
	"crypto/sha512"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"pgregory.net/rapid"
)

const jarPath = "/org/shop/orders/1.0/orders-1.0.jar"

func published(path, content string) map[string]string {
	return map[string]string{path: content, path + ".sha1": fmt.Sprintf("%X  orders.jar\r\n", sha1.Sum([]byte(content)))}
}

// serve is a repository for the user "me", which counts its downloads.
func serve(t *testing.T, files map[string]string) (url string, downloads *atomic.Int32) {
	downloads = new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		content, found := files[r.URL.Path]
		if user, password, _ := r.BasicAuth(); user != "me" || password != "hunter2" {
			w.WriteHeader(http.StatusUnauthorized)
		} else if !found {
			w.WriteHeader(http.StatusNotFound)
		} else if fmt.Fprint(w, content); strings.HasSuffix(r.URL.Path, ".jar") {
			downloads.Add(1)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL, downloads
}

// mirrored sends every request to url.
func mirrored(t *testing.T, url string) resolver {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("MAVEN_HOME", home)
	t.Setenv("MAVEN_PASSWORD", "hunter2")
	content := "\uFEFF<?xml version='1.0' encoding='UTF-8'?>\r\n<settings xmlns='http://maven.apache.org/SETTINGS/1.0.0'>\r\n" +
		"<mirrors><mirror><id>site</id><mirrorOf>*</mirrorOf><url>\r\n " + url + "/ </url></mirror></mirrors>" +
		"<servers><server><id>site</id><username>me</username><password>${env.MAVEN_PASSWORD}</password></server></servers>" +
		"<profiles><profile><id>p</id><repositories><repository><id>own</id></repository></repositories></profile></profiles>" +
		"<activeProfiles><activeProfile>p</activeProfile></activeProfiles></settings>"
	_ = os.Mkdir(home+"/.m2", 0o700)
	_ = os.WriteFile(home+"/.m2/settings.xml", []byte(content), 0o600)
	s, err := loadSettings()
	if err != nil || len(s.Mirrors) != 1 {
		t.Fatal(s, err)
	}
	return resolver{s, filepath.Join(home, "cache"), func(int64, int64) {}}
}

// outcome is the jar's content, or the error.
func outcome(t *testing.T, r resolver, version string) string {
	path, err := r.resolve(t.Context(), artifact{group: "org.shop", name: "orders", version: version})
	if err != nil {
		return err.Error()
	}
	content, _ := os.ReadFile(path)
	return string(content)
}

func TestAJarIsFetchedOnceUnlessItIsDamaged(t *testing.T) {
	url, downloads := serve(t, published(jarPath, "jar"))
	r := mirrored(t, url)
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() { outcome(t, r, "1.0") })
	}
	group.Wait()
	if got := outcome(t, r, "1.0"); got != "jar" || downloads.Load() != 1 {
		t.Errorf("got %q in %d downloads", got, downloads.Load())
	}
	_ = os.WriteFile(r.cache+jarPath, []byte("ja"), 0o600)
	if got := outcome(t, r, "1.0"); got != "jar" {
		t.Errorf("got %q from a damaged cache", got)
	}
}

func TestNothingUnprovenIsKept(t *testing.T) {
	good := published(jarPath, "jar")[jarPath+".sha1"]
	for wanted, files := range map[string]map[string]string{
		"does not match its SHA-1":   {jarPath: "evil", jarPath + ".sha1": good},
		"does not match its SHA-512": {jarPath: "jar", jarPath + ".sha1": good, jarPath + ".sha512": fmt.Sprintf("%x", sha512.Sum512(nil))},
		"no checksum":                {jarPath: "jar"},
		"none of the repositories":   {},
	} {
		url, _ := serve(t, files)
		r := mirrored(t, url)
		got := outcome(t, r, "1.0")
		if _, err := os.Stat(r.cache + jarPath); err == nil || !strings.Contains(got, wanted) {
			t.Errorf("got %q, wanted %q and no jar", got, wanted)
		}
	}
}

func TestCredentialsThatCannotWork(t *testing.T) {
	url, _ := serve(t, published(jarPath, "jar"))
	r := mirrored(t, url)
	for password, wanted := range map[string]string{"wrong": `401 Unauthorized; check the <server> with the id "site"`, "": "${env.MAVEN_PASSWORD}", "{COQLCE6DU6GtcS5PabcdefghijK=}": "encrypted"} {
		t.Setenv("MAVEN_PASSWORD", password)
		if got := outcome(t, r, "1.0"); !strings.Contains(got, wanted) {
			t.Errorf("got %q, wanted %q", got, wanted)
		}
	}
}

func TestASnapshotIsItsNewestBuild(t *testing.T) {
	const dir = "/org/shop/orders/2-SNAPSHOT/"
	r := mirrored(t, "")
	for _, build := range []string{"1", "2"} {
		files := published(dir+"orders-2-20260102.030405-"+build+".jar", "build "+build)
		files[dir+"maven-metadata.xml"] = "<metadata><versioning><snapshot><timestamp>20260102.030405</timestamp><buildNumber>" + build + "</buildNumber></snapshot></versioning></metadata>"
		url, _ := serve(t, files)
		r.Mirrors[0].URL = value(url)
		if got := outcome(t, r, "2-SNAPSHOT"); got != "build "+build {
			t.Errorf("got %q", got)
		}
	}
}

func TestMirrorsStandInAsInMaven(t *testing.T) {
	for of, wanted := range map[string]string{
		"*": "m", "central": "plain near m", "*, !near": "m near", "external:*": "m near", "external:http:*": "m near central", "other": "plain near central",
	} {
		s := settings{
			own:     []repository{{ID: "plain", URL: "http://repo.example/"}, {ID: "near", URL: "http://localhost/"}, {ID: "nightly", Releases: "false"}},
			Mirrors: []mirror{{ID: "m", Of: value(of)}},
		}
		var ids []string
		for _, r := range s.repositories(artifact{version: "1"}) {
			ids = append(ids, r.ID.String())
		}
		if got := strings.Join(ids, " "); got != wanted {
			t.Errorf("a mirror of %q gives %q, wanted %q", of, got, wanted)
		}
	}
}

func staysInTheCache(t rapid.TB, reference string) {
	if a, err := parseReference(reference); err == nil && (!filepath.IsLocal(a.file()) || strings.Count(a.file(), "/") != strings.Count(a.group, ".")+3) {
		t.Fatalf("%q is kept as %s", reference, a.file())
	}
}

func TestNoReferenceLeavesTheCache(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		staysInTheCache(t, rapid.StringMatching(`mvn(:[a./]{1,3}){3,4}`).Draw(t, "reference"))
	})
}

func FuzzReference(f *testing.F) {
	f.Add("mvn:org.shop:orders:1.0:all")
	f.Fuzz(func(t *testing.T, reference string) { staysInTheCache(t, reference) })
}
