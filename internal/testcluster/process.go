package testcluster

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/shirou/gopsutil/v4/process"

	"flinkctl/daemon"
	"flinkctl/internal/text"
)

// Hasty are JVM options that give up peak speed and the verification of classes, for a quicker start.
const Hasty = "-XX:TieredStopAtLevel=1 -XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote"

// haste is for the JVMs that a benchmark would time.
func (c *Cluster) haste() string { return text.When(!c.Unhurried, Hasty+" -XX:+UseSerialGC") }

// jvmOptions lets Hadoop reflect on the JDK, as its own scripts do from Java 17.
func (c *Cluster) jvmOptions() []string {
	options := []string{"-XX:+IgnoreUnrecognizedVMOptions"}
	for name := range strings.FieldsSeq("io lang lang.reflect math net text util util.concurrent util.zip") {
		options = append(options, "--add-opens=java.base/java."+name+"=ALL-UNNAMED")
	}
	if c.Kerberos {
		options = append(options, c.realmOption())
	}
	return options
}

// java gives a daemon the classes in its own directory, if it has any, ahead of Hadoop's.
func (c *Cluster) java(name string, args ...string) *exec.Cmd {
	command := exec.Command(filepath.Join(c.JavaHome, "bin", "java"), slices.Concat(c.jvmOptions(), strings.Fields(Hasty), []string{
		"-Xmx512m", "-XX:+UseSerialGC", "-Dcluster.log=INFO", "-Djava.io.tmpdir=" + c.path("tmp"),
		"-cp", c.path("classes", name) + ":" + c.Classpath() + ":" + c.Jars,
	}, args)...)
	command.Env = append(os.Environ(), "JAVA_HOME="+c.JavaHome, "HADOOP_CONF_DIR="+c.ConfDir())
	return command
}

func run(command *exec.Cmd) error {
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", command.Path, err, output)
	}
	return nil
}

func (c *Cluster) start(name string, command *exec.Cmd) error {
	log, err := os.OpenFile(c.path("logs", name+".log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	defer log.Close()
	command.Stdout, command.Stderr, command.SysProcAttr = log, log, &syscall.SysProcAttr{Setsid: true}
	daemon.DieWithParent(command.SysProcAttr)
	if err := command.Start(); err != nil {
		return err
	}
	c.daemons[name] = command
	return nil
}

func (c *Cluster) checkAlive() error {
	for name, command := range c.daemons {
		if !daemon.Identify(command.Process.Pid).Alive() {
			return fmt.Errorf("the %s has died", name)
		}
	}
	return nil
}

func (c *Cluster) end(name string, gently bool) {
	if command := c.daemons[name]; command != nil {
		_ = command.Process.Signal(map[bool]syscall.Signal{true: syscall.SIGTERM, false: syscall.SIGKILL}[gently])
		_ = command.Wait()
		delete(c.daemons, name)
	}
}

// Stop ends the daemons that this process started, and the containers of its NodeManager.
func (c *Cluster) Stop() {
	for name, command := range c.daemons {
		family := descendants(int32(command.Process.Pid))
		c.end(name, false)
		for _, member := range family {
			_ = member.Kill()
		}
	}
}

func descendants(pid int32) []*process.Process {
	all, _ := process.Processes()
	var family []*process.Process
	for _, p := range all {
		if parent, _ := p.Ppid(); parent == pid {
			family = append(append(family, p), descendants(p.Pid)...)
		}
	}
	return family
}

// freePorts finds a free run of ports below those that the kernel hands out by itself.
func freePorts() (int, error) {
	for first := 21000; first < 30000; first += 100 {
		free := 0
		for port := first; port < first+portCount; port++ {
			if listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port)); err == nil && listener.Close() == nil {
				free++
			}
		}
		if free == portCount {
			return first, nil
		}
	}
	return 0, errors.New("no free ports for the test cluster")
}
