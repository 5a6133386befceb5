package e2e

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"charm.land/cvt"
	"github.com/shirou/gopsutil/v4/process"
)

func TestALargeFleetIsAskedSparingly(t *testing.T) {
	u, fleet := fleetUser(localUser(t), 200, 2)
	listed := u.try("list").exits(3, "team-0 (application_1_0001)", "team-1 (application_1_0002)", "does not answer")
	equal(u, "the number of listed jobs", strings.Count(listed.stdout, "pipeline-"), 198*jobsEach)

	_, observed := fleet.asked()
	term := u.openTerminal().sees("Jobs 1980", "Sessions 200", "1.2k").sees("team-0 SILENT", "team-1 SILENT")
	if _, detailed := fleet.asked(); detailed-observed > 60 {
		t.Errorf("a screen of 30 lines asked about %d jobs", detailed-observed)
	}
	term.types("q").result().exits(0)
	term.isRestored()

	u.useWebhook() // a plugin that listens must cost no second listing
	before, _ := fleet.asked()
	opened := time.Now()
	u.openTerminal()
	u.eventually(func() error {
		if listings, _ := fleet.asked(); listings < before+2 {
			return fmt.Errorf("there were only %d listings", listings-before)
		}
		return nil
	})
	if waited := time.Since(opened); waited < 5*time.Second {
		t.Errorf("two listings came within %s", waited)
	}
}

func TestSessionsOnScreenAreSeenToEnd(t *testing.T) {
	t.Parallel()
	u, fleet := fleetUser(localUser(t), 3, 0)
	term := u.openTerminalOf(120, 80).sees("Jobs 30", "Sessions 3")
	fleet.kill(0)
	fleet.kill(1) // so that one at least is not selected
	term.sees("Sessions 1").types("q").result().exits(0)
}

// stopwatch is a screen that notes when a text arrives on it.
type stopwatch struct {
	mu      sync.Mutex
	screen  *cvt.Emulator
	awaited string
	arrived chan time.Time
}

func newStopwatch(width, height int) *stopwatch {
	s := &stopwatch{screen: cvt.NewEmulator(width, height), arrived: make(chan time.Time, 1)}
	go func() { _, _ = io.Copy(io.Discard, s.screen) }()
	return s
}

func (s *stopwatch) Write(p []byte) (int, error) {
	now := time.Now()
	s.mu.Lock()
	defer s.mu.Unlock()
	n, err := s.screen.Write(p)
	if s.awaited != "" && strings.Contains(s.screen.String(), s.awaited) {
		s.awaited = ""
		s.arrived <- now
	}
	return n, err
}

// until returns the milliseconds from start until the text is on its way to the screen.
func (s *stopwatch) until(u *user, awaited string, start time.Time, cause func()) float64 {
	s.mu.Lock()
	s.awaited = awaited
	s.mu.Unlock()
	cause()
	select {
	case at := <-s.arrived:
		return at.Sub(start).Seconds() * 1000
	case <-time.After(patience):
		u.Fatalf("%q never came", awaited)
		return 0
	}
}

func percentile(values []float64, share int) float64 {
	return slices.Sorted(slices.Values(values))[(len(values)-1)*share/100]
}

// BenchmarkFleet measures the built program from outside, on a terminal of 200x50.
func BenchmarkFleet(b *testing.B) {
	for _, applications := range []int{200, 2000} {
		b.Run(fmt.Sprint(applications), func(b *testing.B) {
			const hung = 2
			u, _ := fleetUser(localUser(b), applications, hung)
			jobs := (applications - hung) * jobsEach
			var lists, frames, tables, keys, filters []float64
			for range rounds {
				start := time.Now()
				u.try("list").exits(3, "team-0")
				lists = append(lists, time.Since(start).Seconds()*1000)
			}
			var term *terminal
			var watch *stopwatch
			for round := range rounds {
				watch = newStopwatch(200, 50)
				start := time.Now()
				frames = append(frames, watch.until(u, "quit", start, func() { term = u.onTerminal(200, 50, watch) }))
				tables = append(tables, watch.until(u, fmt.Sprint("Jobs ", jobs), start, func() {}))
				if round < rounds-1 {
					term.types("q").result()
				}
			}
			time.Sleep(5 * time.Second)
			term.types("g")
			for row := 2; row < 202; row++ {
				time.Sleep(30 * time.Millisecond) // as a held key repeats
				keys = append(keys, watch.until(u, fmt.Sprintf("%d of %d", row, jobs+hung), time.Now(), func() { term.types("j") }))
			}
			const typed = "pipeline-12"
			term.types("/")
			for i := range typed {
				time.Sleep(100 * time.Millisecond)
				filters = append(filters, watch.until(u, "/"+typed[:i+1], time.Now(), func() { term.types(typed[i : i+1]) }))
			}
			term.types(esc)
			time.Sleep(5 * time.Second)

			const idle = 30 * time.Second
			program, err := process.NewProcess(int32(term.Process.Pid))
			u.must(err)
			busy, err := program.Percent(idle)
			u.must(err)
			peakKB := float64(u.kilobytesIn("VmHWM", term.Process.Pid))
			term.types("q").result().exits(0)
			for unit, value := range map[string]float64{
				"list-ms": percentile(lists, 50), "first-frame-ms": percentile(frames, 50), "whole-table-ms": percentile(tables, 50),
				"key-ms": percentile(keys, 50), "key-p99-ms": percentile(keys, 99), "filter-key-ms": percentile(filters, 50),
				"idle-cpu-%": busy, "peak-MB": peakKB / 1024, "ns/op": 0,
			} {
				b.ReportMetric(value, unit)
			}
		})
	}
}
