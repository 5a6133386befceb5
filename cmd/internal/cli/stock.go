package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"flinkctl/daemon"
	"flinkctl/internal/flinkrest"
	"flinkctl/internal/text"
	"flinkctl/session"
	"flinkctl/submit"
)

// This file holds what only the stock scripts print and do. People's scripts match these lines.

const stockWaiting = "Waiting for response..."

func (a *app) stockFlinkRoot() *cobra.Command {
	var version bool
	root := &cobra.Command{Use: stockFlink, Short: "flinkctl, standing in for bin/flink"}
	root.RunE = a.action(func(context.Context, []string) error {
		if !version {
			_ = root.Help()
			return usagef("Please specify an action.")
		}
		flink, err := daemon.Find()
		if err == nil {
			a.result(flink, "Version: %s, Commit ID: %s", flink.Version, flink.Commit())
		}
		return err
	})
	flags{root.Flags()}.toggle(&version, "--version -v", "show Flink's version")
	root.AddCommand(a.jobCommands()...)
	return root
}

func (a *app) checkStockSetUp() error {
	if _, err := a.sessions.Config(); err != nil {
		return failure{err, exitStockSetUp}
	}
	return nil
}

// stockLog prints a line as Flink's default logging would.
func (a *app) stockLog(class, format string, args ...any) {
	a.say("%s INFO  %-60s [] - %s", strings.Replace(time.Now().Format("2006-01-02 15:04:05.000"), ".", ",", 1), class, fmt.Sprintf(format, args...))
}

const descriptorClass = "org.apache.flink.yarn.YarnClusterDescriptor"

func (a *app) stockFound(s session.Session) {
	if _, address, ok := strings.Cut(s.URL, "://"); ok && s.Kind == session.YARN {
		a.stockLog(descriptorClass, "Found Web Interface %s of application '%s'.", address, s.ID)
	}
}

func (a *app) stockDeployed(s session.Session) {
	a.stockLog(descriptorClass, "Submitting application master %s", s.ID)
	a.stockLog("org.apache.hadoop.yarn.client.api.impl.YarnClientImpl", "Submitted application %s", s.ID)
	a.stockLog(descriptorClass, "YARN application has been deployed successfully.")
	a.stockFound(s)
}

func (a *app) stockList(jobs []submit.Job, filter stateFilter) {
	a.say(stockWaiting)
	for _, group := range []struct {
		shown         bool
		title, ifNone string
		holds         func(submit.Job) bool
	}{
		{filter.running, "------------------ Running/Restarting Jobs -------------------", "No running jobs.", stateFilter{running: true}.shows},
		{filter.scheduled, "----------------------- Scheduled Jobs -----------------------", "No scheduled jobs.", isScheduled},
		{false, "---------------------- Terminated Jobs -----------------------", "", func(job submit.Job) bool { return !job.Live() }},
	} {
		members := slices.DeleteFunc(slices.Clone(jobs), func(job submit.Job) bool { return !group.holds(job) })
		if len(members) == 0 {
			if (group.shown || filter.all) && group.ifNone != "" {
				a.say("%s", group.ifNone)
			}
			continue
		}
		a.say("%s", group.title)
		for _, job := range members {
			a.say("%s : %s : %s (%s)", job.Started.Format("02.01.2006 15:04:05"), job.ID, job.Name, job.State)
		}
		a.say("%s", strings.Repeat("-", len(group.title)))
	}
}

func (a *app) stockCancelling(job submit.Job, savepoint optionalDir, request submit.SavepointRequest) {
	switch {
	case a.stock && savepoint.given:
		a.say("DEPRECATION WARNING: Cancelling a job with savepoint is deprecated. Use \"stop\" instead.")
		a.say("Cancelling job %s with %s savepoint to %s.", job.ID, cmp.Or(request.Format, "CANONICAL"), cmp.Or(savepoint.dir, "default savepoint directory"))
	case a.stock:
		a.say("Cancelling job %s.", job.ID)
	}
}

func (a *app) stockSaving(job submit.Job, request submit.SavepointRequest, detached bool) {
	if !a.stock {
		return
	}
	what := "savepoint"
	if request.After != flinkrest.KeepRunning {
		what = "stop-with-savepoint"
		verb := text.Either(request.After == flinkrest.Drain, "Draining", "Suspending")
		a.say("%s job %q with a %s savepoint.", verb, job.ID, cmp.Or(request.Format, "CANONICAL"))
	}
	if detached {
		a.say("Triggering %s in detached mode for job %s.", what, job.ID)
		return
	}
	a.say("Triggering %s for job %s.", what, job.ID)
	a.say(stockWaiting)
}

const stockCommands = "Available commands:\nhelp - show these commands\nstop - stop the YARN session\n"

// holdAsStock stays with a session as yarn-session.sh does, until it ends or is told to stop.
func (a *app) holdAsStock(s session.Session, detached, started bool) error {
	if detached {
		a.stockLog("org.apache.flink.yarn.cli.FlinkYarnSessionCli", "The session runs detached. To stop it:")
		a.say("$ echo \"stop\" | ./bin/yarn-session.sh -id %s", s.ID)
		a.say("$ yarn application -kill %s", s.ID)
		return nil
	}
	ctx := context.WithoutCancel(a.interruptible)
	stop := func() error {
		a.finishDespiteHangUp()
		removed, err := a.sessions.Stop(ctx, s, a.progress())
		a.sayRemoved(removed)
		return err
	}
	signal.Ignore(syscall.SIGTTIN) // or reading the terminal from the background would suspend us
	commands, ticker := lines(a.in), time.NewTicker(time.Second)
	defer ticker.Stop()
	for {
		select {
		case command, open := <-commands:
			switch {
			case !open:
				commands = nil
			case command == "stop" || command == "quit":
				return stop()
			case command != "help":
				a.progress().Notice("Unknown command '%s'.", command)
				fallthrough
			default:
				fmt.Fprint(a.err, stockCommands)
			}
		case <-ticker.C:
			if now, err := a.sessions.Get(a.interruptible, s.ID); err == nil && !now.Live() {
				a.progress().Notice("The session has ended as %s. %s", now.State, now.Reason)
				return stop()
			}
		case <-a.interruptible.Done():
			cause := context.Cause(a.interruptible)
			if !started {
				return cause
			}
			if !errors.Is(cause, interrupted{syscall.SIGHUP}) {
				return errors.Join(stop(), cause)
			}
			_, _ = a.sessions.StopIdle(ctx, s, a.progress())
			return cause
		}
	}
}
