package testcluster

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path"
)

// StartKeyServer adds the KMS that encryption zones need, to a cluster without Kerberos.
func (c *Cluster) StartKeyServer(ctx context.Context) error {
	if err := c.start("kms", c.java("kms", "-Dkms.config.dir="+c.ConfDir(), "-Dkms.log.dir="+c.path("logs"), "-Dlog4j.configuration=log4j.properties",
		"org.apache.hadoop.crypto.key.kms.server.KMSWebServer")); err != nil {
		return err
	}
	return c.await(ctx, "http://"+c.address(keyServerPort)+"/kms/v1/keys/names", "[")
}

// EncryptDirectory makes an encryption zone, with a new key of so many bits.
func (c *Cluster) EncryptDirectory(ctx context.Context, dir string, bits int) error {
	admin := func(args ...string) error {
		command := exec.Command(c.Tool("hdfs"), args...)
		command.Env = append(os.Environ(), "KRB5CCNAME=FILE:"+c.TicketCache("hdfs"))
		return run(command)
	}
	key := path.Base(dir)
	if c.Kerberos {
		key = fileKey
		if err := c.Kinit(hdfsPrincipal, c.TicketCache("hdfs"), "1h"); err != nil {
			return err
		}
	} else if err := admin("key", "create", key, "-size", fmt.Sprint(bits)); err != nil {
		return err
	}
	return cmp.Or(c.WebHDFS(ctx, dir, "MKDIRS&permission=777"), admin("crypto", "-createZone", "-keyName", key, "-path", dir))
}

// fileKey is the one key under Kerberos. A NameNode reads a file of keys only when it starts.
const fileKey = "zone"

func (c *Cluster) createFileKey() error {
	return run(exec.Command(c.Tool("hadoop"), "key", "create", fileKey))
}
