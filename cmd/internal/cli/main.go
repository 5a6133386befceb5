// Package cli is flinkctl's command line: it parses, calls and prints.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"flinkctl/internal/advice"
	"flinkctl/internal/text"
	"flinkctl/session"
	"flinkctl/submit"
)

// Exit codes. An interrupted command exits with 128 plus the signal's number.
const (
	exitFailed  = 1
	exitUsage   = 2
	exitPartial = 3
	// exitStockSetUp is bin/flink's code for a configuration that cannot be loaded.
	exitStockSetUp = 31
)

// The names of the stock scripts, which flinkctl stands in for when it is run through such a link.
const (
	stockFlink       = "flink"
	stockYARNSession = "yarn-session.sh"
)

// app is one run of the program.
type app struct {
	*printer
	sessions *session.Manager
	jobs     *submit.Manager
	stock    bool // behave as a stock script
	yes      bool
	context  string
	timeout  time.Duration

	// interruptible ends on a signal. A command's own context also ends at --timeout.
	interruptible context.Context
	// outlivesHangUp, if set, says whether the command should go on although its terminal is gone.
	outlivesHangUp atomic.Pointer[func() bool]
}

func newApp() *app {
	sessions := session.NewManager()
	return &app{printer: newPrinter(os.Stdin, os.Stdout, os.Stderr), sessions: sessions, jobs: &submit.Manager{Sessions: sessions}}
}

// Main runs the program, and returns its exit code.
func Main(argv []string) int {
	a := newApp()
	defer a.closePlugins()
	a.watchSignals()
	root := a.root(filepath.Base(argv[0]))
	if len(argv) > 1 && strings.HasPrefix(argv[1], cobra.ShellCompRequestCmd) {
		return a.exit(root, a.answerShell(root, argv[1:]))
	}
	command, args, err := normalize(root, argv[1:], a.stock)
	if err == nil {
		root.SetArgs(args)
		command, err = root.ExecuteC()
	}
	return a.exit(command, err)
}

// interrupted is the cause of a context that a signal has ended.
type interrupted struct{ signal syscall.Signal }

func (interrupted) Error() string { return "interrupted" }

func (a *app) watchSignals() {
	ctx, cancel := context.WithCancelCause(context.Background())
	a.interruptible = ctx
	signals := make(chan os.Signal, 4)
	// Catching SIGPIPE turns a closed pipe into a write error, instead of death in the middle of a change.
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM, syscall.SIGPIPE)
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	go func() {
		for received := range signals {
			if outlives := a.outlivesHangUp.Load(); received == syscall.SIGPIPE || received == syscall.SIGHUP && outlives != nil && (*outlives)() {
				continue
			}
			number, _ := received.(syscall.Signal)
			cancel(interrupted{number})
			signal.Reset(syscall.SIGINT) // a second Ctrl-C does not wait for the tidying up
		}
	}()
}

// finishDespiteHangUp is for work that would leave jobs stopped if it were cut off.
func (a *app) finishDespiteHangUp() { a.outlivesHangUp.Store(new(func() bool { return true })) }

// saveMemory is for a command that may upload. The HDFS library allocates every packet anew. At the
// usual pace that garbage would be a third of the process, and each further core holds more of it.
func saveMemory() {
	debug.SetGCPercent(25)
	runtime.GOMAXPROCS(min(runtime.GOMAXPROCS(0), 2))
}

// limited applies --timeout.
func (a *app) limited(ctx context.Context) (context.Context, context.CancelFunc) {
	if a.timeout <= 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeoutCause(ctx, a.timeout, advice.Errorf("timed out after %s", a.timeout).Next("Allow more time with --timeout."))
}

// failure marks an error that came from doing a command, and so is not cobra's complaint about its usage.
type failure struct {
	error
	code int
}

func (f failure) Unwrap() error { return f.error }

func usagef(format string, args ...any) error { return failure{fmt.Errorf(format, args...), exitUsage} }

// action adapts a command's work to cobra.
func (a *app) action(work func(ctx context.Context, args []string) error) func(*cobra.Command, []string) error {
	return func(_ *cobra.Command, args []string) error {
		ctx, cancel := a.limited(a.interruptible)
		defer cancel()
		err := work(ctx, args)
		if _, classified := errors.AsType[failure](err); err != nil && !classified {
			return failure{err, exitFailed}
		}
		return err
	}
}

func (a *app) exit(command *cobra.Command, err error) int {
	a.endProgress()
	if err == nil {
		return 0
	}
	code, next := exitUsage, advice.Of(err)
	if f, ok := errors.AsType[failure](err); ok {
		code = f.code
	}
	if signal, ok := errors.AsType[interrupted](err); ok {
		code = 128 + int(signal.signal)
	}
	out := a.err
	if code == exitUsage && next == "" {
		next = fmt.Sprintf("See \"%s --help\".", command.CommandPath())
	}
	if code == exitUsage && a.stock {
		code, out = exitFailed, a.out
	}
	if a.json && !a.printedJSON {
		a.printJSON(map[string]string{"error": text.Block(err.Error()), "next": text.Block(next)})
	}
	fmt.Fprintln(out, "flinkctl:", text.Block(err.Error()))
	if next != "" {
		fmt.Fprintln(out, text.Block(strings.TrimSpace(next)))
	}
	return code
}
