package flinkrest

import (
	"cmp"
	"crypto/sha1"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"flinkctl/internal/advice"
	"flinkctl/internal/flinkconf"
	"flinkctl/internal/keystore"
)

// TLS is how a client of an https endpoint trusts it, and proves itself to it.
type TLS struct {
	trusted, own keystore.Store
	fingerprint  string
	anyHost      bool
}

// TLSFrom reads the settings that Flink's own client would.
func TLSFrom(c flinkconf.Config) *TLS {
	get := func(name string) string { return cmp.Or(c.Get("security.ssl.rest."+name), c.Get("security.ssl."+name)) }
	return &TLS{
		trusted:     keystore.Store{Path: get("truststore"), Password: get("truststore-password")},
		own:         keystore.Store{Path: get("keystore"), Password: get("keystore-password"), KeyPassword: get("key-password")},
		fingerprint: c.Get("security.ssl.rest.cert.fingerprint"), anyHost: !c.Reader().Bool("security.ssl.verify-hostname", true),
	}
}

// Check opens the stores that a connection would need.
func (t TLS) Check(mutual bool) error {
	_, err := t.config("")
	if err == nil && mutual {
		_, err = t.identity(nil)
	}
	return err
}

// stamp changes when either store is replaced, as happens to certificates while a TUI stays open.
func (t TLS) stamp() (stamp int64) {
	for _, path := range []string{t.trusted.Path, t.own.Path} {
		if info, err := os.Stat(path); err == nil {
			stamp += info.ModTime().UnixNano()
		}
	}
	return stamp
}

// refusedTLS is a failure of the handshake that another attempt would only repeat.
type refusedTLS struct{ error }

func (r refusedTLS) Unwrap() error { return r.error }

// cipherSuites adds to Go's own the one without forward secrecy that Flink long had as its only default.
func cipherSuites() []uint16 {
	suites := []uint16{tls.TLS_RSA_WITH_AES_128_GCM_SHA256, tls.TLS_RSA_WITH_AES_256_GCM_SHA384, tls.TLS_RSA_WITH_AES_128_CBC_SHA, tls.TLS_RSA_WITH_AES_256_CBC_SHA}
	for _, suite := range tls.CipherSuites() {
		suites = append(suites, suite.ID)
	}
	return suites
}

func (t TLS) config(host string) (_ *tls.Config, err error) {
	var trusted []*x509.Certificate
	if t.trusted.Path != "" {
		if trusted, err = t.trusted.Certificates(); err != nil {
			return nil, advice.Errorf("cannot open Flink's trust store: %w", err).Next("Correct security.ssl.rest.truststore and its password.")
		}
	}
	return &tls.Config{
		CipherSuites: cipherSuites(), GetClientCertificate: t.identity,
		InsecureSkipVerify: true, // verify takes the place of Go's own check
		VerifyConnection:   func(state tls.ConnectionState) error { return t.verify(host, state.PeerCertificates, trusted) },
	}, nil
}

func (t TLS) identity(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
	identity, err := t.own.Identity()
	if t.own.Path == "" {
		err = errors.New("none is configured")
	}
	if err != nil {
		return nil, refusedTLS{advice.Errorf("the JobManager asks for a client certificate, and %w", err).
			Next("Set security.ssl.rest.keystore, security.ssl.rest.keystore-password and security.ssl.rest.key-password.")}
	}
	return &identity, nil
}

// verify checks the chain and the host's name. YARN may put a JobManager on any node, so a
// certificate that the user trusts by itself, and not through an authority, is good for all hosts.
func (t TLS) verify(host string, chain, trusted []*x509.Certificate) error {
	leaf := chain[0]
	options := x509.VerifyOptions{Intermediates: x509.NewCertPool(), KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageAny}}
	if t.trusted.Path != "" {
		options.Roots = x509.NewCertPool()
	}
	for _, certificate := range trusted {
		options.Roots.AddCert(certificate)
	}
	for _, certificate := range chain[1:] {
		options.Intermediates.AddCert(certificate)
	}
	_, err := leaf.Verify(options)
	if err == nil && !t.anyHost && t.fingerprint == "" && !slices.ContainsFunc(trusted, leaf.Equal) {
		err = leaf.VerifyHostname(host)
	}
	if sum := fmt.Sprintf("%x", sha1.Sum(leaf.Raw)); err == nil && t.fingerprint != "" && !strings.EqualFold(strings.ReplaceAll(t.fingerprint, ":", ""), sum) {
		err = fmt.Errorf("its fingerprint is %s, not that of security.ssl.rest.cert.fingerprint", sum)
	}
	cause := advice.Errorf("the certificate of the JobManager on %s cannot be trusted: %w", host, err)
	if _, otherHost := errors.AsType[x509.HostnameError](err); otherHost {
		return refusedTLS{cause.Next("If all nodes share that certificate, set security.ssl.verify-hostname to false.")}
	} else if err != nil {
		return refusedTLS{cause.Next("Put it, or its authority, into the store that security.ssl.rest.truststore names.")}
	}
	return nil
}
