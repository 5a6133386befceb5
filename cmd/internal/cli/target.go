package cli

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"strings"

	"flinkctl/internal/advice"
	"flinkctl/internal/flinkconf"
	"flinkctl/internal/text"
	"flinkctl/session"
	"flinkctl/submit"
)

// targetFlags are the ways in which every verb of bin/flink is pointed at a cluster.
type targetFlags struct {
	session, applicationID, address, mode string
	dynamic                               flinkconf.Config // -D and -yD
	cluster                               flinkconf.Config // -ynm and the like
}

func (a *app) addTargetFlags(f flags, launches bool) *targetFlags {
	t := &targetFlags{dynamic: flinkconf.Config{}, cluster: flinkconf.Config{}}
	shown := func(usage string) string { return text.When(launches, usage) }
	f.text(&t.session, "--session", "SESSION", "the session, by name or id")
	f.text(&t.applicationID, "--application-id -yid --yarnapplicationId", "ID", "the YARN application")
	f.text(&t.address, "--jobmanager -m", "HOST:PORT", "any Flink cluster, by its web address")
	f.text(&t.mode, "--target -t -e --executor", "MODE", shown("yarn-application or yarn-per-job, for a cluster of the job's own"))
	f.pairs(t.dynamic, "--set -D -yD", shown("any Flink setting"))
	for _, flag := range clusterFlags {
		spellings := fmt.Sprintf("--%s -y%s --yarn%s", flag.long, flag.short, flag.stockLong)
		if flag.key == flinkconf.ClusterID {
			spellings += " -z --zookeeperNamespace"
		}
		f.setting(t.cluster, flag.key, spellings, flag.placeholder, shown("with -t: "+flag.usage))
	}
	a.ignored(f, "--yarncontainer -yn", true, "TaskManagers come as the job needs them, so -p decides their number.")
	a.ignored(f, "--yarnstreaming -yst", false, noEffect)
	a.ignored(f, "--yarnquery -yq", false, "\"flinkctl session start -q\" shows YARN's resources.")
	return t
}

const perJobAddress = "yarn-cluster"

// named returns the cluster that the command line names, which may be none.
func (t *targetFlags) named() (session.Target, error) {
	var all []session.Target
	for _, target := range []session.Target{
		{Ref: t.session, Origin: "--session"},
		{Ref: t.applicationID, Origin: "-yid"},
		{Ref: t.dynamic.Get(flinkconf.ApplicationID), Origin: "-D " + flinkconf.ApplicationID},
		{Address: strings.TrimPrefix(t.address, perJobAddress), Origin: "-m"},
	} {
		if !target.IsZero() && (len(all) == 0 || target.Ref == "" || target.Ref != all[0].Ref) {
			all = append(all, target)
		}
	}
	if id, ok := t.dynamic[flinkconf.ApplicationID]; ok && id.Value == "" {
		return session.Target{}, usagef("%s is empty", flinkconf.ApplicationID)
	}
	switch {
	case len(all) > 1:
		return session.Target{}, usagef("%s and %s both name a cluster", all[0].Origin, all[1].Origin)
	case len(all) == 1:
		return all[0], nil
	case t.dynamic.Has("rest.address") || t.dynamic.Has("rest.port"):
		return configuredAddress(t.dynamic), nil
	}
	return session.Target{}, nil
}

func configuredAddress(c flinkconf.Config) session.Target {
	host := cmp.Or(c.Get("rest.address"), c.Get("jobmanager.rpc.address"), "localhost")
	return session.Target{Address: net.JoinHostPort(host, cmp.Or(c.Get("rest.port"), "8081")), Origin: "rest.address"}
}

