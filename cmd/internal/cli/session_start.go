package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"flinkctl/internal/flinkconf"
	"flinkctl/internal/hadoopconf"
	"flinkctl/internal/secret"
	"flinkctl/internal/text"
	"flinkctl/session"
	"flinkctl/tui"
)

// clusterFlags shape a cluster. yarn-session.sh spells them -nm, and bin/flink -ynm.
var clusterFlags = []struct{ key, long, short, stockLong, placeholder, usage string }{
	{flinkconf.Name, "name", "nm", "name", "NAME", "the cluster's name"},
	{flinkconf.JobManagerMemory, "jobmanager-memory", "jm", "jobManagerMemory", "SIZE", "memory of the JobManager; a bare number is in MB"},
	{flinkconf.TaskManagerMemory, "taskmanager-memory", "tm", "taskManagerMemory", "SIZE", "memory of each TaskManager; a bare number is in MB"},
	{flinkconf.Slots, "slots", "s", "slots", "N", "slots of each TaskManager"},
	{flinkconf.Queue, "queue", "qu", "queue", "QUEUE", "YARN queue"},
	{flinkconf.ShipFiles, "ship", "t", "ship", "PATH...", "a file or directory that every container gets"},
	{flinkconf.ClusterID, "cluster-id", "z", "zookeeperNamespace", "ID", "fixed high-availability id, under which a new cluster recovers an old one's jobs"},
	{"yarn.application.type", "application-type", "at", "applicationType", "TYPE", "YARN application type"},
	{"yarn.application.node-label", "node-label", "nl", "nodeLabel", "LABEL", "YARN node label"},
	{flinkconf.DistJar, "dist-jar", "j", "jar", "JAR", "another flink-dist jar than the installation's"},
}

const (
	containersRetired = "TaskManagers come as jobs need them. To keep some ready, use --warm SLOTS."
	noEffect          = "it has no effect in this version of Flink."
)

// dropMissingDistJar keeps scripts working whose -j, which stock ignores, names a jar that is long gone.
func (a *app) dropMissingDistJar(settings flinkconf.Config) {
	if jar, ok := settings[flinkconf.DistJar]; ok && jar.Origin != "-D" && !strings.Contains(jar.Value, "://") {
		if _, err := os.Stat(jar.Value); err != nil {
			a.progress().Notice("Ignoring %s: %s does not exist, so the installation's jar is used.", jar.Origin, jar.Value)
			settings.Delete(flinkconf.DistJar)
		}
	}
}

type startOptions struct {
	session.Request
	detached, dryRun, query bool
	attach                  string
}

func (a *app) sessionStart() *cobra.Command {
	o := startOptions{Flags: flinkconf.Config{}, Dynamic: flinkconf.Config{}}
	c := &cobra.Command{
		Use: "start", Short: "Start a session on YARN, or on this machine", Args: arity(0, 0),
		Long: "Start a session on YARN or, with --local or with no Hadoop configured, on this machine.\n" +
			"With -d it returns once the session accepts jobs. Otherwise it opens the terminal UI on it.",
		Example: "  flinkctl session start -d -nm orders -qu root.rt -tm 4g -s 2 -D execution.checkpointing.interval=1min",
		RunE:    a.action(func(ctx context.Context, _ []string) error { return a.startSession(ctx, o) }),
	}
	f := flags{c.Flags()}
	addClusterFlags(f, o.Flags, func(string) bool { return true })
	f.pairs(o.Dynamic, "--set -D", "any Flink setting; the session's jobs inherit it")
	f.toggle(&o.detached, "--detached -d -yd --yarndetached", "return once the session accepts jobs, and leave it running")
	f.toggle(&o.Local, "--local", "run the daemons on this machine")
	f.toggle(&o.NoUse, "--no-use", "do not make it the default session")
	f.toggle(&o.dryRun, "--dry-run", "check and print the plan, and change nothing")
	f.toggle(&o.query, "--query -q", "show YARN's nodes and queues instead")
	f.text(&o.attach, "--application-id -id --applicationId", "ID", "attach to this session instead")
	f.custom("--warm", "SLOTS", "keep this many slots ready, so that jobs start at once", func(value string) (err error) {
		if o.Warm, err = strconv.Atoi(value); err != nil || o.Warm < 0 {
			return errors.New("write a number of slots")
		}
		return nil
	})
	a.ignored(f, "--container -n", true, containersRetired)
	a.ignored(f, "--streaming -st", false, noEffect)
	a.ignored(f, "--shutdownOnAttachedExit -sae", false, noEffect)
	a.ignored(f, "--jobmanager -m", true, "YARN chooses the JobManager's address.")
	return c
}

