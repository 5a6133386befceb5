// Package testcluster runs a real one-node HDFS and YARN on loopback, from Hadoop's Maven artifacts.
package testcluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"flinkctl/internal/hadoopconf"
	"flinkctl/internal/hadoopweb"
	"flinkctl/internal/poll"
	"flinkctl/internal/store"
	"flinkctl/internal/text"
)

// DefaultHadoop is the release that a cluster runs unless told otherwise.
const DefaultHadoop = "3.4.1"

// Options say what kind of cluster to run. The zero value is the simplest.
type Options struct {
	Hadoop   string // the release; those before 3 run on Java 8
	Kerberos bool   // with a KDC, SPNEGO, ACLs and encrypted block transfer
	HA       bool   // with a second NameNode and ResourceManager
	TLS      bool   // on YARN's web ports
	Fair     bool   // the fair scheduler in place of the capacity scheduler
	// Unhurried keeps Hadoop's own timers and the JVMs' own options, as benchmarks must. Tests are quicker without.
	Unhurried bool
}

// Cluster is a running cluster whose files all lie under Dir.
type Cluster struct {
	description
	Dir     string
	daemons map[string]*exec.Cmd
	active  map[Master]int // 1 or 2
}

// description lets another process use a cluster that is running already.
type description struct {
	Options
	Jars, JavaHome string
	Port           int
}

// Start formats and starts a cluster in dir, which must be empty.
func Start(ctx context.Context, dir string, options Options) (_ *Cluster, err error) {
	c := &Cluster{description{Options: options}, dir, map[string]*exec.Cmd{}, map[Master]int{NameNode: 1, ResourceManager: 1}}
	if c.Jars, err = fetchHadoop(c.Release()); err != nil {
		return nil, err
	}
	if c.JavaHome, err = JavaHome(text.Either(c.isHadoop2(), "8", UsualJava)); err != nil {
		return nil, err
	}
	if c.Port, err = freePorts(); err != nil {
		return nil, err
	}
	if err := errors.Join(c.writeFiles(nil), store.Save(c.path("cluster.json"), c.description)); err != nil {
		return nil, err
	}
	if err := c.boot(ctx); err != nil {
		c.Stop()
		return nil, fmt.Errorf("starting the test cluster (its logs are in %s): %w", c.path("logs"), err)
	}
	return c, nil
}

// Join uses the cluster that another process started in dir.
func Join(dir string) (*Cluster, error) {
	d, err := store.Load[description](filepath.Join(dir, "cluster.json"))
	return &Cluster{d, dir, map[string]*exec.Cmd{}, map[Master]int{NameNode: 1, ResourceManager: 1}}, err
}

// Release is the version of Hadoop.
func (o Options) Release() string { return cmp.Or(o.Hadoop, DefaultHadoop) }

func (o Options) isHadoop2() bool { return strings.HasPrefix(o.Hadoop, "2.") }

func (c *Cluster) boot(ctx context.Context) error {
	if err := c.secure(ctx); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, 3*time.Minute)
	defer cancel()
	for _, step := range []func(context.Context) error{c.startMasters, c.makeHomes, c.startNodeManager} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

// makeHomes lays out HDFS as an administrator would.
func (c *Cluster) makeHomes(ctx context.Context) (err error) {
	type directory struct{ path, owner, mode string }
	dirs := []directory{{"/user/" + hadoopconf.AccountName(), hadoopconf.AccountName(), "700"}}
	for _, shared := range []string{"/savepoints", "/checkpoints", "/provided"} {
		dirs = append(dirs, directory{shared, hadoopconf.AccountName(), "1777"})
	}
	if c.Kerberos {
		dirs = []directory{{"/user/" + Alice, Alice, "700"}, {"/user/" + Bob, Bob, "700"}, {"/tmp", "hdfs", "1777"}, {"/tmp/logs", "yarn", "1777"}}
	}
	for _, dir := range dirs {
		err = cmp.Or(err, c.WebHDFS(ctx, dir.path, "MKDIRS"), c.WebHDFS(ctx, dir.path, "SETOWNER&owner="+dir.owner), c.WebHDFS(ctx, dir.path, "SETPERMISSION&permission="+dir.mode))
	}
	return err
}

