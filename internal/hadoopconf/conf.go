// Package hadoopconf finds and reads Hadoop's XML configuration as Hadoop does.
package hadoopconf

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"flinkctl/internal/advice"
	"flinkctl/internal/kerberos"
)

// ErrNone means that nothing on this machine names a Hadoop configuration.
var ErrNone = advice.Errorf("no Hadoop is configured").Next("Set HADOOP_CONF_DIR to the directory with core-site.xml and yarn-site.xml.")

// Conf is the merged content of the site files.
type Conf struct {
	Dir string
	// Login is nil unless the site uses Kerberos.
	Login *kerberos.Login

	properties map[string]property
	shortNames sync.Map // by principal
}

type property struct {
	value, origin string
	final         bool
}

// FindDir returns the configuration directory. configured is the one in Flink's own settings, if any.
func FindDir(configured string) (string, error) {
	if dir := cmp.Or(os.Getenv("YARN_CONF_DIR"), os.Getenv("HADOOP_CONF_DIR"), os.Getenv("HADOOP_CONF_PATH"), configured); dir != "" {
		return dir, nil
	}
	home := os.Getenv("HADOOP_HOME")
	candidates := []string{"/etc/hadoop/conf"}
	if home != "" {
		candidates = append([]string{filepath.Join(home, "etc", "hadoop"), filepath.Join(home, "conf")}, candidates...)
	}
	for _, dir := range candidates {
		if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
			return dir, nil
		}
	}
	if home != "" {
		return candidates[0], nil // named but unusable, which Load reports
	}
	return "", ErrNone
}

// Load reads the site files in dir.
func Load(dir string) (*Conf, error) {
	c := &Conf{Dir: dir, properties: map[string]property{}}
	found := false
	for _, name := range []string{"core-site.xml", "hdfs-site.xml", "yarn-site.xml"} {
		path := filepath.Join(dir, name)
		if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
			continue
		}
		found = true
		if err := (&parser{conf: c}).file(path); err != nil {
			return nil, advice.Errorf("reading Hadoop's configuration: %w", err).Next("Fix that file, or set HADOOP_CONF_DIR to another directory.")
		}
	}
	if !found {
		return nil, advice.Errorf("the Hadoop configuration directory %s has no core-site.xml or yarn-site.xml", dir).
			Next("Correct YARN_CONF_DIR, HADOOP_CONF_DIR or HADOOP_HOME, whichever names it.")
	}
	return c, nil
}

// TLSClient reads the file in which a site describes its clients' key stores. It need not exist.
func (c *Conf) TLSClient() (*Conf, error) {
	client := &Conf{Dir: c.Dir, properties: map[string]property{}}
	path := filepath.Join(c.Dir, cmp.Or(c.Get("hadoop.ssl.client.conf"), "ssl-client.xml"))
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return client, nil
	}
	return client, (&parser{conf: client}).file(path)
}

// UsesKerberos reports whether the site's masters ask for a Login.
func (c *Conf) UsesKerberos() bool { return c.Is("hadoop.security.authentication", "kerberos") }

// Set stores a property, unless an earlier one is final.
func (c *Conf) Set(key, value, origin string) { c.set(key, property{value: value, origin: origin}) }

func (c *Conf) set(key string, p property) {
	if key == "fs.default.name" {
		key = "fs.defaultFS"
	}
	if !c.properties[key].final {
		c.properties[key] = p
	}
}

// Hadoop's limit on substitutions, and ours on what they may grow into.
const (
	maxSubstitutions = 20
	maxValueSize     = 1 << 20
)

var variable = regexp.MustCompile(`\$\{([^}$ ]+)\}`)

// Get returns a property, trimmed and with its variables expanded. Unknown variables stay as text.
func (c *Conf) Get(key string) string {
	value := c.properties[key].value
	for range maxSubstitutions {
		at := variable.FindStringSubmatchIndex(value)
		if at == nil || len(value) > maxValueSize {
			break
		}
		replacement, ok := c.variable(value[at[2]:at[3]])
		if !ok {
			break
		}
		value = value[:at[0]] + replacement + value[at[1]:]
	}
	return strings.TrimSpace(value)
}

func (c *Conf) variable(name string) (string, bool) {
	if name, ok := strings.CutPrefix(name, "env."); ok {
		if name, fallback, ok := strings.Cut(name, ":-"); ok {
			return cmp.Or(os.Getenv(name), fallback), true
		}
		name, fallback, hasFallback := strings.Cut(name, "-")
		if value, ok := os.LookupEnv(name); ok {
			return value, true
		}
		return fallback, hasFallback
	}
	switch name {
	case "user.name":
		return AccountName(), true
	case "user.home":
		return os.LookupEnv("HOME")
	}
	p, ok := c.properties[name]
	return p.value, ok
}

// Resolved is Get for a value that is useless with a variable left in it.
func (c *Conf) Resolved(key string) (string, error) {
	value := c.Get(key)
	if left := variable.FindString(value); left != "" {
		return "", advice.Errorf("%s: %s uses %s, which has no value", c.properties[key].origin, key, left).
			Next("Define it, or write the value out.")
	}
	return value, nil
}

// List returns the trimmed items of a comma-separated property.
func (c *Conf) List(key string) []string {
	var items []string
	for item := range strings.FieldsFuncSeq(c.Get(key), func(r rune) bool { return r == ',' || r == '\n' }) {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

// Origin returns the file and line that set a property.
func (c *Conf) Origin(key string) string { return c.properties[key].origin }

// Is reports whether a property has the given value, in any case.
func (c *Conf) Is(key, value string) bool { return strings.EqualFold(c.Get(key), value) }

// All returns every property as Get would.
func (c *Conf) All() map[string]string {
	all := make(map[string]string, len(c.properties))
	for key := range c.properties {
		all[key] = c.Get(key)
	}
	return all
}
