package tui

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"flinkctl/daemon"
	"flinkctl/internal/flinkconf"
	"flinkctl/internal/progress"
	"flinkctl/internal/text"
	"flinkctl/session"
	"flinkctl/submit"
	"flinkctl/tui/theme"
)

func (m *model) offerInstall() tea.Cmd {
	m.show(&question{
		title: "Install Flink?", style: theme.Accent,
		body: []cell{plain("flinkctl can download Apache Flink " + daemon.DefaultRelease + " with pip (about 230 MB), for its own use. To use another, set FLINK_HOME.")},
		answers: []answer{{"y enter", "install it", func(m *model) tea.Cmd {
			m.startTask("Installing Flink", func(ctx context.Context, report progress.Func) (effect, error) {
				flink, err := daemon.Install(ctx, daemon.DefaultRelease, report)
				if err != nil {
					return nil, err
				}
				return func(m *model) tea.Cmd {
					m.say(theme.Good, "Flink %s is installed. n starts a session.", flink.Version)
					return m.surveyMachine()
				}, nil
			}).doomed = true
			return nil
		}}, {"esc n q ctrl+c", "not now", nil}},
	})
	return nil
}

func (m *model) freshName() string {
	for i := 1; ; i++ {
		name := fmt.Sprint("session-", i)
		if !slices.ContainsFunc(m.ordered(), func(c *cluster) bool { return c.Name == name }) {
			return name
		}
	}
}

// parsePairs reads "key=value key=value", with or without the -D of a command line.
func parsePairs(line string) (flinkconf.Config, error) {
	words, err := text.Words(line)
	settings := flinkconf.Config{}
	for _, word := range words {
		if word = strings.TrimPrefix(word, "-D"); word != "" && !strings.Contains(word, "=") {
			return nil, fmt.Errorf("the setting %q is not written as key=value", word)
		} else if word != "" {
			err = errors.Join(err, settings.SetPair(word, "the form"))
		}
	}
	return settings, err
}

func (m *model) newSession() tea.Cmd {
	if m.machine.noFlink {
		return m.offerInstall()
	}
	config, _ := m.sessions.Config()
	name, queue := defaultField("Name", m.freshName()), textField("Queue", "YARN's choice")
	jobManager, taskManager := textField("JobManager", config.Get(flinkconf.JobManagerMemory)), textField("TaskManager", config.Get(flinkconf.TaskManagerMemory))
	slots, warm := textField("Slots each", config.Get(flinkconf.Slots)), defaultField("Warm slots", "0")
	pairs := textField("Settings", "key=value …")
	keep, local := switchField("Detached", "keep it running when I quit"), switchField("Local", "on this machine, not on YARN")
	fields := []*field{name, jobManager, taskManager, slots, warm, pairs, keep}
	if m.sessions.HasHadoop() {
		fields = append(slices.Insert(fields, 1, queue), local)
	}
	var f *form
	f = m.openForm("New session", fields, func(m *model) (_ tea.Cmd, err error) {
		request := session.Request{Local: local.on, Flags: flinkconf.Config{}}
		for key, value := range map[string]string{
			flinkconf.Name: name.value(), flinkconf.Queue: queue.value(), flinkconf.Slots: slots.value(),
			flinkconf.JobManagerMemory: flinkconf.SizeFromFlag(jobManager.value()), flinkconf.TaskManagerMemory: flinkconf.SizeFromFlag(taskManager.value()),
		} {
			if value != "" {
				request.Flags.Set(key, value, "the form")
			}
		}
		if request.Warm, err = strconv.Atoi(warm.value()); err != nil || request.Warm < 0 {
			return nil, errors.New("warm slots must be a whole number")
		}
		if request.Dynamic, err = parsePairs(pairs.value()); err != nil {
			return nil, err
		}
		sessions, owned := m.sessions, !keep.on
		m.startTask("Checking the request", func(ctx context.Context, _ progress.Func) (effect, error) {
			plan, err := sessions.Plan(ctx, request)
			return func(m *model) tea.Cmd {
				if err == nil && !m.quitting {
					m.startPlanned(plan, owned)
				} else if !m.quitting {
					f.reopen(m, err)
				}
				return nil
			}, nil
		}).doomed = true
		return nil, nil
	})
	return nil
}

