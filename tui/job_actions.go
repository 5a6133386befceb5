package tui

import (
	"context"
	"errors"
	"fmt"
	"path"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"flinkctl/internal/flinkconf"
	"flinkctl/internal/flinkrest"
	"flinkctl/internal/progress"
	"flinkctl/internal/text"
	"flinkctl/session"
	"flinkctl/submit"
	"flinkctl/tui/theme"
)

// programFields are what the forms for running and for upgrading share.
type programFields struct{ jar, args, class, parallelism, pairs, inCluster *field }

func newProgramFields(unset func(otherwise string) string) programFields {
	return programFields{
		jarField("Jar", "a path, or hdfs://…"), textField("Arguments", unset("")), textField("Class", unset("as in the manifest")),
		textField("Parallelism", unset("the session's")), textField("Settings", "key=value …"), switchField("In cluster", "run main() in the JobManager"),
	}
}

func (p programFields) program() (program submit.Program, err error) {
	program = submit.Program{Jar: expandHome(p.jar.value()), Class: p.class.value()}
	if program.Jar == "" {
		return program, errors.New("name a jar; Tab completes its path")
	}
	if program.Args, err = text.Words(p.args.value()); err != nil {
		return program, fmt.Errorf("in the arguments, %w", err)
	}
	if program.Settings, err = parsePairs(p.pairs.value()); err == nil && p.parallelism.value() != "" {
		program.Settings.Set(flinkconf.Parallelism, p.parallelism.value(), "the form")
	}
	return program, err
}