// WebHDFS changes a path as HDFS's administrator. The operation may carry further parameters.
func (c *Cluster) WebHDFS(ctx context.Context, path, operation string) error {
	reply, status, err := c.ask(ctx, http.MethodPut, c.webURL(NameNode, c.active[NameNode])+"/webhdfs/v1"+path+"?op="+operation)
	if err == nil && status != http.StatusOK {
		err = fmt.Errorf("%s on %s: %s", operation, path, reply)
	}
	return err
}

func (c *Cluster) ask(ctx context.Context, method, url string) (reply string, status int, err error) {
	conf, err := c.Conf(hdfsPrincipal)
	if err != nil {
		return "", 0, err
	}
	request, err := http.NewRequestWithContext(ctx, method, url, nil)
	if err != nil {
		return "", 0, err
	}
	request.Close = true
	response, err := hadoopweb.NewClient(conf).Do(request)
	if err != nil {
		return "", 0, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return string(body), response.StatusCode, err
}

func (c *Cluster) await(ctx context.Context, url, wanted string) error {
	var reply string
	var last error
	if err := poll.Until(ctx, func() (bool, error) {
		reply, _, last = c.ask(ctx, http.MethodGet, url)
		return strings.Contains(reply, wanted), c.checkAlive()
	}); err != nil {
		return errors.Join(fmt.Errorf("waiting for %s at %s, which gave %.200q: %w", wanted, url, reply, err), last)
	}
	return nil
}

func (c *Cluster) awaitNodes(ctx context.Context, count int) error {
	return c.await(ctx, c.ResourceManagerURL()+"/ws/v1/cluster/metrics", fmt.Sprint(`"activeNodes":`, count))
}

func (c *Cluster) startNodeManager(ctx context.Context) error {
	if err := c.start("nodemanager", c.java("nodemanager", "org.apache.hadoop.yarn.server.nodemanager.NodeManager")); err != nil {
		return err
	}
	return c.awaitNodes(ctx, 1)
}

// StopNodeManager leaves the cluster with no node.
func (c *Cluster) StopNodeManager(ctx context.Context) error {
	c.end("nodemanager", true) // so that it takes its leave of the ResourceManager
	return c.awaitNodes(ctx, 0)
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
	settings := fmt.Sprintf("dataDir=%s\nclientPortAddress=127.0.0.1\nclientPort=%d\nadmin.enableServer=false\ntickTime=500\n", c.path("data", "zookeeper"), c.Port+zooKeeperPort)
	if err := c.write("zoo.cfg", settings); err != nil {
		return "", err
	}
	return c.address(zooKeeperPort), c.start("zookeeper", c.java("zookeeper", "org.apache.zookeeper.server.ZooKeeperServerMain", c.path("zoo.cfg")))
}

func (c *Cluster) path(elem ...string) string { return filepath.Join(c.Dir, filepath.Join(elem...)) }

// ConfDir is the cluster's HADOOP_CONF_DIR.
func (c *Cluster) ConfDir() string { return c.path("conf") }

// ContainerLogs is where the NodeManager keeps the logs of live applications.
func (c *Cluster) ContainerLogs() string { return c.path("data", "container-logs") }

// Classpath is the cluster's HADOOP_CLASSPATH.
func (c *Cluster) Classpath() string { return c.ConfDir() + ":" + filepath.Join(c.Jars, "lib", "*") }

// Tool is the path of the hadoop, hdfs or yarn command.
func (c *Cluster) Tool(name string) string { return c.path("bin", name) }

// ResourceManagerURL is the root of YARN's web interface.
func (c *Cluster) ResourceManagerURL() string {
	return c.webURL(ResourceManager, c.active[ResourceManager])
}

// Environment returns the variables that point Hadoop's and Flink's tools at the cluster, under Kerberos as Alice.
func (c *Cluster) Environment() []string {
	variables := []string{"HADOOP_CONF_DIR=" + c.ConfDir(), "HADOOP_CLASSPATH=" + c.Classpath(), "JAVA_HOME=" + c.JavaHome}
	if c.Kerberos {
		variables = append(variables, "KRB5_CONFIG="+c.RealmFile(), "KRB5CCNAME=FILE:"+c.TicketCache(Alice), "JVM_ARGS="+c.realmOption())
	}
	return variables
}
