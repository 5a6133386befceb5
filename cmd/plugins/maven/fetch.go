package main

import (
	"context"
	"crypto"
	_ "crypto/sha1" // the only checksum that every repository has
	_ "crypto/sha256"
	_ "crypto/sha512"
	"encoding/hex"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"flinkctl/internal/poll"
	"flinkctl/internal/store"
)

const (
	maxJarSize  = 4 << 30
	maxTextSize = 1 << 20
)

var errAbsent = errors.New("not found")

type resolver struct {
	settings
	cache    string
	progress func(done, total int64)
}

// resolve goes on to the next repository only on a plain "not found". After any other failure the
// next one might serve a stranger's jar under the same name.
func (r resolver) resolve(ctx context.Context, a artifact) (string, error) {
	if jar := r.place(a); !a.isSnapshot() && isIntact(jar) {
		return jar, nil
	}
	if r.Offline.is("true") {
		return "", fmt.Errorf("%s must be fetched, and Maven's settings say offline", a)
	}
	var tried []string
	for _, repo := range r.repositories(a) {
		jar, err := r.fetch(ctx, repo, a)
		if err == nil {
			return jar, nil
		}
		if !errors.Is(err, errAbsent) {
			return "", fmt.Errorf("cannot get %s from %s: %w", a, repo, err)
		}
		tried = append(tried, repo.String())
	}
	return "", fmt.Errorf("%s is in none of the repositories [%s]; check its name, or add one to Maven's settings", a, strings.Join(tried, ", "))
}

func (r repository) String() string {
	address, err := url.Parse(r.URL.String())
	if err != nil || r.blocked {
		return r.ID.String()
	}
	address.User = nil
	return address.String()
}

func (r resolver) place(a artifact) string { return filepath.Join(r.cache, a.file()) }

func (r resolver) fetch(ctx context.Context, repo repository, a artifact) (_ string, err error) {
	if a.isSnapshot() {
		if a.version, err = r.newestBuild(ctx, repo, a); err != nil {
			return "", err
		}
	}
	jar := r.place(a)
	if err := store.MakeDir(filepath.Dir(jar)); err != nil {
		return "", err
	}
	lock := flock.New(jar + ".lock")
	defer lock.Close()
	if err := poll.Until(ctx, func() (bool, error) { r.progress(0, 0); return lock.TryLock() }); err != nil {
		return "", err
	}
	if !a.isSnapshot() && isIntact(jar) {
		return jar, nil
	}
	part := jar + ".part" // what a killed download leaves, the next one overwrites
	defer os.Remove(part)
	if err := r.download(ctx, repo, a.file(), part); err != nil {
		return "", err
	}
	if err := r.verify(ctx, repo, a.file(), part); err != nil {
		return "", err
	}
	sum, err := checksum(part, crypto.SHA256)
	if err == nil {
		err = os.WriteFile(jar+".sha256", []byte(sum), 0o600)
	}
	if err != nil {
		return "", err
	}
	return jar, os.Rename(part, jar)
}

// newestBuild returns the version that a snapshot's files have now.
func (r resolver) newestBuild(ctx context.Context, repo repository, a artifact) (string, error) {
	content, err := r.read(ctx, repo, a.dir()+"/maven-metadata.xml")
	if errors.Is(err, errAbsent) { // a repository that keeps only one build
		return a.version, nil
	} else if err != nil {
		return "", err
	}
	var metadata struct {
		Time   string `xml:"versioning>snapshot>timestamp"`
		Number string `xml:"versioning>snapshot>buildNumber"`
	}
	if err := xml.Unmarshal(content, &metadata); err != nil {
		return "", fmt.Errorf("its maven-metadata.xml is damaged: %w", err)
	}
	if build := "-" + metadata.Time + "-" + metadata.Number; snapshotBuild.FindString(build) == build {
		return strings.TrimSuffix(a.version, "-SNAPSHOT") + build, nil
	}
	return a.version, nil
}

func (r resolver) download(ctx context.Context, repo repository, file, to string) error {
	reply, err := r.get(ctx, repo, file)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	out, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	defer out.Close()
	for done := int64(0); max(done, reply.ContentLength) <= maxJarSize; {
		n, err := io.CopyN(out, reply.Body, 32<<10)
		done += n
		if r.progress(done, reply.ContentLength); errors.Is(err, io.EOF) {
			return out.Close()
		} else if err != nil {
			return err
		}
	}
	return errors.New("it is larger than the limit of 4 GiB")
}