func (a *app) startSession(ctx context.Context, o startOptions) error {
	if a.stock && !o.Local && !a.sessions.HasHadoop() {
		return hadoopconf.ErrNone
	}
	if o.query {
		return a.queryYARN(ctx)
	}
	if o.attach != "" {
		return a.attach(ctx, o.attach, o.detached)
	}
	o.Insist = a.yes
	a.dropMissingDistJar(o.Flags)
	plan, err := a.sessions.Plan(ctx, o.Request)
	if err != nil {
		return err
	}
	if o.dryRun {
		a.printPlan(plan)
		return nil
	}
	if !o.detached && !a.stock {
		return a.openTUI(tui.Options{Start: plan, Limit: a.limited}, "Add -d to start the session without it.")
	}
	saveMemory()
	s, err := a.sessions.Start(ctx, plan, a.progress())
	if err != nil {
		return err
	}
	if a.stock {
		a.stockDeployed(s)
		a.result(s, "JobManager Web Interface: %s", s.URL)
		return a.holdAsStock(s, o.detached, true)
	}
	a.result(s, "Session %s is running at %s", s, s.URL)
	return nil
}

func (a *app) printPlan(plan *session.Plan) {
	if a.json {
		a.printJSON(struct {
			session.Session
			*session.Plan
			Command  string            `json:"command,omitempty"`
			Settings map[string]string `json:"settings"`
		}{plan.Session, plan, secret.Text(plan.Command), plan.Settings.Masked()})
		return
	}
	where := "on this machine"
	if plan.Session.Kind == session.YARN {
		where = strings.TrimSuffix("on YARN, in the queue "+plan.Session.Queue, ", in the queue ")
	}
	a.say("Would start %s %s, with Flink %s from %s", plan.Session.Name, where, plan.Flink.Version, plan.Flink.Home)
	a.say("JobManager   %s, of which %s heap", text.Bytes(plan.JobManager.Process), text.Bytes(plan.JobManager.Heap))
	a.say("TaskManager  %s, of which %s heap and %s managed, with %s", text.Bytes(plan.TaskManager.Process),
		text.Bytes(plan.TaskManager.Heap), text.Bytes(plan.TaskManager.Managed), text.Count(plan.Slots, "slot"))
	if plan.Staging != "" {
		a.say("Staging      %s", plan.Staging)
		a.say("Command      %s", plan.Command)
		a.say("Files")
	}
	for _, file := range plan.Files {
		a.say("  %s (%s%s)", file.Key, text.Bytes(file.Size), text.When(file.Cached(), ", cached"))
	}
	a.say("Settings")
	for _, key := range plan.Settings.Keys() {
		a.say("  %s: %s (%s)", key, secret.Value(key, plan.Settings[key].Value), plan.Settings[key].Origin)
	}
	for _, notice := range plan.Notices {
		a.progress().Notice("%s", notice)
	}
}

func (a *app) queryYARN(ctx context.Context) error {
	client, err := a.sessions.YARN()
	if err != nil {
		return err
	}
	nodes, err := client.Nodes(ctx)
	if err != nil {
		return err
	}
	queues, err := client.Queues(ctx)
	if err != nil {
		return err
	}
	if a.json {
		a.printJSON(map[string]any{"nodes": nodes, "queues": queues})
		return nil
	}
	a.say("NodeManagers in the ClusterClient %d", len(nodes))
	var rows [][]string
	var memory, cores int64
	for _, node := range nodes {
		memory, cores = memory+node.Capacity.MemoryMB, cores+int64(node.Capacity.VCores)
		rows = append(rows, []string{node.ID, fmt.Sprint(node.Capacity.MemoryMB, " MB"), fmt.Sprint(node.Capacity.VCores), fmt.Sprint(node.Containers), node.Health})
	}
	a.table(nil, "NODE|MEMORY|VCORES|CONTAINERS|HEALTH", rows, "No NodeManager is running.")
	a.say("Summary: totalMemory %d totalCores %d", memory, cores)
	for _, queue := range queues {
		a.say("Queue: %s, Current Capacity: %.2f Max Capacity: %.2f", queue.Path, queue.Use, queue.MaxShare)
	}
	return nil
}
