package hadoopconf

import (
	"cmp"
	"net"
	"path"
	"strings"

	"flinkctl/internal/advice"
)

// ResourceManagers returns the client address of each ResourceManager.
func (c *Conf) ResourceManagers() ([]string, error) { return c.resourceManagers("address", "8032") }

// WebScheme is how YARN's web ports are reached.
func (c *Conf) WebScheme() string {
	if c.Is("yarn.http.policy", "HTTPS_ONLY") {
		return "https://"
	}
	return "http://"
}

// ResourceManagerWebAddresses returns the host and web port of each ResourceManager.
func (c *Conf) ResourceManagerWebAddresses() ([]string, error) {
	if c.WebScheme() == "https://" {
		return c.resourceManagers("webapp.https.address", "8090")
	}
	return c.resourceManagers("webapp.address", "8088")
}

func (c *Conf) resourceManagers(setting, port string) ([]string, error) {
	suffixes := []string{""}
	if ids := c.List("yarn.resourcemanager.ha.rm-ids"); c.Is("yarn.resourcemanager.ha.enabled", "true") && len(ids) > 0 {
		suffixes = nil
		for _, id := range ids {
			suffixes = append(suffixes, "."+id)
		}
	}
	var addresses []string
	for _, suffix := range suffixes {
		key := "yarn.resourcemanager." + setting + suffix
		if c.Get(key) == "" {
			key = "yarn.resourcemanager.hostname" + suffix
		}
		address, err := c.Resolved(key)
		if err != nil {
			return nil, err
		}
		if address == "" {
			return nil, advice.Errorf("the Hadoop configuration in %s names no ResourceManager", c.Dir).
				Next("Set %s in yarn-site.xml, or set HADOOP_CONF_DIR to your cluster's client configuration.", key)
		}
		addresses = append(addresses, withPort(address, port))
	}
	return addresses, nil
}

// NameNodes returns the addresses behind the authority of an hdfs:// URL: a name service or a host.
func (c *Conf) NameNodes(authority string) ([]string, error) {
	keys := []string{"dfs.namenode.rpc-address." + authority}
	if ids := c.List("dfs.ha.namenodes." + authority); len(ids) > 0 {
		keys = nil
		for _, id := range ids {
			keys = append(keys, "dfs.namenode.rpc-address."+authority+"."+id)
		}
	}
	var addresses []string
	for _, key := range keys {
		address, err := c.Resolved(key)
		if err != nil {
			return nil, err
		}
		addresses = append(addresses, withPort(cmp.Or(address, authority), "8020"))
	}
	return addresses, nil
}

func withPort(address, port string) string {
	if _, _, err := net.SplitHostPort(address); err == nil {
		return address
	}
	return net.JoinHostPort(strings.Trim(address, "[]"), port)
}

// Path is a location on HDFS. As in Hadoop, its text is not percent-encoded.
type Path struct {
	Authority string
	Name      string // absolute
}

func (p Path) String() string { return "hdfs://" + p.Authority + p.Name }

// Join appends path elements.
func (p Path) Join(elem ...string) Path {
	return Path{p.Authority, path.Join(p.Name, path.Join(elem...))}
}

// Parent drops the last path element.
func (p Path) Parent() Path { return p.Join("..") }

// SplitURL takes a Hadoop or Flink path apart. A plain path has no scheme.
func SplitURL(url string) (scheme, authority, name string) {
	scheme, name, ok := strings.Cut(url, ":")
	if !ok || strings.Contains(scheme, "/") || !strings.HasPrefix(name, "/") {
		return "", "", url
	}
	if rest, ok := strings.CutPrefix(name, "//"); ok {
		authority, name, _ = strings.Cut(rest, "/")
		name = "/" + name
	}
	return strings.ToLower(scheme), authority, name
}

// Home is the user's home directory on the default file system.
func (c *Conf) Home() string {
	return path.Join(cmp.Or(c.Get("dfs.user.home.dir.prefix"), "/user"), c.User())
}

// Locate resolves a URL, or a path on the default file system, to a place on HDFS.
func (c *Conf) Locate(url string) (Path, error) {
	defaultFS, err := c.Resolved("fs.defaultFS")
	if err != nil {
		return Path{}, err
	}
	defaultScheme, defaultAuthority, _ := SplitURL(defaultFS)
	if defaultScheme == "" && defaultFS != "" { // the old host:port form
		defaultScheme, defaultAuthority = "hdfs", defaultFS
	}
	scheme, authority, name := SplitURL(url)
	if scheme = cmp.Or(scheme, defaultScheme); scheme == defaultScheme {
		authority = cmp.Or(authority, defaultAuthority)
	}
	if !path.IsAbs(name) {
		name = path.Join(c.Home(), name)
	}
	switch {
	case scheme == "viewfs":
		return c.followMount(cmp.Or(authority, "default"), path.Clean(name))
	case scheme == "hdfs" && authority != "":
		return Path{authority, path.Clean(name)}, nil
	}
	return Path{}, advice.Errorf("%s is not on HDFS (fs.defaultFS is %q in %s)", url, defaultFS, c.Dir).
		Next("Give a full hdfs://HOST:PORT/ URL. For staging, that is the setting yarn.staging-directory.")
}

func (c *Conf) followMount(table, name string) (Path, error) {
	prefix := "fs.viewfs.mounttable." + table
	mount := name
	for mount != "/" && c.Get(prefix+".link."+mount) == "" {
		mount = path.Dir(mount)
	}
	scheme, authority, root := SplitURL(cmp.Or(c.Get(prefix+".link."+mount), c.Get(prefix+".linkFallback")))
	if scheme != "hdfs" {
		return Path{}, advice.Errorf("the mount table %s does not map %s to HDFS", table, name).
			Next("Give a full hdfs:// URL. For staging, that is the setting yarn.staging-directory.")
	}
	return Path{authority, root}.Join(strings.TrimPrefix(name, mount)), nil
}

// Mounts returns the name services behind a URL: its own or, for viewfs, those of its whole mount table.
func (c *Conf) Mounts(url string) (authorities []string) {
	if place, err := c.Locate(url); err == nil {
		authorities = append(authorities, place.Authority)
	}
	if scheme, table, _ := SplitURL(url); scheme == "viewfs" {
		for key := range c.properties {
			if scheme, authority, _ := SplitURL(c.Get(key)); scheme == "hdfs" && strings.HasPrefix(key, "fs.viewfs.mounttable."+cmp.Or(table, "default")+".link") {
				authorities = append(authorities, authority)
			}
		}
	}
	return authorities
}