// resolve returns how a job would be deployed and, for an existing cluster, which one. Natively the
// target may be zero, and the command then has a default of its own.
func (a *app) resolve(t *targetFlags) (mode submit.Mode, target session.Target, err error) {
	if target, err = t.named(); err != nil {
		return mode, target, err
	}
	file, err := a.sessions.Config()
	if err != nil {
		return mode, target, err
	}
	name := cmp.Or(t.dynamic.Get(flinkconf.Target), t.mode)
	if a.stock && target.IsZero() {
		name = cmp.Or(name, file.Get(flinkconf.Target))
	}
	if t.address == perJobAddress && target.IsZero() && name != string(submit.Application) {
		name = string(submit.PerJob)
	}
	if name != "remote" && name != "yarn-session" {
		mode = submit.Mode(name)
	}
	if a.stock && target.IsZero() || name == "remote" && target.IsZero() {
		target, err = a.stockTarget(flinkconf.Merge(file, t.dynamic), name)
	}
	return mode, target, err
}

// stockTarget is the one cluster that bin/flink would address.
func (a *app) stockTarget(settings flinkconf.Config, mode string) (session.Target, error) {
	if id, ok := settings.Lookup(flinkconf.ApplicationID); ok && mode != "remote" {
		return session.Target{Ref: id.Value, Origin: id.Origin}, nil
	}
	if mode != "" && mode != "remote" {
		return session.Target{}, nil
	}
	if mode == "" {
		if target, err := a.sessions.FromProperties(); err != nil || !target.IsZero() {
			return target, err
		}
	}
	if settings.HighlyAvailable() {
		return session.Target{}, advice.Errorf("nothing names a cluster, and flinkctl does not look one up in ZooKeeper").Next("Name it with -yid ID or -m HOST:PORT.")
	}
	return configuredAddress(settings), nil
}

// scope returns where a command looks for jobs.
func (a *app) scope(t *targetFlags) (submit.Scope, error) {
	mode, target, err := a.resolve(t)
	if err != nil {
		return submit.Scope{}, err
	}
	if mode != submit.InSession && mode != submit.Application && mode != submit.PerJob {
		return submit.Scope{}, advice.Errorf("flinkctl does not manage clusters of the target %q", mode).Next("Give the JobManager's address with -m HOST:PORT.")
	}
	if a.stock && target.IsZero() {
		return submit.Scope{}, errNoCluster
	}
	a.reportUnused(t.cluster)
	return submit.Scope{Target: target}, nil
}

var errNoCluster = advice.Errorf("this target needs the id of a cluster").Next("Add -Dyarn.application.id=ID.")

// reportUnused names the flags that shape a new cluster, when there is none.
func (a *app) reportUnused(cluster flinkconf.Config) {
	for _, flag := range clusterFlags {
		if setting, ok := cluster[flag.key]; ok {
			a.progress().Notice("Ignoring %s: it shapes a new cluster, and this command starts none.", setting.Origin)
		}
	}
}

// listing lists the jobs that a command may act on.
func (a *app) listing(ctx context.Context, t *targetFlags, allUsers bool) (submit.Listing, error) {
	scope, err := a.scope(t)
	if err != nil {
		return submit.Listing{}, err
	}
	scope.AllUsers = allUsers
	listing, err := a.jobs.List(ctx, scope)
	if err == nil && a.stock {
		a.stockFound(listing.Sessions[0])
	}
	return listing, err
}

// findJobs resolves every reference before the caller changes anything.
func (a *app) findJobs(ctx context.Context, t *targetFlags, refs ...string) ([]submit.Job, error) {
	for _, ref := range refs {
		// A stock script may pass along any word that it cut out of a listing.
		if a.stock && (len(ref) != 32 || strings.Trim(ref, "0123456789abcdefABCDEF") != "") {
			return nil, usagef("%q is not a job id", ref)
		}
	}
	listing, err := a.listing(ctx, t, false)
	if err != nil {
		return nil, err
	}
	jobs := make([]submit.Job, len(refs))
	for i, ref := range refs {
		if jobs[i], err = listing.Find(ref); err != nil {
			return nil, err
		}
	}
	return jobs, nil
}
