package flinkrest

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/sha1"
	"crypto/x509"
	"crypto/x509/pkix"
	"fmt"
	"testing"
	"time"

	"flinkctl/internal/keystore"
)

type signer struct {
	*x509.Certificate
	key ed25519.PrivateKey
}

// issue makes a certificate for a host, or with no issuer that of an authority.
func issue(t *testing.T, host string, issuer *signer) *signer {
	public, key, _ := ed25519.GenerateKey(nil)
	s := &signer{&x509.Certificate{
		Subject: pkix.Name{CommonName: host}, DNSNames: []string{host}, NotAfter: time.Now().Add(time.Hour), IsCA: issuer == nil, BasicConstraintsValid: true,
	}, key}
	if issuer == nil {
		issuer = s
	}
	signed, err := x509.CreateCertificate(rand.Reader, s.Certificate, issuer.Certificate, public, issuer.key)
	if err == nil {
		s.Certificate, err = x509.ParseCertificate(signed)
	}
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestWhichCertificatesAreTrusted(t *testing.T) {
	authority, shared := issue(t, "authority", nil), issue(t, "flink", nil)
	node, stranger := issue(t, "node1", authority), issue(t, "node1", issue(t, "authority", nil))
	fingerprint := fmt.Sprintf("%X", sha1.Sum(node.Raw))
	for name, c := range map[string]struct {
		TLS
		host    string
		shown   *signer
		trusted bool
	}{
		"signed for this host":           {TLS{}, "node1", node, true},
		"signed for another host":        {TLS{}, "node2", node, false},
		"with the check of names off":    {TLS{anyHost: true}, "node2", node, true},
		"trusted by itself":              {TLS{}, "node2", shared, true},
		"with its fingerprint":           {TLS{fingerprint: fingerprint}, "node2", node, true},
		"with another's fingerprint":     {TLS{fingerprint: fingerprint}, "node2", shared, false},
		"from an authority's look-alike": {TLS{anyHost: true}, "node1", stranger, false},
	} {
		c.TLS.trusted = keystore.Store{Path: "given"}
		if err := c.verify(c.host, []*x509.Certificate{c.shown.Certificate}, []*x509.Certificate{authority.Certificate, shared.Certificate}); (err == nil) != c.trusted {
			t.Errorf("%s: %v", name, err)
		}
	}
}
