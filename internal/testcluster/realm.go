package testcluster

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"flinkctl/internal/hadoopconf"
	"flinkctl/internal/kerberos"
	"flinkctl/internal/keystore"
	"flinkctl/internal/poll"
	"flinkctl/internal/text"
)

// The realm has two users with no special rights. Neither is an account of the machine, so a
// client that takes its name from the operating system fails.
const (
	Realm = "FLINKCTL.TEST"
	Alice = "alice"
	Bob   = "bob"

	hdfsPrincipal = "hdfs/localhost"
	yarnPrincipal = "yarn/localhost"
	webPrincipal  = "HTTP/localhost"

	storePassword = "test-cluster"
)

// RealmFile is the cluster's krb5.conf.
func (c *Cluster) RealmFile() string { return c.path("kerberos", "krb5.conf") }

func (c *Cluster) realmOption() string { return "-Djava.security.krb5.conf=" + c.RealmFile() }

// Keytab holds a principal's keys.
func (c *Cluster) Keytab(principal string) string {
	return c.path("kerberos", strings.TrimSuffix(principal, "/localhost")+".keytab")
}

// TicketCache holds a day's ticket for Alice or Bob.
func (c *Cluster) TicketCache(user string) string { return c.path("kerberos", user+".ccache") }

// Conf reads the cluster's configuration, and under Kerberos logs in as a principal.
func (c *Cluster) Conf(principal string) (*hadoopconf.Conf, error) {
	conf, err := hadoopconf.Load(c.ConfDir())
	if err == nil && c.Kerberos {
		conf.Login = &kerberos.Login{Keytab: c.Keytab(principal), Principal: principal, ConfigFile: c.RealmFile()}
	}
	return conf, err
}

func (c *Cluster) kerberosTool(name string, args ...string) *exec.Cmd {
	path, err := kerberosProgram(name)
	command := exec.Command(path, args...)
	command.Err = cmp.Or(err, command.Err)
	command.Env = append(os.Environ(), "KRB5_CONFIG="+c.RealmFile(), "KRB5_KDC_PROFILE="+c.path("kerberos", "kdc.conf"))
	return command
}

// Kinit puts a ticket with a lifetime such as 1d or 5s into a cache.
func (c *Cluster) Kinit(user, cache, lifetime string) error {
	return run(c.kerberosTool("kinit", "-l", lifetime, "-kt", c.Keytab(user), "-c", "FILE:"+cache, user))
}

func (c *Cluster) secure(ctx context.Context) (err error) {
	if c.TLS {
		err = keystore.Store{Path: c.path("web.p12"), Password: storePassword}.Generate("localhost", "127.0.0.1")
	}
	if c.Kerberos && err == nil {
		err = cmp.Or(c.startRealm(ctx), c.compileLogOpener(), c.createFileKey())
	}
	return err
}

func (c *Cluster) startRealm(ctx context.Context) error {
	kdc := fmt.Sprint("127.0.0.1:", c.Port+kdcPort)
	realms := fmt.Sprintf("[realms]\n%s = {\nkdc = %s\n}\n", Realm, kdc)
	// The realm stands in an included file, as on many sites, unless Java 8 must read it.
	head := text.Either(c.isHadoop2(), realms, "includedir "+c.path("kerberos", "krb5.conf.d")+"\n")
	err := cmp.Or(
		c.write("kerberos/krb5.conf", fmt.Sprintf("%s[libdefaults]\ndefault_realm = %s\ndns_lookup_kdc = false\ndns_lookup_realm = false\nrdns = false\n", head, Realm)),
		c.write("kerberos/krb5.conf.d/realm", realms),
		c.write("kerberos/kdc.conf", fmt.Sprintf("[realms]\n%s = {\nkdc_listen = %s\nkdc_tcp_listen = %[2]s\ndatabase_name = %s\nkey_stash_file = %s\n"+
			"default_principal_flags = +preauth\n}\n[logging]\ndefault = STDERR\n", Realm, kdc, c.path("kerberos", "database"), c.path("kerberos", "stash"))),
		c.write("kerberos/cookie-secret", rand.Text()),
		run(c.kerberosTool("kdb5_util", "create", "-s", "-P", rand.Text())),
	)
	for _, principal := range []string{Alice, Bob, hdfsPrincipal, yarnPrincipal, webPrincipal} {
		err = cmp.Or(err, run(c.kerberosTool("kadmin.local", "addprinc", "-randkey", principal)), run(c.kerberosTool("kadmin.local", "ktadd", "-k", c.Keytab(principal), principal)))
	}
	if err = cmp.Or(err, c.start("kdc", c.kerberosTool("krb5kdc", "-n"))); err != nil {
		return err
	}
	return poll.Until(ctx, func() (bool, error) {
		if err := cmp.Or(c.Kinit(Alice, c.TicketCache(Alice), "1d"), c.Kinit(Bob, c.TicketCache(Bob), "1d")); err != nil {
			return false, poll.Outage(err)
		}
		return true, nil
	})
}

// Under Kerberos a NodeManager opens logs through native code that checks their owner. Maven carries
// no such code, and here one account owns all files, so its NodeManager gets this class instead.
const logOpener = `package org.apache.hadoop.io;
public final class SecureIOUtils {
  public static java.io.FileInputStream openForRead(java.io.File file, String user, String group) throws java.io.IOException {
    return new java.io.FileInputStream(file);
  }
}`

func (c *Cluster) compileLogOpener() error {
	const source = "classes/nodemanager/SecureIOUtils.java"
	if err := c.write(source, logOpener); err != nil {
		return err
	}
	return run(exec.Command(filepath.Join(c.JavaHome, "bin", "javac"), "-d", filepath.Dir(c.path(source)), c.path(source)))
}
