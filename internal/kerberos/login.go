// Package kerberos proves who the user is, from a ticket cache or a keytab, and protects messages.
package kerberos

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/jcmturner/gokrb5/v8/client"
	"github.com/jcmturner/gokrb5/v8/config"
	"github.com/jcmturner/gokrb5/v8/keytab"
	"github.com/jcmturner/gokrb5/v8/messages"
	"github.com/jcmturner/gokrb5/v8/types"

	"flinkctl/internal/advice"
	"flinkctl/internal/text"
)

// Login is the user's credentials. It reads nothing until asked, and is safe for concurrent use.
type Login struct {
	Keytab     string // empty for the ticket cache
	Principal  string // needed with a keytab; otherwise, if set, whose ticket the cache must hold
	ConfigFile string // if not the system's

	mu       sync.Mutex
	site     *site
	client   *client.Client
	identity Identity
	cacheAge time.Time // of the ticket cache when it was last read
}

// Identity is who the user is to the realm.
type Identity struct {
	Principal string    `json:"principal"`
	Expires   time.Time `json:"expires,omitzero"` // zero with a keytab, which gets new tickets by itself
	Source    string    `json:"source"`
}

func (i Identity) String() string {
	if i.Expires.IsZero() {
		return fmt.Sprintf("%s, from the keytab %s", i.Principal, i.Source)
	}
	return fmt.Sprintf("%s, from %s, for another %s", i.Principal, i.Source, text.Age(time.Until(i.Expires)))
}

// Identity asks no server. For an expired ticket it gives both the identity and an error.
func (l *Login) Identity() (Identity, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	err := l.refresh()
	return l.identity, err
}

func (l *Login) refresh() (err error) {
	if l.site == nil {
		if l.site, err = loadSite(l.ConfigFile); err != nil {
			return err
		}
	}
	if l.Keytab == "" {
		return l.readCache()
	}
	if l.client != nil {
		return nil
	}
	return l.readKeytab()
}

// qualified adds the default realm to a principal that has none.
func (l *Login) qualified(principal string) string {
	if principal == "" || strings.Contains(principal, "@") {
		return principal
	}
	return principal + "@" + l.site.LibDefaults.DefaultRealm
}

func (l *Login) readKeytab() error {
	keys, err := parseFile(l.Keytab, keytab.Load)
	if err != nil {
		return advice.Errorf("cannot read the keytab: %w", err).Next("Correct security.kerberos.login.keytab, or remove it to use the ticket cache.")
	}
	wanted, held := l.qualified(l.Principal), ""
	for _, entry := range keys.Entries {
		if held = entry.Principal.String(); held == wanted {
			name, realm, _ := strings.Cut(wanted, "@")
			l.client = client.NewWithKeytab(name, realm, keys, l.site.Config, client.DisablePAFXFAST(true))
			l.identity = Identity{Principal: wanted, Source: l.Keytab}
			return nil
		}
	}
	return advice.Errorf("the keytab %s has no key for the principal %q", l.Keytab, wanted).
		Next("Set security.kerberos.login.principal to one that it has, such as %s.", cmp.Or(held, "none"))
}

// parseFile guards the library's parsers, which panic on a file that is empty or cut short, and
// quote a damaged file's keys in their errors.
func parseFile[T any](path string, parse func(string) (T, error)) (parsed T, err error) {
	if _, err := text.ReadFile(path, maxFileSize); err != nil {
		return parsed, err
	}
	defer func() {
		if recover() != nil || err != nil {
			err = fmt.Errorf("%s is damaged, or another kind of file", path)
		}
	}()
	return parse(path)
}

// grant is a ticket for one service.
type grant struct {
	client *client.Client
	ticket messages.Ticket
	key    types.EncryptionKey
}

// grantFor takes a principal such as yarn/HOST or yarn/HOST@REALM.
func (l *Login) grantFor(ctx context.Context, service string) (grant, error) {
	var g grant
	done := make(chan error, 1)
	go func() { // the library knows no contexts
		var err error
		g, err = l.askKDC(service)
		done <- err
	}()
	select {
	case err := <-done:
		return g, err
	case <-ctx.Done():
		return grant{}, context.Cause(ctx)
	}
}

func (l *Login) askKDC(service string) (g grant, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := l.refresh(); err != nil {
		return g, err
	}
	name, realm, _ := strings.Cut(service, "@")
	_, host, _ := strings.Cut(name, "/")
	place(l.site.Config, host, realm)
	if l.Keytab != "" {
		if err := l.client.AffirmLogin(); err != nil {
			return g, advice.Errorf("cannot log in as %s: %s", l.identity.Principal, gist(err)).
				Next("Check the keytab and the KDC with: %s", text.Command("kinit", "-kt", l.Keytab, l.identity.Principal))
		}
	}
	g.client = l.client
	if g.ticket, g.key, err = l.client.GetServiceTicket(name); err != nil {
		return g, advice.Errorf("%s got no ticket for %s: %s", l.identity.Principal, service, gist(err)).
			Next("Check the KDC and that principal with: %s", text.Command("kvno", service))
	}
	return g, nil
}

// place tells the library a host's realm. Left alone it would take the user's, which is often another.
func place(c *config.Config, host, realm string) {
	if realm = cmp.Or(realm, c.ResolveRealm(host), c.LibDefaults.DefaultRealm); realm != "" {
		c.DomainRealm[host] = realm
	}
}

// gist drops the chain of operations with which the library opens its errors.
func gist(err error) string {
	message := err.Error()
	for _, marker := range []string{"KRB Error: ", "issue sending TGS_REQ to KDC: ", "failed sending AS_REQ to KDC: "} {
		if _, after, ok := strings.Cut(message, marker); ok {
			return after
		}
	}
	return message
}
