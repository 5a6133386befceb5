package keystore

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"net"
	"os"
	"time"

	"software.sslmate.com/src/go-pkcs12"
)

// Generate writes a PKCS12 store with a new key and a self-signed certificate for host. Used as a
// trust store too, it admits only those who can read it.
func (s Store) Generate(name, host string) error {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return err
	}
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, NotBefore: time.Now().Add(-24 * time.Hour), NotAfter: time.Now().AddDate(20, 0, 0), DNSNames: []string{"localhost"},
	}
	if ip := net.ParseIP(host); ip != nil {
		template.IPAddresses = []net.IP{ip}
	} else {
		template.DNSNames = append(template.DNSNames, host)
	}
	signed, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return err
	}
	certificate, err := x509.ParseCertificate(signed)
	if err != nil {
		return err
	}
	// The password is random, so stretching it would only slow every daemon's start.
	content, err := pkcs12.Modern2023.WithIterations(1).Encode(key, certificate, nil, s.Password)
	if err != nil {
		return err
	}
	return os.WriteFile(s.Path, content, 0o600)
}
