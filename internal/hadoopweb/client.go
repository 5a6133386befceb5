// Package hadoopweb reaches Hadoop's web ports, with the site's TLS and its way of knowing users.
package hadoopweb

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"net/http"
	"net/http/cookiejar"
	"strings"
	"sync"

	"flinkctl/internal/advice"
	"flinkctl/internal/failover"
	"flinkctl/internal/hadoopconf"
	"flinkctl/internal/keystore"
	"flinkctl/internal/poll"
)

// NewClient is for requests without a body. It follows a standby's redirect, and keeps the cookie
// that saves logging in again. Its errors are outages unless another attempt would only repeat them.
func NewClient(conf *hadoopconf.Conf) *http.Client {
	cookies, _ := cookiejar.New(nil)
	return &http.Client{Jar: cookies, Transport: &transport{conf, sync.OnceValues(func() (*http.Transport, error) { return newTransport(conf) })}}
}

type transport struct {
	conf  *hadoopconf.Conf
	inner func() (*http.Transport, error)
}

func (t *transport) RoundTrip(original *http.Request) (*http.Response, error) {
	request := original.Clone(original.Context())
	query := request.URL.Query()
	query.Set("user.name", t.conf.User()) // Kerberos for RPC does not mean SPNEGO here
	request.URL.RawQuery = query.Encode()
	response, err := t.send(request)
	if err != nil || response.StatusCode != http.StatusUnauthorized || t.conf.Login == nil || !strings.HasPrefix(response.Header.Get("WWW-Authenticate"), "Negotiate") {
		return response, err
	}
	_ = response.Body.Close()
	proof, err := t.prove(request)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", proof)
	return t.send(request)
}

// prove tries each name that the server's principal may have.
func (t *transport) prove(request *http.Request) (_ string, refusal error) {
	for host := range hadoopconf.HostNames(request.Context(), request.URL.Host) {
		proof, err := t.conf.Login.Negotiate(request.Context(), host)
		if refusal = cmp.Or(refusal, err); err == nil {
			return proof, nil
		}
	}
	return "", refusal
}

func (t *transport) send(request *http.Request) (*http.Response, error) {
	inner, err := t.inner()
	if err != nil {
		return nil, advice.Errorf("reading Hadoop's TLS settings: %w", err).Next("Correct ssl-client.xml in %s.", t.conf.Dir)
	}
	response, err := inner.RoundTrip(request)
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return nil, advice.Errorf("%s cannot be trusted: %w", request.URL.Host, errors.Unwrap(err)).
			Next("Name its authority in ssl.client.truststore.location in %s/ssl-client.xml, or as a PEM file in SSL_CERT_FILE.", t.conf.Dir)
	} else if err != nil {
		return nil, poll.Outage(err)
	}
	return response, nil
}

func newTransport(conf *hadoopconf.Conf) (transport *http.Transport, err error) {
	transport = &http.Transport{
		DialContext: (&net.Dialer{Timeout: failover.Timeout / 3}).DialContext, MaxIdleConnsPerHost: 8,
		TLSHandshakeTimeout: failover.Timeout, ResponseHeaderTimeout: failover.Timeout, IdleConnTimeout: failover.Timeout,
	}
	if conf.WebScheme() == "https://" {
		transport.TLSClientConfig, err = tlsConfig(conf)
	}
	return transport, err
}

func tlsConfig(site *hadoopconf.Conf) (*tls.Config, error) {
	conf, err := site.TLSClient()
	if err != nil {
		return nil, err
	}
	store := func(name string) keystore.Store {
		prefix := "ssl.client." + name
		password := conf.Get(prefix + ".password")
		return keystore.Store{Path: conf.Get(prefix + ".location"), Password: password, KeyPassword: cmp.Or(conf.Get(prefix+".keypassword"), password)}
	}
	config := &tls.Config{}
	if trusted := store("truststore"); trusted.Path != "" {
		certificates, err := trusted.Certificates()
		if err != nil {
			return nil, err
		}
		config.RootCAs = x509.NewCertPool()
		for _, certificate := range certificates {
			config.RootCAs.AddCert(certificate)
		}
	}
	// Many sites name a key store that only their daemons may read, so it is opened only on demand.
	config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
		if own := store("keystore"); own.Path != "" {
			identity, err := own.Identity()
			return &identity, err
		}
		return &tls.Certificate{}, nil
	}
	return config, nil
}
