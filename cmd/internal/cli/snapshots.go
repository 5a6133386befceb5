package cli

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"flinkctl/internal/flinkrest"
	"flinkctl/internal/text"
	"flinkctl/submit"
)

func addFormatFlag(f flags, request *submit.SavepointRequest) {
	f.custom("--type", "FORMAT", "the savepoint's format: canonical or native", func(value string) error {
		if request.Format = strings.ToUpper(value); request.Format != "CANONICAL" && request.Format != "NATIVE" {
			return errors.New("write canonical or native")
		}
		return nil
	})
}

const latestTrigger = "latest"

// savepointFlags are what savepoint and stop share.
type savepointFlags struct {
	submit.SavepointRequest
	target   *targetFlags
	detached bool
	resume   string
}

func (a *app) addSavepointFlags(f flags) *savepointFlags {
	s := &savepointFlags{target: a.addTargetFlags(f, false)}
	addFormatFlag(f, &s.SavepointRequest)
	f.toggle(&s.detached, "--detached", "print the trigger id, and do not wait")
	f.text(&s.resume, "--resume", "[=TRIGGER]", "wait for a savepoint that was triggered before; by default the job's latest")
	f.Lookup("resume").NoOptDefVal = latestTrigger
	return s
}

func (a *app) takeSavepoint(ctx context.Context, ref string, s *savepointFlags) error {
	jobs, err := a.findJobs(ctx, s.target, ref)
	if err != nil {
		return err
	}
	var saved submit.Saved
	a.stockSaving(jobs[0], s.SavepointRequest, s.detached)
	switch {
	case s.resume != "":
		saved, err = a.jobs.Resume(ctx, jobs[0], strings.TrimPrefix(s.resume, latestTrigger), a.progress())
	case s.detached:
		if saved, err = a.jobs.Trigger(ctx, jobs[0], s.SavepointRequest); err == nil {
			what := text.Either(s.After == flinkrest.KeepRunning, "manual savepoint", "stop-with-savepoint in detached mode")
			a.result(saved, "Successfully trigger %s, triggerId: %s", what, saved.Trigger)
		}
	default:
		saved, err = a.jobs.Savepoint(ctx, jobs[0], s.SavepointRequest, a.progress())
	}
	if saved.Path != "" {
		a.result(saved, "Savepoint completed. Path: %s", saved.Path)
		if a.stock && s.After == flinkrest.KeepRunning {
			a.say("You can resume your program from this savepoint with the run command.")
		}
	}
	return err
}

func (a *app) savepoint() *cobra.Command {
	var dispose string
	c := &cobra.Command{Use: "savepoint JOB [DIR]", Short: "Take a savepoint of a job, or delete one"}
	f := flags{c.Flags()}
	s := a.addSavepointFlags(f)
	f.text(&dispose, "--dispose -d", "PATH", "delete this savepoint instead")
	a.ignored(f, "--jarfile -j", true, "deleting a savepoint needs no jar.")
	c.RunE = a.action(func(ctx context.Context, args []string) error {
		if dispose != "" && len(args) == 0 {
			return a.dispose(ctx, s.target, dispose)
		} else if dispose != "" {
			return usagef("-d deletes a savepoint, and takes no job")
		}
		if err := arity(1, 2)(c, args); err != nil {
			return err
		}
		s.Directory = strings.Join(args[1:], "")
		return a.takeSavepoint(ctx, args[0], s)
	})
	return c
}

func (a *app) dispose(ctx context.Context, t *targetFlags, path string) error {
	scope, err := a.scope(t)
	if err != nil {
		return err
	}
	s, _, err := a.sessions.Choose(ctx, scope.Target)
	if err != nil {
		return err
	}
	if a.stock {
		a.say("Disposing savepoint '%s'.", path)
		a.say(stockWaiting)
	}
	if err := a.jobs.Dispose(ctx, s, path, a.progress()); err != nil {
		return err
	}
	a.result(map[string]string{"path": path}, "Savepoint '%s' disposed.", path)
	return nil
}

func (a *app) stop() *cobra.Command {
	var dir optionalDir
	var drain bool
	c := &cobra.Command{Use: "stop JOB", Short: "Stop a job with a savepoint", Args: arity(1, 1)}
	f := flags{c.Flags()}
	s := a.addSavepointFlags(f)
	f.optionalDir(&dir, "--savepoint-path -p --savepointPath", "where the savepoint goes")
	f.toggle(&drain, "--drain -d", "first fire all event-time timers, for a job that will not be resumed")
	c.RunE = a.action(func(ctx context.Context, args []string) error {
		if s.Directory, s.After = dir.dir, flinkrest.Stop; drain {
			s.After = flinkrest.Drain
		}
		return a.takeSavepoint(ctx, args[0], s)
	})
	return c
}

func (a *app) checkpoint() *cobra.Command {
	var full bool
	c := &cobra.Command{Use: "checkpoint JOB", Short: "Take a checkpoint of a job now", Args: arity(1, 1)}
	f := flags{c.Flags()}
	target := a.addTargetFlags(f, false)
	f.toggle(&full, "--full", "write all state, even if checkpoints are incremental")
	c.RunE = a.action(func(ctx context.Context, args []string) error {
		jobs, err := a.findJobs(ctx, target, args[0])
		if err != nil {
			return err
		}
		job := jobs[0]
		if a.stock {
			a.say("Triggering checkpoint for job %s.", job.ID)
			a.say(stockWaiting)
		}
		number, err := a.jobs.Checkpoint(ctx, job, full, a.progress())
		if err != nil {
			return err
		}
		a.result(struct {
			submit.Job
			Checkpoint int64 `json:"checkpoint"`
		}{job, number}, "Checkpoint%s %d for job %s completed.", text.When(full, "(FULL)"), number, job.ID)
		if a.stock {
			a.say("You can resume your program from this checkpoint with the run command.")
		}
		return nil
	})
	return c
}

func (a *app) snapshots() *cobra.Command {
	c := &cobra.Command{Use: "snapshots JOB", Short: "List the checkpoints and savepoints of a job, live or ended, newest first", Args: arity(1, 1)}
	target := a.addTargetFlags(flags{c.Flags()}, false)
	c.RunE = a.action(func(ctx context.Context, args []string) error {
		scope, err := a.scope(target)
		if err != nil {
			return err
		}
		line, err := a.jobs.Line(ctx, scope, args[0])
		if err != nil {
			return err
		}
		snapshots, err := a.jobs.SnapshotsOf(ctx, line)
		rows := make([][]string, len(snapshots))
		for i, snapshot := range snapshots {
			rows[i] = []string{snapshot.Kind, text.Age(time.Since(snapshot.Time)), snapshot.JobID, snapshot.Path}
		}
		a.table(snapshots, "KIND|AGE|JOB|PATH", rows, "Storage has no snapshot of this job.")
		return partial(err)
	})
	return c
}
