package hadoopconf

import (
	"cmp"
	"context"
	"iter"
	"net"
	"os"
	"os/user"
	"regexp"
	"strconv"
	"strings"
)

// AccountName is the operating system's name for the user, which Java calls user.name.
func AccountName() string {
	if account, err := user.Current(); err == nil {
		return account.Username
	}
	return cmp.Or(os.Getenv("USER"), os.Getenv("LOGNAME"))
}

// Caller is the name that flinkctl presents to a master. As in Hadoop, Kerberos overrules HADOOP_USER_NAME.
func (c *Conf) Caller() string {
	if c.Login == nil {
		return cmp.Or(os.Getenv("HADOOP_USER_NAME"), AccountName())
	}
	identity, _ := c.Login.Identity() // without one, every call fails and says why
	return cmp.Or(identity.Principal, AccountName())
}

// User is the name under which Hadoop keeps the caller's files and applications.
func (c *Conf) User() string {
	caller := c.Caller()
	if short, ok := c.shortNames.Load(caller); ok {
		return short.(string)
	}
	short := shortName(caller, c.Get("hadoop.security.auth_to_local"))
	c.shortNames.Store(caller, short)
	return short
}

var (
	// RULE:[components:format](filter)s/from/to/g/L, or DEFAULT.
	nameRule  = regexp.MustCompile(`RULE:\[(\d+):([^\]]*)\](?:\(([^)]*)\))?(?:s/([^/]*)/([^/]*)/(g)?)?/?(L)?|DEFAULT`)
	parameter = regexp.MustCompile(`\$(\d+)`)
)

// shortName applies the site's rules to a principal. Where none matches, it is the first component.
func shortName(principal, rules string) string {
	name, realm, isPrincipal := strings.Cut(principal, "@")
	parts := append([]string{realm}, strings.Split(name, "/")...)
	if !isPrincipal {
		return principal
	}
	for _, rule := range nameRule.FindAllStringSubmatch(rules, -1) {
		if rule[1] != strconv.Itoa(len(parts)-1) {
			continue
		}
		short := parameter.ReplaceAllStringFunc(rule[2], func(number string) string {
			if i, err := strconv.Atoi(number[1:]); err == nil && i < len(parts) {
				return parts[i]
			}
			return number
		})
		filter, filterErr := regexp.Compile("^(?:" + cmp.Or(rule[3], ".*") + ")$")
		from, fromErr := regexp.Compile(rule[4])
		if filterErr != nil || fromErr != nil || !filter.MatchString(short) {
			continue
		}
		to := parameter.ReplaceAllString(rule[5], "$${$1}")
		if at := from.FindStringSubmatchIndex(short); at != nil && rule[6] == "" {
			short = short[:at[0]] + string(from.ExpandString(nil, to, short, at)) + short[at[1]:]
		} else {
			short = from.ReplaceAllString(short, to)
		}
		if rule[7] == "L" {
			return strings.ToLower(short)
		}
		return short
	}
	return parts[1]
}

// HostNames returns what _HOST can stand for in the principal of the daemon at an address: the name
// as written, the one that it is an alias of, and those of its IP addresses. It asks DNS only as
// far as the caller reads.
func HostNames(ctx context.Context, address string) iter.Seq[string] {
	return func(yield func(string) bool) {
		host, _, _ := net.SplitHostPort(withPort(address, "0"))
		offer := func(name string) bool { return name == "" || yield(strings.ToLower(strings.TrimSuffix(name, "."))) }
		if net.ParseIP(host) == nil {
			if !offer(host) {
				return
			}
			if canonical, _ := net.DefaultResolver.LookupCNAME(ctx, host); !offer(canonical) {
				return
			}
		}
		addresses, _ := net.DefaultResolver.LookupHost(ctx, host)
		for _, ip := range addresses {
			names, _ := net.DefaultResolver.LookupAddr(ctx, ip)
			for _, name := range names {
				if !offer(name) {
					return
				}
			}
		}
		offer(host)
	}
}
