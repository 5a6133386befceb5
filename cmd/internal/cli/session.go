package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"flinkctl/internal/text"
	"flinkctl/session"
	"flinkctl/submit"
	"flinkctl/tui"
)

func (a *app) sessionList() *cobra.Command {
	var filter session.Filter
	c := &cobra.Command{Use: "list", Aliases: []string{"ls"}, Short: "List your live sessions; * marks the default", Args: arity(0, 0)}
	c.RunE = a.action(func(ctx context.Context, _ []string) error {
		sessions, err := a.sessions.List(ctx, filter)
		if err != nil && len(sessions) == 0 {
			return err
		}
		type listed struct {
			session.Session
			Default bool `json:"default"`
		}
		chosen, _ := a.sessions.Default()
		var items []listed
		var rows [][]string
		for _, s := range sessions {
			item := listed{s, s.ID == chosen.Ref || s.Name == chosen.Ref && s.Live()}
			where := s.URL
			if s.Live() && where == "" {
				where = s.Reason
			}
			items = append(items, item)
			rows = append(rows, []string{s.ID, s.Name + text.When(item.Default, " *"), s.State, s.User, s.Queue, text.Lasted(s.Started, s.Ended), where})
		}
		a.table(items, "ID|NAME|STATE|USER|QUEUE|UP|URL", rows, "No sessions. \"flinkctl session start\" starts one.")
		for _, s := range sessions {
			if warning := s.TokenWarning(); warning != "" {
				a.progress().Notice("%s", warning)
			}
		}
		return partial(err)
	})
	f := flags{c.Flags()}
	f.toggle(&filter.Ended, "--all -a", "add those that have ended")
	f.toggle(&filter.AllUsers, "--all-users", "add other users'")
	return c
}

// partial marks an error after which the output is true, but not whole.
func partial(err error) error {
	if err == nil {
		return nil
	}
	return failure{fmt.Errorf("the list is incomplete: %w", err), exitPartial}
}

func (a *app) sessionUse() *cobra.Command {
	return &cobra.Command{
		Use: "use SESSION", Short: "Make a session the default, for flinkctl and for stock Flink", Args: arity(1, 1),
		RunE: a.action(func(ctx context.Context, args []string) error {
			s, err := a.sessions.FindLive(ctx, args[0])
			if err == nil {
				err = a.sessions.Use(ctx, s, a.progress())
			}
			if err == nil {
				a.result(s, "Jobs now go to %s.", s)
			}
			return err
		}),
	}
}

func (a *app) sessionAttach() *cobra.Command {
	return &cobra.Command{
		Use: "attach SESSION", Short: "Open the terminal UI on a session, which stays when you leave", Args: arity(1, 1),
		RunE: a.action(func(ctx context.Context, args []string) error { return a.attach(ctx, args[0], false) }),
	}
}

func (a *app) attach(ctx context.Context, ref string, detached bool) error {
	s, err := a.sessions.FindLive(ctx, ref)
	switch {
	case err != nil:
		return err
	case a.stock:
		a.stockFound(s)
		return a.holdAsStock(s, detached, false)
	case detached || a.json:
		a.result(s, "Session %s is %s at %s", s, s.State, s.URL)
		return nil
	}
	return a.openTUI(tui.Options{Open: s}, "\"flinkctl list --session SESSION\" and \"flinkctl session stop SESSION\" work without one.")
}

func (a *app) sessionStop() *cobra.Command {
	var savepoint optionalDir
	c := &cobra.Command{
		Use: "stop SESSION", Short: "Stop a session, and remove what it leaves behind", Args: arity(1, 1),
		Long: "Stop a session, and remove its staging directory and a properties file that names it.\n" +
			"One with live jobs, or whose JobManager cannot be asked, needs --savepoint or --yes.",
	}
	c.RunE = a.action(func(ctx context.Context, args []string) error {
		a.finishDespiteHangUp()
		s, err := a.sessions.Find(ctx, args[0])
		if err != nil {
			return err
		}
		var outcome struct {
			session.Session
			submit.Parked
			Removed []session.Leftover `json:"removed,omitempty"`
		}
		switch {
		case savepoint.given:
			outcome.Parked, outcome.Removed, err = a.jobs.Park(ctx, s, savepoint.dir, a.progress())
		case !a.yes:
			if outcome.Removed, err = a.sessions.StopIdle(ctx, s, a.progress()); !errors.Is(err, session.ErrBusy) || !a.confirm(err, "Stop it all the same?") {
				break
			}
			fallthrough
		default:
			outcome.Removed, err = a.sessions.Stop(ctx, s, a.progress())
		}
		a.sayParked(outcome.Parked)
		if err != nil && len(outcome.Savepoints) == 0 {
			return err
		}
		if outcome.Session, _ = a.sessions.Get(ctx, s.ID); outcome.ID == "" {
			outcome.Session = s
		}
		a.result(outcome, "Session %s %s.", s, text.Either(outcome.Live(), "is still live", "has ended"))
		a.sayRemoved(outcome.Removed)
		return err
	})
	flags{c.Flags()}.optionalDir(&savepoint, "--savepoint", "first stop every job with a savepoint, and print the commands that bring them back")
	return c
}

func (a *app) sayParked(parked submit.Parked) {
	for _, saved := range parked.Savepoints {
		a.say("Stopped %s with the savepoint %s", saved.Job, saved.Path)
	}
	if len(parked.Commands) > 0 {
		a.say("To bring them back:")
	}
	for _, command := range parked.Commands {
		a.say("  %s", command)
	}
}
