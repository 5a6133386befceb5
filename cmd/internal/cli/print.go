package cli

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"reflect"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"flinkctl/internal/progress"
	"flinkctl/internal/text"
	"flinkctl/session"
)

// printer owns the standard streams. Results go to stdout; progress and notices to stderr.
type printer struct {
	in, out, err  *os.File
	json, verbose bool
	quiet         bool // no steps, as the stock scripts have none
	printedJSON   bool
	started       time.Time

	mu       sync.Mutex
	waiting  *time.Timer
	transfer progress.Transfer // as last shown
	drawn    time.Time
	unclosed bool // a transfer's line has no line break yet
}

func newPrinter(in, out, err *os.File) *printer {
	return &printer{in: in, out: out, err: err, started: time.Now()}
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

func (p *printer) printJSON(value any) {
	if v := reflect.ValueOf(value); v.Kind() == reflect.Slice && v.Len() == 0 {
		value = []any{}
	}
	encoder := json.NewEncoder(p.out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)
	p.printedJSON = true
}

// say prints one line for people.
func (p *printer) say(format string, args ...any) {
	if !p.json {
		p.endProgress()
		fmt.Fprintln(p.out, text.Line(fmt.Sprintf(format, args...)))
	}
}

// result prints a command's outcome, as value with --json and else as a line.
func (p *printer) result(value any, format string, args ...any) {
	if p.say(format, args...); p.json {
		p.printJSON(value)
	}
}

func (p *printer) sayRemoved(removed []session.Leftover) {
	for _, leftover := range removed {
		p.say("Removed %s", leftover)
	}
}

// table prints value with --json, and else its rows in columns. No rows give the notice.
func (p *printer) table(value any, header string, rows [][]string, ifEmpty string) {
	if p.json {
		p.printJSON(value)
		return
	}
	if len(rows) == 0 {
		p.progress().Notice("%s", ifEmpty)
		return
	}
	rows = append([][]string{strings.Split(header, "|")}, rows...)
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i := range row {
			row[i] = text.Line(row[i])
			widths[i] = max(widths[i], ansi.StringWidth(row[i]))
		}
	}
	out := bufio.NewWriter(p.out)
	for _, row := range rows {
		line := ""
		for i, cell := range row {
			line += cell + strings.Repeat(" ", widths[i]-ansi.StringWidth(cell)+2)
		}
		fmt.Fprintln(out, strings.TrimRight(line, " "))
	}
	_ = out.Flush()
}

// confirm asks a yes-or-no question. Without a terminal the answer is no.
func (a *app) confirm(problem error, question string) bool {
	if !isTerminal(a.in) || !isTerminal(a.err) {
		return false
	}
	a.endProgress()
	fmt.Fprintf(a.err, "%s\n%s [y/N] ", text.Block(problem.Error()), question)
	select {
	case answer := <-lines(a.in):
		return strings.EqualFold(answer, "y") || strings.EqualFold(answer, "yes")
	case <-a.interruptible.Done():
		return false
	}
}

// lines delivers a stream's trimmed lines, and is closed at its end.
func lines(in io.Reader) <-chan string {
	all := make(chan string)
	go func() {
		defer close(all)
		for scanner := bufio.NewScanner(in); scanner.Scan(); {
			all <- strings.TrimSpace(scanner.Text())
		}
	}()
	return all
}

// reasonDelay hides the reasons that every healthy start passes through.
const reasonDelay = 1500 * time.Millisecond

func (p *printer) progress() progress.Func {
	return func(event progress.Event) {
		p.mu.Lock()
		defer p.mu.Unlock()
		switch event := event.(type) {
		case progress.Step:
			if p.stopWaiting(); !p.quiet || p.verbose {
				p.note(event.Text + "…")
			}
		case progress.Notice:
			p.note(event.Text)
		case progress.Waiting:
			if p.stopWaiting(); event.Reason != "" {
				p.waiting = time.AfterFunc(reasonDelay, func() { p.progress().Notice("  %s", event.Reason) })
			}
		case progress.Transfer:
			p.drawTransfer(event)
		}
	}
}

func (p *printer) note(line string) {
	if p.closeLine(); p.verbose {
		line = fmt.Sprintf("%6.3fs %s", time.Since(p.started).Seconds(), line)
	}
	fmt.Fprintln(p.err, text.Line(line))
}

func (p *printer) drawTransfer(t progress.Transfer) {
	interval, onTerminal := 2*time.Second, isTerminal(p.err)
	if onTerminal {
		interval = 50 * time.Millisecond
	}
	if p.quiet || t.Total < 1<<20 || t == p.transfer || t.Done < t.Total && time.Since(p.drawn) < interval {
		return
	}
	p.drawn, p.transfer = time.Now(), t
	line := fmt.Sprintf("  %s %s of %s", text.Bar(float64(t.Done)/float64(t.Total), 24), text.Bytes(t.Done), text.Bytes(t.Total))
	if p.unclosed = onTerminal; onTerminal {
		fmt.Fprint(p.err, "\r"+line+ansi.EraseLineRight)
	} else {
		fmt.Fprintln(p.err, line)
	}
}

func (p *printer) stopWaiting() {
	if p.waiting != nil {
		p.waiting.Stop()
	}
}

func (p *printer) closeLine() {
	if p.unclosed {
		fmt.Fprintln(p.err)
	}
	p.unclosed = false
}

func (p *printer) endProgress() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.stopWaiting()
	p.closeLine()
}
