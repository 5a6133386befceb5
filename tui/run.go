package tui

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"flinkctl/internal/flinkconf"
	"flinkctl/internal/progress"
	"flinkctl/internal/text"
	"flinkctl/plugins"
	"flinkctl/session"
	"flinkctl/submit"
	"flinkctl/tui/theme"
)

// programFields are what the forms for running and for upgrading share.
type programFields struct {
	jar, args, class, parallelism, pairs, inCluster *field
	recents                                         []submit.Recent
}

func newProgramFields(unset func(otherwise string) string) programFields {
	p := programFields{
		jarField("Jar", "a path, hdfs://…, or a plugin's mvn:…"), textField("Arguments", unset("")), textField("Class", unset("as in the manifest")),
		textField("Parallelism", unset("the session's")), textField("Settings", "key=value …"), switchField("In cluster", "run main() in the JobManager"),
		submit.Recents(),
	}
	onDisk, jars := p.jar.complete, p.recall(func(r submit.Recent) string { return r.Jar })
	p.jar.complete = func(typed string) []string { return distinct(append(jars(typed), onDisk(typed)...)) }
	p.args.complete = p.recall(func(r submit.Recent) string { return r.Args })
	p.class.complete = p.recall(func(r submit.Recent) string { return r.Class })
	return p
}

// recall completes from what was entered before, that for the same jar first.
func (p programFields) recall(part func(submit.Recent) string) func(string) []string {
	return func(typed string) []string {
		var same, others []string
		for _, r := range p.recents {
			if r.Jar == p.jar.input.Value() {
				same = append(same, part(r))
			} else {
				others = append(others, part(r))
			}
		}
		return startingWith(typed, distinct(append(same, others...)))
	}
}

// followJar fills in the arguments and the class that a recent jar last had, unless the user typed others.
func (p programFields) followJar(*model) tea.Cmd {
	var last submit.Recent
	if i := slices.IndexFunc(p.recents, func(r submit.Recent) bool { return r.Jar == p.jar.input.Value() }); i >= 0 {
		last = p.recents[i]
	}
	for f, value := range map[*field]string{p.args: last.Args, p.class: last.Class} {
		if !f.edited {
			f.input.SetValue(value)
		}
	}
	return nil
}

func (p programFields) program() (program submit.Program, err error) {
	program = submit.Program{Jar: expandHome(p.jar.value()), Class: p.class.value()}
	if program.Args, err = text.Words(p.args.value()); err != nil {
		return program, fmt.Errorf("in the arguments, %w", err)
	}
	if program.Settings, err = parsePairs(p.pairs.value()); err == nil && p.parallelism.value() != "" {
		program.Settings.Set(flinkconf.Parallelism, p.parallelism.value(), "the form")
	}
	if err == nil && program.Jar == "" {
		err = errors.New("name a jar; Tab completes its path")
	}
	return program, err
}

// submitted is program for a form that is being sent, which the next form will remember.
func (p programFields) submitted() (submit.Program, error) {
	program, err := p.program()
	if err == nil {
		_ = submit.Remember(program, p.args.value()) // a convenience, which must not hold up a job
	}
	return program, err
}

// programWords is the end of a command line that runs a program. An upgrade's job stands before the jar.
func programWords(p submit.Program, inCluster bool, job ...string) []string {
	settings := flinkconf.Merge(p.Settings)
	flags := slices.Concat(option("-c", p.Class), option("-p", settings.Get(flinkconf.Parallelism)), option("-s", settings.Get(flinkconf.RestorePath)))
	settings.Delete(flinkconf.Parallelism, flinkconf.RestorePath)
	words := slices.Concat(flags, pairFlags(settings), toggled("--in-cluster", inCluster), job)
	if p.Jar == "" {
		return words
	}
	return append(append(words, p.Jar), p.Args...)
}

func runCommand(r submit.Request) []string {
	return slices.Concat([]string{"run", "-d"}, option("--session", r.Target.Ref), option("-m", r.Target.Address),
		option("--restore-latest", r.RestoreLatest), programWords(r.Program, r.InCluster))
}

