// Package progress defines the events that long work reports and that the CLI and the TUI draw.
package progress

import "fmt"

// Event is one of the types below.
type Event interface{ event() }

// Step starts a phase of the work and ends the one before.
type Step struct{ Text string }

// Transfer is how far the current step's upload or download has come, in bytes.
type Transfer struct{ Done, Total int64 }

// Waiting is why the current step does not advance, in the words of the system that it waits for.
type Waiting struct{ Reason string }

// Notice is something that the user should know, though the work goes on.
type Notice struct{ Text string }

// Submitted says that a cluster has accepted a job.
type Submitted struct {
	JobID string
	// Announced means that Flink's client has said so on stdout.
	Announced bool
}

func (Step) event()      {}
func (Transfer) event()  {}
func (Waiting) event()   {}
func (Notice) event()    {}
func (Submitted) event() {}

// Func receives events, possibly from several goroutines at once.
type Func func(Event)

// Discard ignores all events.
func Discard(Event) {}

// Step reports a Step.
func (f Func) Step(format string, args ...any) { f(Step{fmt.Sprintf(format, args...)}) }

// Notice reports a Notice.
func (f Func) Notice(format string, args ...any) { f(Notice{fmt.Sprintf(format, args...)}) }
