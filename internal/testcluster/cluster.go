// Package testcluster runs a real one-node HDFS and YARN on loopback, from Hadoop's Maven artifacts.
package testcluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"flinkctl/daemon"
	"flinkctl/internal/dfs"
	"flinkctl/internal/hadoopconf"
	"flinkctl/internal/poll"
	"flinkctl/internal/store"
)

// Cluster is a running cluster whose files all lie under Dir.
type Cluster struct {
	Dir     string
	hadoop  string
	port    int
	daemons map[string]*exec.Cmd
}

// description lets another process use a cluster that is running already.
type description struct {
	Hadoop string
	Port   int
}

// Start formats and starts a cluster in dir, which must be empty.
func Start(ctx context.Context, dir string) (_ *Cluster, err error) {
	c := &Cluster{Dir: dir, daemons: map[string]*exec.Cmd{}}
	if c.hadoop, err = fetchHadoop(); err != nil {
		return nil, err
	}
	if c.port, err = freePorts(); err != nil {
		return nil, err
	}
	if err := errors.Join(c.writeFiles(nil), store.Save(c.path("cluster.json"), description{c.hadoop, c.port})); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, 3*time.Minute)
	defer cancel()
	if err := c.boot(ctx); err != nil {
		c.Stop()
		return nil, fmt.Errorf("starting the test cluster (its logs are in %s): %w", c.path("logs"), err)
	}
	return c, nil
}

// Join uses the cluster that another process started in dir.
func Join(dir string) (*Cluster, error) {
	d, err := store.Load[description](filepath.Join(dir, "cluster.json"))
	return &Cluster{Dir: dir, hadoop: d.Hadoop, port: d.Port, daemons: map[string]*exec.Cmd{}}, err
}

func (c *Cluster) boot(ctx context.Context) error {
	const hdfs, yarn = "org.apache.hadoop.hdfs.server.", "org.apache.hadoop.yarn.server."
	if err := c.start("resourcemanager", yarn+"resourcemanager.ResourceManager"); err != nil {
		return err
	}
	if output, err := c.java(hdfs+"namenode.NameNode", "-format", "-nonInteractive").CombinedOutput(); err != nil {
		return fmt.Errorf("formatting HDFS: %w\n%s", err, output)
	}
	if err := errors.Join(
		c.start("namenode", hdfs+"namenode.NameNode"),
		c.start("datanode", hdfs+"datanode.DataNode"),
		await(ctx, c.ResourceManagerURL()+"/ws/v1/cluster/info", "STARTED"),
		await(ctx, c.NameNodeURL()+"/jmx?qry=Hadoop:service=NameNode,name=FSNamesystemState", `"NumLiveDataNodes" : 1`),
		c.startNodeManager(ctx),
	); err != nil {
		return err
	}
	conf, err := hadoopconf.Load(c.ConfDir())
	if err != nil {
		return err
	}
	files := dfs.New(conf)
	defer files.Release()
	return files.MakeDir(ctx, dfs.Path{Authority: c.address(0), Name: conf.Home()})
}

func (c *Cluster) java(args ...string) *exec.Cmd {
	command := exec.Command("java", slices.Concat(openedPackages(), []string{
		"-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-Dcluster.log=INFO", "-Djava.io.tmpdir=" + c.path("tmp"),
		"-cp", c.Classpath() + ":" + c.hadoop,
	}, args)...)
	command.Env = append(os.Environ(), c.Environment()...)
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	daemon.DieWithParent(command.SysProcAttr)
	return command
}

func (c *Cluster) start(name string, args ...string) error {
	log, err := os.Create(c.path("logs", name+".log"))
	if err != nil {
		return err
	}
	defer log.Close()
	command := c.java(args...)
	command.Stdout, command.Stderr = log, log
	if err := command.Start(); err != nil {
		return err
	}
	c.daemons[name] = command
	return nil
}