func (m *model) runJar() tea.Cmd {
	c := m.selectedSession()
	p, snapshot := newProgramFields(func(otherwise string) string { return otherwise }), textField("Snapshot", "none: start with empty state")
	if nearby := nearbyJars(); len(nearby) > 0 {
		p.jar.fallback, p.jar.input.Placeholder = nearby[0], text.Line(nearby[0])
	}
	request := func(program submit.Program) submit.Request {
		if program.Settings = flinkconf.Merge(program.Settings); snapshot.value() != "" {
			program.Settings.Force(flinkconf.RestorePath, snapshot.value(), "the form")
		}
		return submit.Request{Program: program, Target: session.TargetOf(c.ID), InCluster: p.inCluster.on}
	}
	var f *form
	f = m.openForm("Run a jar in "+c.Name+c.owner(), []*field{p.jar, p.args, p.class, p.parallelism, snapshot, p.pairs, p.inCluster}, func(m *model) (tea.Cmd, error) {
		program, err := p.submitted()
		if err == nil {
			m.run("Running "+path.Base(program.Jar), request(program), f)
		}
		return nil, err
	})
	f.changed, f.command = p.followJar, func() []string {
		program, _ := p.program()
		return runCommand(request(program))
	}
	return nil
}

// watching notes the jobs that a task submits as this UI's own.
func (t *tenancy) watching(report progress.Func) progress.Func {
	return func(event progress.Event) {
		if submitted, ok := event.(progress.Submitted); ok {
			t.submitted(submitted.JobID)
		}
		report(event)
	}
}

// run submits a job. If nothing comes of it, from, unless nil, is opened again.
func (m *model) run(title string, request submit.Request, from *form) {
	manager, tenancy := m.jobs, m.tenancy
	request.Detached = true
	m.echo(runCommand(request)...)
	m.startTask(title, func(ctx context.Context, report progress.Func) (effect, error) {
		jobs, err := manager.Run(ctx, request, tenancy.watching(report))
		if err != nil && len(jobs) == 0 && from != nil {
			return from.reopen(err), nil
		}
		return func(m *model) tea.Cmd {
			if len(jobs) == 0 {
				m.say(theme.Busy, "No job was submitted.")
				return nil
			}
			m.say(theme.Good, "Submitted %s.", jobs[0])
			return m.showJob(jobs[0])
		}, err
	})
}

func (m *model) upgradeJob() tea.Cmd {
	row, _ := m.selectedJob()
	job, manager, tenancy := row.job(), m.jobs, m.tenancy
	p, back := newProgramFields(func(string) string { return "as before" }), jarField("Rollback jar", "the copy that flinkctl keeps")
	dir, lookUp := m.savepointDirField("Savepoint to", job)
	var f *form
	f = m.openForm("Upgrade "+brief(job)+row.in.owner(), []*field{p.jar, p.args, p.class, p.parallelism, p.pairs, dir, back, p.inCluster}, func(m *model) (tea.Cmd, error) {
		program, err := p.submitted()
		if err != nil {
			return nil, err
		}
		request := submit.UpgradeRequest{
			Scope: submit.Scope{Target: session.TargetOf(job.SessionID)}, Job: job.ID, Program: program,
			SavepointDir: dir.value(), RollbackJar: expandHome(back.value()), InCluster: p.inCluster.on,
		}
		m.echo(f.command()...)
		m.startTask(f.title, func(ctx context.Context, report progress.Func) (effect, error) {
			result, err := manager.Upgrade(ctx, request, tenancy.watching(report))
			if errors.Is(err, plugins.ErrVetoed) && !result.RolledBack {
				return f.reopen(err), nil
			} else if err != nil && !result.RolledBack {
				return nil, err
			}
			return func(m *model) tea.Cmd {
				if err == nil {
					m.say(theme.Good, "Upgraded to %s.", result.Job)
				}
				return m.showJob(result.Job)
			}, err
		})
		return nil, nil
	})
	f.command = func() []string {
		program, _ := p.program()
		return slices.Concat([]string{"upgrade"}, targetFlag(job.Session), option("--savepoint-dir", dir.value()),
			option("--rollback-jar", expandHome(back.value())), programWords(program, p.inCluster.on, job.ID))
	}
	return lookUp
}
