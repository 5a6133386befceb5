package e2e

import (
	"crypto/tls"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"
)

const storePassword = "not-for-output"

func (u *user) keytool(args ...string) {
	u.Helper()
	u.command("keytool", append(args, "-J-XX:TieredStopAtLevel=1", "-noprompt", "-storepass", storePassword)...).ok()
}

func TestFlinkBehindMutualTLS(t *testing.T) {
	u := colleague(t)
	u.must(os.Mkdir(u.path("keys"), 0o700))
	// As Flink's manual has it: one self-signed certificate, whose name is not that of any node.
	u.keytool("-genkeypair", "-alias", "rest", "-keystore", "keys/rest.jks", "-storetype", "JKS", "-keypass", storePassword+"-2", "-dname", "CN=flink.rest", "-keyalg", "RSA")
	u.keytool("-exportcert", "-alias", "rest", "-keystore", "keys/rest.jks", "-file", "rest.cer")
	u.keytool("-importcert", "-file", "rest.cer", "-keystore", "keys/trust.p12", "-storetype", "PKCS12")
	u.keytool("-importcert", "-file", "rest.cer", "-keystore", "trust.jks", "-storetype", "JKS")
	u.keytool("-importkeystore", "-srckeystore", "keys/rest.jks", "-srcstorepass", storePassword, "-srcalias", "rest", "-srckeypass", storePassword+"-2",
		"-destkeystore", "rest.p12", "-deststoretype", "PKCS12", "-destkeypass", storePassword)
	u.keytool("-genkeypair", "-keystore", "stranger.p12", "-dname", "CN=localhost", "-keyalg", "EC")
	ssl := func(pairs ...string) (flags []string) {
		for _, pair := range pairs {
			flags = append(flags, "-Dsecurity.ssl.rest."+pair)
		}
		return flags
	}
	settings := ssl("enabled=true", "authentication-enabled=true", "keystore=keys/rest.jks", "keystore-password="+storePassword, "key-password="+storePassword+"-2",
		"truststore=keys/trust.p12", "truststore-password="+storePassword)
	u.refused(append(words("session", "start", "-d"), append(settings, ssl("truststore-password=wrong")...)...), "keys/trust.p12 has another password")
	s := u.startSession("secure", append(settings, "-t", "keys")...)
	address, secure := strings.CutPrefix(s.URL, "https://")
	equal(u, "whether its address is https", secure, true)

	// Later commands need none of those flags, nor that working directory.
	u.inside("conf", "run", "--wait", u.jar("probe")).ok()
	u.ok("savepoint", "probe", "hdfs:///savepoints")

	list := func(more ...string) []string {
		return append(append(words("list", "-m", address), settings...), ssl(more...)...)
	}
	u.ok(list()...).exits(0, "probe")
	u.ok(list("keystore=rest.p12", "truststore=trust.jks")...).exits(0, "probe")
	u.refused(list("truststore=stranger.p12"), "cannot be trusted", "security.ssl.rest.truststore")
	u.refused(list("truststore="), "cannot be trusted")
	u.refused(list("cert.fingerprint=00:11"), "fingerprint")
	u.refused(list("keystore="), "asks for a client certificate", "security.ssl.rest.keystore")
	u.refused(list("keystore=stranger.p12"))
	u.refused(list("key-password=wrong"), "has another password")
	u.refused(words("list", "-m", address), "speaks only TLS")
	u.ok("cancel", "probe")
	u.ok("session", "stop", "secure")
	u.leftNothing(s.ID, "FINISHED")
}

func TestALocalSessionOnAGatewayAdmitsOnlyItsOwner(t *testing.T) {
	u := colleague(t)
	s := u.startSession("mine", "--local")
	u.ok("run", "--wait", u.jar("probe"))
	u.ok("run", "-d", "--in-cluster", u.jar("probe"), "--name", "second")
	u.ok("list", "-m", strings.TrimPrefix(s.URL, "https://")).exits(0, "probe", "second")

	stranger := http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}}
	for _, url := range words(s.URL, strings.Replace(s.URL, "https", "http", 1)) {
		if response, err := stranger.Get(url + "/jobs/overview"); err == nil {
			body, _ := io.ReadAll(response.Body)
			_ = response.Body.Close()
			equal(u, "whether "+url+" answers without the key", strings.Contains(string(body), "probe"), false)
		}
	}
	// The ports between the daemons take jobs and jars too.
	for _, class := range words("StandaloneSessionClusterEntrypoint", "TaskManagerRunner") {
		sockets, err := u.jvmOf(s.ID, class).Connections()
		u.must(err)
		for _, socket := range sockets {
			if socket.Status == "LISTEN" {
				equal(u, "whether a port of "+class+" asks for a certificate", asksForCertificate(socket.Laddr.Port), true)
			}
		}
	}
}

func asksForCertificate(port uint32) (asked bool) {
	conn, err := tls.Dial("tcp", fmt.Sprint("127.0.0.1:", port), &tls.Config{
		InsecureSkipVerify: true,
		GetClientCertificate: func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
			asked = true
			return &tls.Certificate{}, nil
		},
	})
	if err == nil {
		_ = conn.Close()
	}
	return asked
}
