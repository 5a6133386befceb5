package plugins

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"github.com/hashicorp/go-plugin/runner"

	"flinkctl/daemon"
	"flinkctl/plugins/sdk"
)

// guardScript leads a plugin's process group, and waits on a pipe that only flinkctl holds open. So
// however flinkctl ends, the plugin and its children end too, on any system and whatever state they are in.
const guardScript = `trap '' HUP INT TERM; read -r _; rm -rf "$1"; kill -s KILL 0`

// process is a running plugin. It is go-plugin's runner, because the stock one shares flinkctl's
// stdin with the plugin and kills none of its children.
type process struct {
	// connect waits for the handshake.
	connect func() (sdk.PluginClient, error)
	output  output
	exited  chan struct{}

	command        *exec.Cmd
	stdout, stderr io.ReadCloser

	mu       sync.Mutex
	killed   bool
	guard    *exec.Cmd
	lifeline io.Closer
	sockets  string
}

func newProcess(path string, environment []string) *process {
	p := &process{exited: make(chan struct{})}
	client := plugin.NewClient(&plugin.ClientConfig{
		HandshakeConfig: sdk.Handshake, Plugins: plugin.PluginSet{sdk.TransportName: &sdk.Transport{}},
		AllowedProtocols: []plugin.Protocol{plugin.ProtocolGRPC}, SkipHostEnv: true,
		Logger: hclog.NewNullLogger(), Stderr: &p.output, SyncStdout: &p.output, SyncStderr: &p.output,
		UnixSocketConfig: &plugin.UnixSocketConfig{TempDir: socketRoot()},
		RunnerFunc: func(_ hclog.Logger, template *exec.Cmd, sockets string) (runner.Runner, error) {
			p.command = &exec.Cmd{Path: path, Args: []string{path}, Dir: filepath.Dir(path), Env: append(environment, template.Env...)}
			return p, p.startGuard(sockets)
		},
	})
	p.connect = sync.OnceValues(func() (sdk.PluginClient, error) {
		protocol, err := client.Client()
		if err != nil {
			return nil, err
		}
		service, err := protocol.Dispense(sdk.TransportName)
		if err != nil {
			return nil, err
		}
		go func() { <-p.exited; _ = protocol.Close() }()
		return service.(sdk.PluginClient), nil
	})
	return p
}

// socketRoot leaves room within the hundred bytes that the path of a socket may have.
func socketRoot() string {
	if dir := os.TempDir(); len(dir) < 60 && filepath.IsAbs(dir) {
		return dir
	}
	return "/tmp"
}

func (p *process) startGuard(sockets string) (err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.killed {
		return errors.Join(os.ErrProcessDone, os.Remove(sockets))
	}
	guard := exec.Command("/bin/sh", "-c", guardScript, "flinkctl-plugin-guard", sockets)
	guard.Env, guard.SysProcAttr = []string{"PATH=/usr/bin:/bin"}, &syscall.SysProcAttr{Setpgid: true}
	p.sockets = sockets
	if p.lifeline, err = guard.StdinPipe(); err != nil {
		return err
	}
	if err = guard.Start(); err == nil {
		p.guard = guard
	}
	return err
}

func (p *process) Start(context.Context) (err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.killed {
		return os.ErrProcessDone
	}
	p.command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: p.guard.Process.Pid}
	daemon.DieWithParent(p.command.SysProcAttr) // in case it leaves the group
	if p.stdout, err = p.command.StdoutPipe(); err != nil {
		return err
	}
	if p.stderr, err = p.command.StderrPipe(); err != nil {
		return err
	}
	return p.command.Start()
}

func (p *process) Kill(context.Context) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.killed = true; p.guard != nil {
		_ = syscall.Kill(-p.guard.Process.Pid, syscall.SIGKILL)
		if p.command.Process != nil {
			_ = p.command.Process.Kill()
		}
		_ = p.guard.Wait()
		p.guard = nil
	}
	return os.RemoveAll(p.sockets)
}

func (p *process) Wait(context.Context) error {
	defer close(p.exited)
	return p.command.Wait()
}

func isClosed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}

func (p *process) Stdout() io.ReadCloser           { return p.stdout }
func (p *process) Stderr() io.ReadCloser           { return p.stderr }
func (p *process) Name() string                    { return p.command.Path }
func (p *process) ID() string                      { return strconv.Itoa(p.command.Process.Pid) }
func (p *process) Diagnose(context.Context) string { return "" }

func (p *process) PluginToHost(network, address string) (string, string, error) {
	if network != "unix" { // any account could call it
		return "", "", errors.New("it does not listen on a Unix socket")
	}
	return network, address, nil
}

func (p *process) HostToPlugin(network, address string) (string, string, error) {
	return network, address, nil
}

// output keeps the end of what a plugin prints.
type output struct {
	mu   sync.Mutex
	tail []byte
}

const outputLimit = 64 << 10

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.tail = append(o.tail, p...)
	o.tail = o.tail[max(0, len(o.tail)-outputLimit):]
	return len(p), nil
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return string(o.tail)
}

// lastWords is the line that most likely says why a plugin died.
func lastWords(output string) string {
	if line := regexp.MustCompile(`(?m)^(panic|fatal error): .*`).FindString(output); line != "" {
		return line
	}
	output = strings.TrimSpace(output)
	return output[strings.LastIndexByte(output, '\n')+1:]
}
