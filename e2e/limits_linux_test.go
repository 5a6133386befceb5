package e2e

import (
	"os"
	"strings"
	"testing"
)

func TestInputPastALimitIsRefusedInLittleMemory(t *testing.T) {
	u := localUser(t)
	u.prefix = words("prlimit", "--data=268435456")
	site := u.write("hadoop/yarn-site.xml", "")
	u = u.with("HADOOP_CONF_DIR=" + u.path("hadoop"))
	const sound = "<configuration><property><name>yarn.resourcemanager.address</name><value>127.0.0.1:1</value></property></configuration>"

	aliases := "a: &a [x, x, x, x, x, x, x, x]\n"
	for level := 'b'; level <= 'p'; level++ {
		aliases += strings.NewReplacer("NEW", string(level), "OLD", string(level-1)).Replace("NEW: &NEW {k: *OLD, l: *OLD, m: *OLD, n: *OLD}\n")
	}
	const endless = ""
	for _, c := range []struct{ path, content, cause string }{
		{site, endless, "limit"},
		{site, "<configuration>" + strings.Repeat("<configuration>", 200_000), "nest"},
		{site, `<configuration xmlns:xi="http://www.w3.org/2001/XInclude">` + strings.Repeat(`<xi:include href="yarn-site.xml"/>`, 9) + "</configuration>", "includes"},
		{u.path("conf/config.yaml"), endless, "limit"},
		{u.path("conf/config.yaml"), aliases, "limit"},
		{u.path("conf/config.yaml"), "a: " + strings.Repeat("{a: ", 200_000), "depth"},
		{u.propertiesFile(), endless, "limit"},
		{u.write(".config/flinkctl/contexts.yaml", ""), endless, "limit"},
	} {
		u.write("hadoop/yarn-site.xml", sound)
		before := u.read(c.path)
		u.must(os.WriteFile(c.path, []byte(c.content), 0o600))
		if c.content == endless {
			u.must(os.Truncate(c.path, 64<<30))
		}
		args := words("run", "-d", u.jar("probe"))
		if strings.Contains(c.path, "contexts") {
			args = words("context", "list")
		}
		u.refused(args, c.path, c.cause)
		u.must(os.WriteFile(c.path, []byte(before), 0o600))
	}
}
