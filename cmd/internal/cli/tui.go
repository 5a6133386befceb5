package cli

import (
	"flinkctl/internal/advice"
	"flinkctl/internal/text"
	"flinkctl/tui"
)

func (a *app) openTUI(options tui.Options, withoutTerminal string) error {
	if a.json || !isTerminal(a.in) || !isTerminal(a.out) {
		return failure{advice.Errorf("the terminal UI needs a terminal, and has no JSON form").Next("%s", withoutTerminal), exitUsage}
	}
	options.Jobs = a.jobs
	departure, err := tui.Run(a.interruptible, options, a.progress())
	for _, s := range departure.Stopped {
		a.say("Stopped %s.", s)
	}
	a.sayParked(departure.Parked)
	a.sayRemoved(departure.Removed)
	for _, s := range departure.Kept {
		a.say("%s keeps running. Come back with: %s", s, text.Command("flinkctl", "session", "attach", s.ID))
	}
	if err == nil && departure.Context != "" && a.interruptible.Err() == nil {
		a.endProgress()
		return a.reopenIn(departure.Context)
	}
	return err
}
