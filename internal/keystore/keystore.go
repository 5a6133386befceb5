// Package keystore reads Java's key stores, in JKS or PKCS12, and makes one.
package keystore

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"os"

	jks "github.com/pavlo-v-chernykh/keystore-go/v4"
	"software.sslmate.com/src/go-pkcs12"
)

const (
	jksMagic    = "\xfe\xed\xfe\xed"
	maxFileSize = 4 << 20
)

// Store names a file and what opens it. As in Java, its content decides its format.
type Store struct{ Path, Password, KeyPassword string }

func (s Store) read() (content []byte, isJKS bool, err error) {
	file, err := os.Open(s.Path)
	if err != nil {
		return nil, false, err
	}
	defer file.Close()
	if content, err = io.ReadAll(io.LimitReader(file, maxFileSize+1)); len(content) > maxFileSize {
		err = fmt.Errorf("%s is too large for a key store", s.Path)
	}
	return content, bytes.HasPrefix(content, []byte(jksMagic)), err
}

func (s Store) unreadable(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s has another password, or is not a JKS or PKCS12 store (%w)", s.Path, err)
}

func (s Store) openJKS(content []byte) (jks.KeyStore, error) {
	store := jks.New(jks.WithOrderedAliases())
	err := store.Load(bytes.NewReader(content), []byte(s.Password))
	if s.Password == "" && len(store.Aliases()) > 0 { // Java too skips the check of the whole file then
		err = nil
	}
	return store, err
}

// Certificates returns all that the store vouches for, those of its own keys included.
func (s Store) Certificates() (all []*x509.Certificate, err error) {
	content, isJKS, err := s.read()
	if err != nil {
		return nil, err
	}
	if !isJKS {
		if all, err = pkcs12.DecodeTrustStore(content, s.Password); err == nil {
			return all, nil
		}
		_, own, others, err := pkcs12.DecodeChain(content, s.Password)
		return append(others, own), s.unreadable(err)
	}
	store, err := s.openJKS(content)
	for _, alias := range store.Aliases() {
		trusted, _ := store.GetTrustedCertificateEntry(alias)
		chain, _ := store.GetPrivateKeyEntryCertificateChain(alias)
		// Large stores hold the odd certificate that Go finds malformed, which spoils none of the others.
		if parsed, err := x509.ParseCertificate(append(chain, trusted.Certificate)[0].Content); err == nil {
			all = append(all, parsed)
		}
	}
	return all, s.unreadable(err)
}

// Identity returns the store's first private key, with its chain.
func (s Store) Identity() (identity tls.Certificate, err error) {
	content, isJKS, err := s.read()
	if err != nil {
		return identity, err
	}
	if !isJKS {
		key, own, others, err := pkcs12.DecodeChain(content, s.Password)
		if err != nil {
			return identity, s.unreadable(err)
		}
		identity = tls.Certificate{PrivateKey: key, Certificate: [][]byte{own.Raw}}
		for _, other := range others {
			if own.CheckSignatureFrom(other) == nil && !own.Equal(other) { // the rest are only trusted
				identity.Certificate, own = append(identity.Certificate, other.Raw), other
			}
		}
		return identity, nil
	}
	store, err := s.openJKS(content)
	for _, alias := range store.Aliases() {
		if err != nil || !store.IsPrivateKeyEntry(alias) {
			continue
		}
		entry, err := store.GetPrivateKeyEntry(alias, []byte(s.KeyPassword))
		if err != nil {
			return identity, fmt.Errorf("the key in %s has another password", s.Path)
		}
		for _, certificate := range entry.CertificateChain {
			identity.Certificate = append(identity.Certificate, certificate.Content)
		}
		identity.PrivateKey, err = x509.ParsePKCS8PrivateKey(entry.PrivateKey)
		return identity, err
	}
	if err == nil {
		return identity, errors.New(s.Path + " holds no private key")
	}
	return identity, s.unreadable(err)
}
