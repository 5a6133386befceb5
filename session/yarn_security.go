package session

import (
	"cmp"
	"context"
	"path"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"flinkctl/daemon"
	"flinkctl/internal/advice"
	"flinkctl/internal/dfs"
	"flinkctl/internal/flinkconf"
	"flinkctl/internal/hadoopconf"
	"flinkctl/internal/text"
	"flinkctl/internal/yarn"
)

const (
	realmFileKey   = "krb5.conf"
	shipsKeytab    = "yarn.security.kerberos.ship-local-keytab"
	otherServices  = "security.kerberos.access.hadoopFileSystems"
	renewerSetting = "security.kerberos.token.provider.hadoopfs.renewer"
)

// keytabPlace is where the daemons find the keytab: among their files, or on their node.
func keytabPlace(c flinkconf.Config) string {
	return cmp.Or(c.Get("yarn.security.kerberos.localized-keytab-path"), "krb5.keytab")
}

func (g *gatherer) credentials(ctx context.Context) {
	c := g.plan.Settings.Reader()
	if file := c.Get(flinkconf.RealmFile); file != "" {
		g.ship(ctx, offClasspath, file, realmFileKey)
	}
	if c.Has(flinkconf.Keytab) && c.Bool(shipsKeytab, true) {
		if path.IsAbs(keytabPlace(c.Config)) {
			g.fail(advice.Errorf("a shipped keytab cannot be put at %s", keytabPlace(c.Config)).Next("If the nodes have it there already, set %s to false.", shipsKeytab))
		}
		g.ship(ctx, offClasspath, c.Get(flinkconf.Keytab), keytabPlace(c.Config))
	}
	if c.Has(flinkconf.Keytab) != c.Has(flinkconf.Principal) {
		g.fail(advice.Errorf("Flink needs both %s and %s, or neither", flinkconf.Keytab, flinkconf.Principal).Next("Set the other too, or remove the one."))
	}
	g.fail(c.Err)
}

// announceCredentials tells the JobManager which of its files those are. It passes them on to its
// TaskManagers by itself, so they are left out of the resources that are returned.
func announceCredentials(env map[string]string, c flinkconf.Config, resources []yarn.Resource) []yarn.Resource {
	variables := map[string]string{}
	if c.Has(flinkconf.RealmFile) {
		variables[realmFileKey] = "_KRB5_PATH"
	}
	if c.Has(flinkconf.Keytab) {
		variables[keytabPlace(c)] = "_REMOTE_KEYTAB_PATH"
		env["_LOCAL_KEYTAB_PATH"], env["_KEYTAB_PRINCIPAL"] = daemon.ContainerValue(keytabPlace(c)), daemon.ContainerValue(c.Get(flinkconf.Principal))
	}
	return slices.DeleteFunc(slices.Clone(resources), func(r yarn.Resource) bool {
		if variables[r.Key] != "" {
			env[variables[r.Key]] = r.Path.String()
		}
		return variables[r.Key] != ""
	})
}

// renewers maps each name service that the application needs to who keeps its token alive. Stock
// names nobody by default, so that a cluster without a keytab breaks after a day. YARN can renew
// those of its own cluster until their end, which is usually a week away.
func (b *yarnBackend) renewers(ctx context.Context, plan *Plan) (map[string]string, error) {
	conf, c := b.files.Conf, plan.Settings
	renewers := map[string]string{}
	for _, url := range c.List(otherServices) {
		if _, err := conf.Locate(url); err != nil && !c.Has(flinkconf.Keytab) {
			return nil, advice.Errorf("flinkctl gets tokens only from HDFS, and %s names %s", otherServices, url).Next("With a keytab, the JobManager gets its own.")
		}
		for _, service := range conf.Mounts(url) {
			renewers[service] = c.Get(renewerSetting)
		}
	}
	own := []string{conf.Get("fs.defaultFS"), plan.Staging}
	if conf.Is("yarn.log-aggregation-enable", "true") {
		own = append(own, cmp.Or(conf.Get("yarn.nodemanager.remote-app-log-dir"), "/tmp/logs"))
	}
	for _, file := range plan.Files {
		if scheme, _, _ := hadoopconf.SplitURL(file.Source); scheme != "" {
			own = append(own, file.Source)
		}
	}
	yarnItself := b.client.Renewer(ctx)
	for _, url := range own {
		for _, service := range conf.Mounts(url) {
			renewers[service] = cmp.Or(c.Get(renewerSetting), yarnItself)
		}
	}
	return renewers, nil
}

// tokens returns the credentials for the application's containers and, unless the JobManager can
// get new ones, when they end. Flink's setting that turns tokens off is for the daemons: with none
// at all, no node could fetch the application's files.
func (b *yarnBackend) tokens(ctx context.Context, plan *Plan) (credentials []byte, end time.Time, err error) {
	if b.files.Conf.Login == nil {
		return nil, end, nil
	}
	renewers, err := b.renewers(ctx, plan)
	if err != nil {
		return nil, end, err
	}
	tokens := make([]dfs.Token, 0, len(renewers))
	group, ctx := errgroup.WithContext(ctx)
	for service, renewer := range renewers {
		tokens = append(tokens, dfs.Token{})
		token := &tokens[len(tokens)-1]
		group.Go(func() (err error) { *token, err = b.files.Token(ctx, service, renewer); return err })
	}
	if err := group.Wait(); err != nil {
		return nil, end, err
	}
	if !plan.Settings.Has(flinkconf.Keytab) {
		end = slices.MinFunc(tokens, func(a, b dfs.Token) int { return a.End().Compare(b.End()) }).End()
	}
	return dfs.Credentials(tokens), end, nil
}

// tokenNotice is how long before their end a session's tokens are worth a warning.
const tokenNotice = 48 * time.Hour

// TokenWarning is empty unless the session's tokens have ended, or are about to.
func (s Session) TokenWarning() string {
	if s.TokensEnd.IsZero() || !s.Live() || time.Until(s.TokensEnd) > tokenNotice {
		return ""
	}
	return s.String() + " " + outlivesTokens(s.TokensEnd)
}

func outlivesTokens(end time.Time) string {
	when := "end in " + text.Age(time.Until(end)+time.Minute)
	if time.Now().After(end) {
		when = "ended " + text.Age(time.Since(end)) + " ago"
	}
	return "has no keytab, and its HDFS tokens " + when + ". From then on its checkpoints and new TaskManagers fail. " +
		"For a longer life, start it with " + flinkconf.Keytab + " and " + flinkconf.Principal + "."
}
