package cli

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"flinkctl/internal/flinkconf"
	"flinkctl/internal/progress"
	"flinkctl/session"
	"flinkctl/submit"
)

func (a *app) run() *cobra.Command {
	c := a.runCommand("")
	c.Use, c.Short = "run JAR [ARGS]", "Run a job"
	c.Long = "Run a job in a session or, with -t yarn-application, in a cluster of its own.\n" +
		"main() runs on this machine unless --in-cluster is given. Everything after the jar is the job's."
	c.Example = "  flinkctl run --wait --session orders -p 4 enrich.jar --topic orders\n  flinkctl run -d --restore-latest enrich"
	return c
}

func (a *app) runApplication() *cobra.Command {
	c := a.runCommand(submit.Application)
	c.Use, c.Short = "run-application JAR [ARGS]", "Run a job in a cluster of its own, as run -t yarn-application does"
	return c
}

func (a *app) runCommand(defaultMode submit.Mode) *cobra.Command {
	var request submit.Request
	c := &cobra.Command{Annotations: map[string]string{programNote: "1"}}
	f := flags{c.Flags()}
	target, program := a.addTargetFlags(f, true), addProgramFlags(f, false)
	program.addRestoreFlags(f)
	f.setting(program.Settings, flinkconf.RestorePath, "--from-savepoint -s --fromSavepoint", "PATH", "start from this savepoint or checkpoint")
	f.text(&request.RestoreLatest, "--restore-latest", "JOB", "start from the newest snapshot of this ended job; its jar, arguments and settings carry over")
	f.toggle(&request.Detached, "--detached -d -yd --yarndetached", "return once the job is submitted")
	f.toggle(&request.Wait, "--wait", "return once every task of the job runs")
	f.toggle(&request.InCluster, "--in-cluster", "run main() in the JobManager, with no JVM here")
	f.toggle(&request.CancelOnExit, "--shutdown-on-attached-exit -sae --shutdownOnAttachedExit", "cancel the job if this command is interrupted")

	c.RunE = a.action(func(ctx context.Context, operands []string) (err error) {
		if target.mode == "" {
			target.mode = string(defaultMode)
		}
		if request.Mode, request.Target, err = a.resolve(target); err != nil {
			return err
		}
		request.Program, request.Streams, request.Insist = program.program(operands, target.dynamic), a.streams(), a.yes
		if err := a.checkRun(&request, target); err != nil {
			return err
		}
		return a.runJob(ctx, request)
	})
	return c
}

func (a *app) checkRun(request *submit.Request, t *targetFlags) error {
	ownCluster := request.Mode == submit.Application || request.Mode == submit.PerJob
	named, _ := t.named()
	switch {
	case request.Jar == "" && len(request.Python) == 0 && request.RestoreLatest == "":
		return usagef("name the jar to run")
	case request.Mode != submit.InSession && !named.IsZero():
		return usagef("%s names a cluster, and the target %s starts a new one", named.Origin, request.Mode)
	case request.Mode != submit.InSession && request.InCluster:
		return usagef("--in-cluster is for sessions, not for the target %s", request.Mode)
	case request.Mode == submit.InSession && a.stock && request.Target.IsZero():
		return errNoCluster
	case !ownCluster && !strings.HasPrefix(string(request.Mode), "kubernetes") && !slices.Contains([]submit.Mode{submit.InSession, "local"}, request.Mode):
		return usagef("unknown target %q: write yarn-session, yarn-application, yarn-per-job, remote or local", request.Mode)
	case !ownCluster:
		a.reportUnused(t.cluster)
		return nil
	}
	if a.dropMissingDistJar(t.cluster); len(t.cluster) > 0 && t.address != perJobAddress && a.stock {
		a.progress().Notice("Applying the -y flags, which stock Flink ignores with -t.")
	}
	request.Settings = t.cluster.Overlay(request.Settings)
	return nil
}

func (a *app) runJob(ctx context.Context, request submit.Request) error {
	var cluster session.Session
	request.OnCluster = func(s session.Session) {
		if cluster = s; a.stock && request.Mode == submit.Application {
			a.stockDeployed(s)
		} else if a.stock {
			a.stockFound(s)
		}
	}
	saveMemory()
	draw := a.progress()
	jobs, err := a.jobs.Run(ctx, request, func(event progress.Event) {
		// On the other routes, Flink's client prints this line itself.
		if submitted, ok := event.(progress.Submitted); ok && !submitted.Announced {
			a.say("%s%s", submit.SubmittedLine, submitted.JobID)
		}
		draw(event)
	})
	if a.stock && request.Mode == submit.Application && !request.Wait && cluster.ID != "" && errors.Is(err, session.ErrEnded) {
		draw.Notice("%v", err) // stock succeeds once YARN has started the application, whatever it does next
		return nil
	}
	switch {
	case !a.json:
		for _, job := range jobs {
			if err == nil && request.Wait {
				draw.Notice("Job %s is %s, with %d of %d tasks running.", job, job.State, job.Tasks.Running, job.Tasks.Total)
			}
		}
	case len(jobs) > 0:
		a.printJSON(struct {
			submit.Job
			Jobs []submit.Job `json:"jobs"`
		}{jobs[0], jobs})
	case err == nil:
		a.printJSON(map[string]any{"session": cluster.ID, "jobs": []any{}})
	}
	return err
}

func (a *app) info() *cobra.Command {
	c := &cobra.Command{Use: "info JAR [ARGS]", Short: "Show a job's plan without running it", Annotations: map[string]string{programNote: "1"}}
	f := flags{c.Flags()}
	target, program := a.addTargetFlags(f, false), addProgramFlags(f, false)
	c.RunE = a.action(func(ctx context.Context, operands []string) error {
		p, streams := program.program(operands, target.dynamic), a.streams()
		if p.Jar == "" && len(p.Python) == 0 {
			return usagef("name the jar to describe")
		}
		var output strings.Builder
		if a.json {
			streams.Out = &output
		}
		if err := a.jobs.Info(ctx, p, streams); err != nil || !a.json {
			return err
		}
		plan, err := submit.PlanIn(output.String())
		if err == nil {
			a.printJSON(plan)
		}
		return err
	})
	return c
}
