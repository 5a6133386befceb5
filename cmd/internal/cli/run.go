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

// programFlagSet describes the program of run, info and upgrade.
type programFlagSet struct {
	submit.Program
	exactArgs bool // the arguments followed "--", so even none are as given
}

var pythonFlags = []struct{ long, short, stockLong, usage string }{
	{"python", "py", "python", "a Python script to run in place of a jar"},
	{"python-module", "pym", "pyModule", "a Python module to run, from the files of -pyfs"},
	{"python-files", "pyfs", "pyFiles", "Python files, directories and packages, separated by commas"},
	{"python-requirements", "pyreq", "pyRequirements", "a requirements.txt to install for the workers"},
	{"python-archives", "pyarch", "pyArchives", "archives to unpack for the workers, such as a virtual environment"},
	{"python-executable", "pyexec", "pyExecutable", "the workers' Python"},
	{"python-client-executable", "pyclientexec", "pyClientExecutable", "the Python that runs the main program"},
	{"python-path", "pypath", "pyPythonPath", "the workers' PYTHONPATH"},
}

func addProgramFlags(f flags, jarOnly bool) *programFlagSet {
	p := &programFlagSet{Program: submit.Program{Settings: flinkconf.Config{}}}
	f.text(&p.Class, "--class -c", "CLASS", "the class with main(), if the jar's manifest does not name it")
	f.setting(p.Settings, flinkconf.Parallelism, "--parallelism -p", "N", "the job's default parallelism")
	f.setting(p.Settings, flinkconf.Classpaths, "--classpath -C", "URL...", "a URL that the job's class loader gets on every node")
	f.toggle(&p.exactArgs, "--exact-args", "")
	if jarOnly {
		return p
	}
	f.text(&p.Jar, "--jar -j --jarfile", "JAR", "the jar, in place of the operand")
	f.custom("--arguments -a", "ARG", "", func(arg string) error { p.Args = append(p.Args, arg); return nil })
	for _, flag := range pythonFlags {
		f.custom("--"+flag.long+" -"+flag.short+" --"+flag.stockLong, "PATH", flag.usage, func(value string) error {
			if p.Python == nil {
				p.Python = map[string]string{}
			}
			p.Python[flag.stockLong] = value
			return nil
		})
	}
	return p
}

func (p *programFlagSet) addRestoreFlags(f flags) {
	f.custom("--allow-non-restored-state -n --allowNonRestoredState", "bool", "drop state that belongs to no operator of this job", func(value string) error {
		p.Settings.Force(flinkconf.AllowUnclaimed, value, "-n")
		return nil
	}).NoOptDefVal = "true"
	f.setting(p.Settings, flinkconf.ClaimMode, "--claim-mode -cm --claimMode -rm --restoreMode", "MODE", "claim, for Flink to take over and later delete the snapshot, or no_claim")
}

// program completes the flags with the operands and the -D pairs. A flag wins over a pair, as in Flink.
func (p *programFlagSet) program(operands []string, dynamic flinkconf.Config) submit.Program {
	program := p.Program
	if program.Jar == "" && program.Python["python"]+program.Python["pyModule"] == "" && len(operands) > 0 {
		program.Jar, operands = operands[0], operands[1:]
	}
	if program.Args = append(program.Args, operands...); p.exactArgs && program.Args == nil {
		program.Args = []string{}
	}
	program.Settings = dynamic.Overlay(p.Settings)
	return program
}

// streams gives main() our own, except that with --json stdout is not its to write.
func (a *app) streams() submit.Streams {
	if a.json {
		return submit.Streams{In: a.in, Out: a.err, Err: a.err}
	}
	return submit.Streams{In: a.in, Out: a.out, Err: a.err}
}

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
		request.Program, request.Streams = program.program(operands, target.dynamic), a.streams()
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
