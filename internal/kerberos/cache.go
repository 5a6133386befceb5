package kerberos

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/jcmturner/gokrb5/v8/client"
	"github.com/jcmturner/gokrb5/v8/credentials"
	"github.com/jcmturner/gokrb5/v8/iana/nametype"
	"github.com/jcmturner/gokrb5/v8/types"

	"flinkctl/internal/advice"
	"flinkctl/internal/text"
)

func usualCache() string { return fmt.Sprint("/tmp/krb5cc_", os.Getuid()) }

// cacheFile finds the cache that kinit writes or, where that is not a file, the one that Java reads.
func (l *Login) cacheFile() (string, error) {
	uid := strconv.Itoa(os.Getuid())
	name := cmp.Or(os.Getenv("KRB5CCNAME"), strings.NewReplacer("%{uid}", uid, "%{euid}", uid, "%{TEMP}", "/tmp").Replace(l.site.cache), usualCache())
	switch kind, path, typed := strings.Cut(name, ":"); {
	case !typed:
		return name, nil
	case kind == "FILE":
		return path, nil
	case kind == "DIR" && strings.HasPrefix(path, ":"):
		return path[1:], nil
	case kind == "DIR":
		primary, _ := os.ReadFile(filepath.Join(path, "primary"))
		return filepath.Join(path, cmp.Or(strings.TrimSpace(string(primary)), "tkt")), nil
	}
	if _, err := os.Stat(usualCache()); err == nil && os.Getenv("KRB5CCNAME") == "" {
		return usualCache(), nil
	}
	return "", advice.Errorf("the Kerberos ticket cache %s is not a file, and neither flinkctl nor Hadoop reads any other kind", name).
		Next("Run: export KRB5CCNAME=FILE:%s && %s", usualCache(), l.kinit(usualCache()))
}

// kinit is the command that fills the cache.
func (l *Login) kinit(path string) string {
	words := []string{"kinit", "-c", "FILE:" + path}
	if principal := cmp.Or(l.Principal, l.identity.Principal); principal != "" {
		words = append(words, principal)
	}
	return text.Command(words...)
}

// readCache reads the file again whenever it has changed, so that a long run picks up a renewed ticket.
func (l *Login) readCache() error {
	path, err := l.cacheFile()
	if err != nil {
		return err
	}
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return advice.Errorf("this cluster needs a Kerberos ticket, and there is none in %s", path).Next("Run: %s", l.kinit(path))
	}
	if err == nil && !info.ModTime().Equal(l.cacheAge) {
		if err = l.adopt(path, info); err == nil {
			l.cacheAge = info.ModTime()
		}
	}
	if err == nil && time.Now().After(l.identity.Expires) {
		err = fmt.Errorf("the Kerberos ticket of %s expired %s ago", l.identity.Principal, text.Age(time.Since(l.identity.Expires)))
	}
	if err != nil {
		return advice.On(err).Next("Run: %s", l.kinit(path))
	}
	return nil
}

func (l *Login) adopt(path string, info fs.FileInfo) error {
	// Anyone can create the usual name, and so make the user act under a principal of theirs.
	if stat, ok := info.Sys().(*syscall.Stat_t); ok && path == usualCache() && int(stat.Uid) != os.Getuid() {
		return fmt.Errorf("the ticket cache %s belongs to another account", path)
	}
	cache, err := parseFile(path, credentials.LoadCCache)
	if err != nil {
		return fmt.Errorf("cannot read the Kerberos ticket cache: %w", err)
	}
	realm := cache.GetClientRealm()
	principal := cache.GetClientPrincipalName().PrincipalNameString() + "@" + realm
	if wanted := cmp.Or(l.qualified(l.Principal), l.identity.Principal, principal); principal != wanted {
		return fmt.Errorf("the Kerberos ticket in %s is for %s, not for %s", path, principal, wanted)
	}
	ticket, found := cache.GetEntry(types.NewPrincipalName(nametype.KRB_NT_SRV_INST, "krbtgt/"+realm))
	fresh, err := client.NewFromCCache(cache, l.site.Config, client.DisablePAFXFAST(true))
	if err != nil || !found {
		return fmt.Errorf("%s holds no ticket with which to get others", path)
	}
	l.client, l.identity = fresh, Identity{principal, ticket.EndTime, path}
	return nil
}