func (m *model) runJar() tea.Cmd {
	s := m.selectedSession().Session
	p, snapshot := newProgramFields(func(otherwise string) string { return otherwise }), textField("Snapshot", "none: start with empty state")
	if nearby := nearbyJars(); len(nearby) > 0 {
		p.jar.fallback, p.jar.input.Placeholder = nearby[0], text.Line(nearby[0])
	}
	var f *form
	f = m.openForm("Run a jar in "+s.Name, []*field{p.jar, p.args, p.class, p.parallelism, snapshot, p.pairs, p.inCluster}, func(m *model) (tea.Cmd, error) {
		program, err := p.program()
		if err != nil {
			return nil, err
		}
		if snapshot.value() != "" {
			program.Settings.Force(flinkconf.RestorePath, snapshot.value(), "the form")
		}
		m.run("Running "+path.Base(program.Jar), submit.Request{Program: program, Target: session.TargetOf(s.ID), InCluster: p.inCluster.on}, f)
		return nil, nil
	})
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
	m.startTask(title, func(ctx context.Context, report progress.Func) (effect, error) {
		jobs, err := manager.Run(ctx, request, tenancy.watching(report))
		if err != nil && len(jobs) == 0 && from != nil {
			return func(m *model) tea.Cmd { m.quitting = false; from.reopen(m, err); return nil }, nil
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

func (m *model) cancelJob() tea.Cmd {
	job, _ := m.selectedJob()
	manager, ctx := m.jobs, m.polling
	q := &question{
		title: "Cancel job " + job.Name + "?", style: theme.Bad,
		body: []cell{{job.String(), theme.Strong}, plain("in session " + job.Session.String() + "\n"), {"Unless it retains its checkpoints, its state will be lost.", theme.Busy}},
		answers: []answer{
			{"y", "cancel it", func(m *model) tea.Cmd {
				m.startTask("Cancelling "+job.Name, func(ctx context.Context, report progress.Func) (effect, error) {
					if _, err := manager.Cancel(ctx, job, report); err != nil {
						return nil, err
					}
					return saying("Cancelled %s.", job), nil
				})
				return nil
			}},
			{"s", "stop it with a savepoint instead", func(m *model) tea.Cmd { return m.savepointForm(job, flinkrest.Stop) }},
			never,
		},
	}
	m.show(q)
	return async(func() effect {
		config, err := job.Session.Client().CheckpointConfig(ctx, job.ID)
		checkpoints, statsErr := job.Session.Client().Checkpoints(ctx, job.ID)
		return func(*model) tea.Cmd {
			if err == nil && statsErr == nil {
				q.body[2] = fateOfState(config, checkpoints.Latest.Completed)
			}
			return nil
		}
	})
}

func fateOfState(config flinkrest.CheckpointConfig, latest *flinkrest.Checkpoint) cell {
	switch {
	case !config.Periodic():
		return cell{"Its state will be lost: it takes no checkpoints.", theme.Bad}
	case !config.SurvivesCancel():
		return cell{"Its state will be lost: Flink discards its checkpoints on cancel.", theme.Bad}
	case latest == nil:
		return cell{"Its state will be lost: it has not completed a checkpoint yet.", theme.Bad}
	}
	return cell{"Its state will survive: its checkpoint of " + text.Age(time.Since(latest.Time.Time())) + " ago is retained.", theme.Good}
}

func (m *model) savepointJob() tea.Cmd {
	job, _ := m.selectedJob()
	return m.savepointForm(job, flinkrest.KeepRunning)
}

func (m *model) stopJob() tea.Cmd {
	job, _ := m.selectedJob()
	return m.savepointForm(job, flinkrest.Stop)
}

// savepointDirField learns the job's default in the background.
func (m *model) savepointDirField(label string, job submit.Job) (*field, tea.Cmd) {
	f, manager, ctx := textField(label, "the job's default"), m.jobs, m.polling
	return f, async(func() effect {
		dir, err := manager.SavepointDir(ctx, job)
		return func(*model) tea.Cmd {
			if err == nil {
				f.input.Placeholder = text.Line(text.Either(dir == "", "needed: the job has no default", dir))
			}
			return nil
		}
	})
}

func (m *model) savepointForm(job submit.Job, after flinkrest.After) tea.Cmd {
	title := text.Either(after == flinkrest.Stop, "Stop %s with a savepoint", "Savepoint of %s")
	title = fmt.Sprintf(title, job.Name+" ("+job.ID[:8]+")")
	dir, lookUp := m.savepointDirField("Directory", job)
	manager := m.jobs
	m.openForm(title, []*field{dir}, func(m *model) (tea.Cmd, error) {
		request := submit.SavepointRequest{Directory: dir.value(), After: after}
		m.startTask(title, func(ctx context.Context, report progress.Func) (effect, error) {
			saved, err := manager.Savepoint(ctx, job, request, report)
			if err != nil {
				return nil, err
			}
			return func(m *model) tea.Cmd { m.sayLastingly(theme.Good, "Savepoint completed: %s", saved.Path); return nil }, nil
		})
		return nil, nil
	})
	return lookUp
}

func (m *model) upgradeJob() tea.Cmd {
	job, _ := m.selectedJob()
	manager, tenancy := m.jobs, m.tenancy
	p, back := newProgramFields(func(string) string { return "as before" }), jarField("Rollback jar", "the copy that flinkctl keeps")
	dir, lookUp := m.savepointDirField("Savepoint to", job)
	title := "Upgrade " + job.Name + " (" + job.ID[:8] + ")"
	m.openForm(title, []*field{p.jar, p.args, p.class, p.parallelism, p.pairs, dir, back, p.inCluster}, func(m *model) (tea.Cmd, error) {
		program, err := p.program()
		if err != nil {
			return nil, err
		}
		request := submit.UpgradeRequest{
			Scope: submit.Scope{Target: session.TargetOf(job.SessionID)}, Job: job.ID, Program: program,
			SavepointDir: dir.value(), RollbackJar: expandHome(back.value()), InCluster: p.inCluster.on,
		}
		m.startTask(title, func(ctx context.Context, report progress.Func) (effect, error) {
			result, err := manager.Upgrade(ctx, request, tenancy.watching(report))
			if err != nil && !result.RolledBack {
				return nil, err
			}
			return func(m *model) tea.Cmd {
				m.say(theme.Good, "Upgraded to %s.", result.Job)
				return m.showJob(result.Job)
			}, err
		})
		return nil, nil
	})
	return lookUp
}
