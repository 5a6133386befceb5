package hadoopconf

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// site renders "key=value" pairs as properties, and passes other parts through.
func site(parts ...string) string {
	xml := `<configuration xmlns:xi="http://www.w3.org/2001/XInclude">` + "\n"
	for _, part := range parts {
		if key, value, _ := strings.Cut(part, "="); !strings.HasPrefix(part, "<") {
			part = fmt.Sprintf("<property><name> %s </name><value>%s</value></property>", key, value)
		}
		xml += part + "\n"
	}
	return xml + "</configuration>\n"
}

func load(t *testing.T, yarnSite string) (*Conf, error) {
	dir := t.TempDir()
	for name, content := range map[string]string{"yarn-site.xml": yarnSite, "included.xml": site(host + "=rm"), "loop.xml": site(`<xi:include href="loop.xml"/>`)} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return Load(dir)
}

const host = "yarn.resourcemanager.hostname"

func TestFilesAsPeopleWriteThem(t *testing.T) {
	t.Setenv("MASTER", "rm")
	plain := site(host + "=rm")
	for name, content := range map[string]string{
		"only a host name":      plain,
		"a whole address":       site("yarn.resourcemanager.address=\n  rm:8032\n", host+"=other"),
		"variables":             site("a=${env.MASTER}", host+"=${a}", "unused=${nothing}"),
		"a variable's default":  site(host + "=${env.UNSET_HERE:-rm}"),
		"saved on Windows":      "\ufeff<?xml version=\"1.0\"?>\r\n" + strings.ReplaceAll(plain, "\n", "\r\n"),
		"spaces first":          "\n  <?xml version=\"1.0\"?><?xml-stylesheet href=\"x\"?>" + plain,
		"comments in GBK":       "<?xml version=\"1.0\" encoding=\"GBK\"?><!-- \xc5\xe4\xd6\xc3 -->" + plain,
		"UTF-16":                "\xff\xfe" + strings.Join(strings.Split(`<?xml version="1.0" encoding="UTF-16"?>`+plain, ""), "\x00") + "\x00",
		"the last wins":         site(host+"=other", host+"=rm", host+"="),
		"unless one is final":   site("<property><name>"+host+"</name><value>rm</value><final>true</final></property>", host+"=other"),
		"attributes":            site(`<property name="` + host + `" value="rm"/>`),
		"an include":            site(`<xi:include href="included.xml"/>`),
		"an include's fallback": site(`<xi:include href="missing.xml"><xi:fallback>` + plain + `</xi:fallback></xi:include>`),
	} {
		conf, err := load(t, content)
		var addresses []string
		if err == nil {
			addresses, err = conf.ResourceManagers()
		}
		if fmt.Sprint(addresses, err) != "[rm:8032] <nil>" {
			t.Errorf("%s: %v, %v", name, addresses, err)
		}
	}
}

func TestProblemsAreNamed(t *testing.T) {
	for want, content := range map[string]string{
		"names no ResourceManager":                 site(),
		"yarn-site.xml:2: " + host + " uses ${rm}": site(host + "=${rm}"),
		"uses ${a}":                 site("a=${a}${a}", host+"=${a}"),
		"line 3":                    site("a=b", "<property><name>x</nam>"),
		"unexpected EOF":            strings.TrimSuffix(site(host+"=rm"), "</configuration>\n"),
		"includes local files only": site(`<xi:include href="http://conf.invalid/x.xml"><xi:fallback/></xi:include>`),
		"missing.xml":               site(`<xi:include href="missing.xml"/>`),
		"a cycle":                   site(`<xi:include href="loop.xml"/>`),
		"nested deeper":             strings.Repeat("<a>", 1000),
	} {
		conf, err := load(t, content)
		if err == nil {
			_, err = conf.ResourceManagers()
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("wanted %q, got %v", want, err)
		}
	}
}

func TestAddresses(t *testing.T) {
	t.Setenv("HADOOP_USER_NAME", "ann")
	conf, _ := load(t, site(
		"yarn.resourcemanager.ha.enabled=true", "yarn.resourcemanager.ha.rm-ids=rm102, rm7", host+".rm102=a", "yarn.resourcemanager.address.rm7=b:1",
		"fs.default.name=viewfs://all", "fs.viewfs.mounttable.all.link./user=hdfs://ns/homes", "yarn.http.policy=HTTPS_ONLY", host+".rm7=b",
		"dfs.ha.namenodes.ns=n1,n2", "dfs.namenode.rpc-address.ns.n1=c:9000", "dfs.namenode.rpc-address.ns.n2=d",
		"yarn.application.classpath=\n  $HADOOP_HOME/a/*,\n  ${HADOOP_HOME}/b\n"))
	for want, got := range map[string]string{
		"[a:8032 b:1] <nil>":                  fmt.Sprintln(conf.ResourceManagers()),
		"[a:8090 b:8090] <nil>":               fmt.Sprintln(conf.ResourceManagerWebAddresses()),
		"[c:9000 d:8020] <nil>":               fmt.Sprintln(conf.NameNodes("ns")),
		"hdfs://ns/homes/ann/a b <nil>":       fmt.Sprintln(conf.Locate("a b")),
		"hdfs://x:1/y <nil>":                  fmt.Sprintln(conf.Locate("hdfs://x:1/y/")),
		"[$HADOOP_HOME/a/* ${HADOOP_HOME}/b]": fmt.Sprintln(conf.List("yarn.application.classpath")),
	} {
		if strings.TrimSpace(got) != want {
			t.Errorf("wanted %s, got %s", want, got)
		}
	}
	for _, url := range []string{"/unmounted", "s3://bucket/x"} {
		if _, err := conf.Locate(url); err == nil {
			t.Errorf("%s was located", url)
		}
	}
}

func TestANamedDirectoryIsNeverPassedOver(t *testing.T) {
	t.Setenv("YARN_CONF_DIR", "/missing/yarn")
	t.Setenv("HADOOP_CONF_DIR", t.TempDir())
	dir, _ := FindDir("")
	if _, err := Load(dir); dir != "/missing/yarn" || err == nil || errors.Is(err, ErrNone) {
		t.Errorf("got %s, %v", dir, err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(site("a=${b}", "b=${a}x", `<property name="c" final="true"/>`))
	f.Fuzz(func(t *testing.T, content string) {
		if strings.Contains(content, "include") { // it would read this machine's files
			return
		}
		conf := &Conf{properties: map[string]property{}}
		_ = (&parser{conf: conf}).parse("f", []byte(content))
		for key, value := range conf.All() {
			if len(value) > maxValueSize+2*len(content) {
				t.Errorf("%s grew to %d bytes", key, len(value))
			}
		}
	})
}