// verify compares a download with the strongest checksum that the repository has.
func (r resolver) verify(ctx context.Context, repo repository, file, local string) error {
	for _, algorithm := range []crypto.Hash{crypto.SHA512, crypto.SHA256, crypto.SHA1} {
		published, err := r.read(ctx, repo, file+"."+strings.ToLower(strings.ReplaceAll(algorithm.String(), "-", "")))
		if err != nil && algorithm != crypto.SHA1 || errors.Is(err, errAbsent) { // some repositories refuse the newer kinds
			continue
		} else if err != nil {
			return err
		}
		sum, err := checksum(local, algorithm)
		if err == nil && !slices.Contains(strings.Fields(strings.ToLower(string(published))), sum) {
			err = fmt.Errorf("the jar does not match its %s checksum", algorithm)
		}
		return err
	}
	return errors.New("the jar has no checksum there")
}

func checksum(path string, algorithm crypto.Hash) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := algorithm.New()
	_, err = io.Copy(hash, file)
	return hex.EncodeToString(hash.Sum(nil)), err
}

func isIntact(jar string) bool {
	noted, _ := os.ReadFile(jar + ".sha256")
	sum, err := checksum(jar, crypto.SHA256)
	return err == nil && sum == string(noted)
}

func (r resolver) read(ctx context.Context, repo repository, file string) ([]byte, error) {
	reply, err := r.get(ctx, repo, file)
	if err != nil {
		return nil, err
	}
	defer reply.Body.Close()
	return io.ReadAll(io.LimitReader(reply.Body, maxTextSize))
}

// patience is less than flinkctl's, so that it is the repository that gets the blame.
const patience = 20 * time.Second

func (r resolver) get(ctx context.Context, repo repository, file string) (*http.Response, error) {
	if repo.blocked {
		return nil, errors.New("that mirror in Maven's settings blocks the repository")
	}
	request, err := r.request(ctx, repo, file)
	if err != nil {
		return nil, err
	}
	r.progress(0, 0)
	ctx, cancel := context.WithCancelCause(ctx)
	defer time.AfterFunc(patience, func() { cancel(fmt.Errorf("no answer within %s", patience)) }).Stop()
	client := http.Client{Transport: &http.Transport{Proxy: r.proxyFor, DisableKeepAlives: true}, CheckRedirect: checkRedirect}
	if request.URL.Scheme == "file" {
		client.Transport = http.NewFileTransport(http.Dir("/"))
	}
	reply, err := client.Do(request.WithContext(ctx))
	if err != nil {
		return nil, errors.Unwrap(err) // without the URL, which after a redirect may be signed
	}
	if reply.StatusCode == http.StatusOK {
		return reply, nil
	}
	_ = reply.Body.Close()
	switch reply.StatusCode {
	case http.StatusNotFound:
		return nil, errAbsent
	case http.StatusUnauthorized, http.StatusForbidden:
		return nil, fmt.Errorf("it answers %s; check the <server> with the id %q in Maven's settings", reply.Status, repo.ID)
	}
	return nil, fmt.Errorf("it answers %s", reply.Status)
}

func (r resolver) request(ctx context.Context, repo repository, file string) (*http.Request, error) {
	credentials := r.serverOf(repo)
	if err := usable(repo.URL, credentials.Username, credentials.Password); err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, strings.TrimRight(repo.URL.String(), "/")+"/"+file, nil)
	if err != nil {
		return nil, errors.New("its URL is not valid")
	}
	request.Header.Set("User-Agent", "flinkctl")
	if credentials.Username != "" {
		request.SetBasicAuth(credentials.Username.String(), credentials.Password.String())
	}
	for _, header := range credentials.Headers {
		request.Header.Set(header.Name.String(), header.Value.String())
		err = errors.Join(err, usable(header.Value))
	}
	return request, err
}

// checkRedirect keeps credentials with the server that they are for.
func checkRedirect(request *http.Request, via []*http.Request) error {
	switch first := via[0].URL; {
	case len(via) > 5:
		return errors.New("it redirects too often")
	case first.Scheme == "https" && request.URL.Scheme != "https":
		return errors.New("it redirects from https to http")
	case request.URL.Host != first.Host:
		request.Header = http.Header{"User-Agent": {request.UserAgent()}}
	}
	return nil
}