func (c *Cluster) startNodeManager(ctx context.Context) error {
	if err := c.start("nodemanager", "org.apache.hadoop.yarn.server.nodemanager.NodeManager"); err != nil {
		return err
	}
	return await(ctx, c.ResourceManagerURL()+"/ws/v1/cluster/metrics", `"activeNodes":1`)
}

// StopNodeManager leaves the cluster with no node.
func (c *Cluster) StopNodeManager(ctx context.Context) error {
	command := c.daemons["nodemanager"]
	if command == nil {
		return errors.New("the NodeManager belongs to the process that started the cluster")
	}
	if command.ProcessState == nil {
		_ = command.Process.Signal(syscall.SIGTERM) // so that it takes its leave of the ResourceManager
		_ = command.Wait()
	}
	return await(ctx, c.ResourceManagerURL()+"/ws/v1/cluster/metrics", `"activeNodes":0`)
}

// RestartNodeManager gives it the default settings, with these on top.
func (c *Cluster) RestartNodeManager(ctx context.Context, settings map[string]string) error {
	if err := c.StopNodeManager(ctx); err != nil {
		return err
	}
	return errors.Join(c.writeFiles(settings), c.startNodeManager(ctx))
}

// StartZooKeeper adds the server that Flink's own high availability needs, and returns its address.
func (c *Cluster) StartZooKeeper() (string, error) {
	settings := fmt.Sprintf("dataDir=%s\nclientPortAddress=127.0.0.1\nclientPort=%d\nadmin.enableServer=false\ntickTime=500\n", c.path("data", "zookeeper"), c.port+zooKeeperPort)
	if err := os.WriteFile(c.path("zoo.cfg"), []byte(settings), 0o644); err != nil {
		return "", err
	}
	return c.address(zooKeeperPort), c.start("zookeeper", "org.apache.zookeeper.server.ZooKeeperServerMain", c.path("zoo.cfg"))
}

// Stop ends the daemons that this process started, and the containers of its NodeManager.
func (c *Cluster) Stop() {
	for _, command := range c.daemons {
		family := descendants(int32(command.Process.Pid))
		_ = command.Process.Kill()
		_ = command.Wait()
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

func (c *Cluster) path(elem ...string) string { return filepath.Join(c.Dir, filepath.Join(elem...)) }

// ConfDir is the cluster's HADOOP_CONF_DIR.
func (c *Cluster) ConfDir() string { return c.path("conf") }

// ContainerLogs is where the NodeManager keeps the logs of live applications.
func (c *Cluster) ContainerLogs() string { return c.path("data", "container-logs") }

// Classpath is the cluster's HADOOP_CLASSPATH.
func (c *Cluster) Classpath() string { return c.ConfDir() + ":" + filepath.Join(c.hadoop, "lib", "*") }

// Tool is the path of the hadoop, hdfs or yarn command.
func (c *Cluster) Tool(name string) string { return c.path("bin", name) }

// NameNodeURL is the root of HDFS's web interface.
func (c *Cluster) NameNodeURL() string { return "http://" + c.address(nameNodeWeb) }

// ResourceManagerURL is the root of YARN's web interface.
func (c *Cluster) ResourceManagerURL() string { return "http://" + c.address(resourceManagerWeb) }

// Environment returns the variables that point Hadoop's and Flink's tools at the cluster.
func (c *Cluster) Environment() []string {
	java, _ := exec.LookPath("java")
	java, _ = filepath.EvalSymlinks(java)
	return []string{"HADOOP_CONF_DIR=" + c.ConfDir(), "HADOOP_CLASSPATH=" + c.Classpath(), "JAVA_HOME=" + filepath.Dir(filepath.Dir(java))}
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

func await(ctx context.Context, url, wanted string) error {
	client := http.Client{Timeout: 5 * time.Second, Transport: &http.Transport{}}
	return poll.Until(ctx, func() (bool, error) {
		response, err := client.Get(url)
		if err != nil {
			return false, nil // it is still starting
		}
		defer response.Body.Close()
		body, _ := io.ReadAll(response.Body)
		return strings.Contains(string(body), wanted), nil
	})
}