func (m *model) startPlanned(plan *session.Plan, owned bool) {
	c := m.adopt(plan.Session)
	c.Started = time.Now()
	m.sessionID, m.focus, m.steered, m.filter = c.ID, sessionsPane, false, [2]string{}
	sessions, tenancy, limit := m.sessions, m.tenancy, context.WithCancel
	atLaunch := plan == m.options.Start
	if atLaunch {
		limit = m.options.Limit
	}
	tenancy.claim(plan.Session, owned)
	c.start = m.startTask("Starting "+c.Name, func(ctx context.Context, report progress.Func) (effect, error) {
		ctx, cancel := limit(ctx)
		defer cancel()
		s, err := sessions.Start(ctx, plan, report)
		if err != nil {
			tenancy.claim(plan.Session, false)
		}
		if errors.Is(err, errWithdrawn) {
			tenancy.add(Departure{Stopped: []session.Session{plan.Session}})
		}
		return func(m *model) tea.Cmd {
			if err != nil {
				if c.State, c.Reason, c.Ended = session.Failed, firstLine(err), time.Now(); atLaunch && !errors.Is(err, errWithdrawn) {
					m.startFailure = err
				}
				return nil
			}
			c.Session, m.defaultRef = s, s.ID
			m.say(theme.Good, "%s is running. r runs a jar in it.", s.Name)
			return m.refresh(s.ID)
		}, err
	})
	c.start.doomed = owned
}

func (m *model) useSession() tea.Cmd {
	s, sessions := m.selectedSession().Session, m.sessions
	m.startTask("Making "+s.Name+" the default", func(ctx context.Context, report progress.Func) (effect, error) {
		if err := sessions.Use(ctx, s, report); err != nil {
			return nil, err
		}
		return func(m *model) tea.Cmd { m.defaultRef = s.ID; return saying("Jobs now go to %s.", s)(m) }, nil
	})
	return nil
}

// stake describes what stopping a session would cost.
func stake(seen sighting) []cell {
	if seen.err != nil {
		return []cell{{seen.String() + " does not answer, and may have live jobs.", theme.Busy}}
	}
	live := submit.LiveOnly(seen.jobs)
	body := []cell{plain(seen.String() + " has " + text.Count(len(live), "live job") + text.Either(len(live) == 0, ".", ":"))}
	for _, job := range live {
		body = append(body, cell{"  " + text.Line(job.String()), theme.Strong})
	}
	return body
}

func (s sighting) busy() bool { return s.Live() && (s.err != nil || len(submit.LiveOnly(s.jobs)) > 0) }

// stopSession asks the session afresh, since the question must name the jobs that are there now.
func (m *model) stopSession(alwaysAsk bool) tea.Cmd {
	c, sessions := m.selectedSession(), m.sessions
	if c.start != nil && !c.start.finished {
		c.start.cancel(errWithdrawn)
		return nil
	}
	s := c.Session
	m.startTask("Asking "+s.Name+" for its jobs", func(ctx context.Context, _ progress.Func) (effect, error) {
		seen := look(ctx, sessions, s)
		return func(m *model) tea.Cmd {
			if !seen.busy() && !alwaysAsk {
				return stopping(s, stopIfIdle)(m)
			}
			q := &question{title: "Stop session " + s.Name + "?", style: theme.Bad, body: stake(seen), answers: []answer{{"y", "stop it", stopping(s, stopIfIdle)}, never}}
			if seen.busy() {
				q.answers = []answer{
					{"s", "stop its jobs with savepoints, and then it", stopping(s, park)},
					{"y", "cancel its jobs and stop it", stopping(s, discard)},
					never,
				}
			}
			if m.overlay == nil { // or a key meant for that would answer this
				m.show(q)
			}
			return nil
		}, nil
	}).doomed = true
	return nil
}

func stopping(s session.Session, how fate) effect {
	return func(m *model) tea.Cmd {
		jobs, tenancy := m.jobs, m.tenancy
		tenancy.markStopping(s.ID)
		m.startTask("Stopping "+s.Name, func(ctx context.Context, report progress.Func) (effect, error) {
			var departure Departure
			err := departure.carryOut(ctx, jobs, s, how, report)
			tenancy.add(departure)
			return func(m *model) tea.Cmd {
				if len(departure.Parked.Commands) > 0 {
					m.show(&sheet{title: "To bring them back", style: theme.Accent, text: styled(theme.Plain, strings.Join(departure.Parked.Commands, "\n\n"))})
				}
				if err != nil {
					return nil
				}
				m.say(theme.Good, "Stopped %s.", s)
				// As with yarn-session.sh, stopping the session that the UI was opened on ends the UI.
				if s.ID == m.options.Open.ID || m.options.Start != nil && s.ID == m.options.Start.Session.ID {
					m.quitting = true
				}
				return m.refresh(s.ID)
			}, err
		})
		return nil
	}
}
