package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"flinkctl/internal/advice"
	"flinkctl/internal/text"
	"flinkctl/plugins"
	"flinkctl/plugins/sdk"
	"flinkctl/submit"
)

func (a *app) pluginCommands() *cobra.Command {
	return group("plugin", "See the plugins, and run their actions", a.pluginList(), a.pluginRun())
}

func (a *app) pluginList() *cobra.Command {
	return &cobra.Command{
		Use: "list", Aliases: []string{"ls"}, Short: "Show each plugin's state, after starting those that are in use", Args: arity(0, 0),
		RunE: a.action(func(ctx context.Context, _ []string) error {
			all := a.sessions.Plugins.List(ctx)
			var rows [][]string
			for i, p := range all {
				all[i].Problem = text.Line(p.Problem)
				rows = append(rows, []string{p.Name, string(p.Origin), string(p.State), abilities(p.Manifest), cmp.Or(p.Problem, p.Summary)})
			}
			if ctx.Err() == nil {
				a.table(all, "NAME|FROM|STATE|DOES|NOTE", rows, "No plugins. Yours go into "+plugins.UserDir()+".")
			}
			return context.Cause(ctx)
		}),
	}
}

func abilities(m plugins.Manifest) string {
	var all []string
	for _, scheme := range m.Schemes {
		all = append(all, scheme+":")
	}
	all = append(all, text.When(m.Reviews, "reviews"), text.When(len(m.Events) > 0, "events"))
	for _, action := range m.Actions {
		all = append(all, "action "+action.Name)
	}
	all = append(all, text.When(m.Secrets, "sees secrets"))
	return strings.Join(slices.DeleteFunc(all, func(s string) bool { return s == "" }), ", ")
}

func (a *app) pluginActions() []plugins.Action {
	return append(a.sessions.Plugins.Actions(plugins.OnJob), a.sessions.Plugins.Actions(plugins.OnSession)...)
}

func (a *app) pluginRun() *cobra.Command {
	c := &cobra.Command{Use: "run PLUGIN ACTION JOB|SESSION", Short: "Run a plugin's action on a job or a session", Args: arity(3, 3)}
	target := a.addTargetFlags(flags{c.Flags()}, false)
	c.RunE = a.action(func(ctx context.Context, args []string) error {
		actions := a.pluginActions()
		i := slices.IndexFunc(actions, func(action plugins.Action) bool { return action.Plugin == args[0] && action.Name == args[1] })
		if i < 0 {
			return advice.Errorf("no plugin %q that is ready has an action %q", args[0], args[1]).Next("\"flinkctl plugin list\" shows what there is.")
		}
		job, err := a.actee(ctx, actions[i].On, target, args[2])
		if err != nil {
			return err
		}
		message, err := a.jobs.Act(ctx, actions[i], job.Session, job)
		if err == nil {
			a.result(map[string]string{"message": message}, "%s", cmp.Or(message, "Done."))
		}
		return err
	})
	return c
}

// actee finds the job of an action or, as a Job with no id, its session.
func (a *app) actee(ctx context.Context, on plugins.Subject, target *targetFlags, ref string) (job submit.Job, err error) {
	switch {
	case on == plugins.OnJob:
		jobs, err := a.findJobs(ctx, target, ref)
		return append(jobs, job)[0], err
	case strings.Contains(ref, ":"):
		job.Session, err = a.sessions.At(ctx, ref)
	default:
		job.Session, err = a.sessions.Find(ctx, ref)
	}
	return job, err
}

// watchInterval is about how long Flink caches its answers.
const watchInterval = 2 * time.Second

func (a *app) watch() *cobra.Command {
	var allUsers bool
	c := &cobra.Command{
		Use: "watch", Short: "Print events as they happen, and pass them to plugins", Args: arity(0, 0),
		Long: "Print what happens to your sessions and jobs from now on, whoever causes it, and pass it to plugins.\n" +
			"With --json each event is one object on a line of its own. It runs until it is interrupted, --timeout\n" +
			"has passed, or the one session that it watches has ended.",
	}
	f, interval := flags{c.Flags()}, watchInterval
	target := a.addTargetFlags(f, false)
	f.toggle(&allUsers, "--all-users", "add other users' sessions")
	f.custom("--interval", "DURATION", "look this often, in place of every "+watchInterval.String(), func(value string) (err error) {
		if interval, err = time.ParseDuration(value); err != nil || interval < 100*time.Millisecond {
			return errors.New("write a duration of at least 100ms, such as 10s")
		}
		return nil
	})
	c.RunE = a.action(func(ctx context.Context, _ []string) error {
		scope, err := a.scope(target)
		if err != nil {
			return err
		}
		scope.AllUsers = allUsers
		go func() {
			for trouble := range a.sessions.Plugins.Troubles() {
				a.progress().Notice("%v", trouble)
			}
		}()
		err = a.jobs.Watch(ctx, scope, interval, a.printEvent, a.progress())
		if errors.Is(err, syscall.EPIPE) {
			return nil
		}
		return cmp.Or(err, context.Cause(a.interruptible))
	})
	return c
}

func (a *app) printEvent(event *sdk.Event) (err error) {
	if a.json {
		a.printedJSON = true
		_, err = fmt.Fprintf(a.out, "%s\n", event.JSON())
	} else {
		_, err = fmt.Fprintf(a.out, "%s  %-15s  %s\n", event.GetTime().AsTime().Local().Format(time.RFC3339), event.GetKind(), event.GetSummary())
	}
	return err
}

// closePlugins comes last. A plugin that misses an event does not change the exit code.
func (a *app) closePlugins() {
	for _, trouble := range a.sessions.Plugins.Close() {
		a.progress().Notice("flinkctl: %v", trouble)
	}
}
