package session

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"

	"flinkctl/daemon"
	"flinkctl/internal/advice"
	"flinkctl/internal/flinkconf"
	"flinkctl/internal/hadooprpc"
	"flinkctl/internal/progress"
	"flinkctl/internal/text"
	"flinkctl/internal/yarn"
)

const (
	masterEnvironment      = "containerized.master.env."
	taskManagerEnvironment = "containerized.taskmanager.env."
	// maxVariableSize is Linux's limit on one variable of a new process.
	maxVariableSize = 128 << 10
)

var defaultHadoopClasspath = []string{
	"$HADOOP_CONF_DIR",
	"$HADOOP_COMMON_HOME/share/hadoop/common/*", "$HADOOP_COMMON_HOME/share/hadoop/common/lib/*",
	"$HADOOP_HDFS_HOME/share/hadoop/hdfs/*", "$HADOOP_HDFS_HOME/share/hadoop/hdfs/lib/*",
	"$HADOOP_YARN_HOME/share/hadoop/yarn/*", "$HADOOP_YARN_HOME/share/hadoop/yarn/lib/*",
}

func (b *yarnBackend) launch(ctx context.Context, plan *Plan, report progress.Func) (err error) {
	defer b.files.Release()
	launch := &plan.yarn
	submission := launch.submission
	r := newRecord(plan)
	r.StagingBase, r.ResourceManagers = launch.area.Base.String(), b.client.Addresses
	if submission.Tokens, r.TokensEnd, err = b.tokens(ctx, plan); err != nil {
		return err
	}
	if !r.TokensEnd.IsZero() {
		report.Notice("This cluster %s", outlivesTokens(r.TokensEnd))
	}
	if err := r.save(); err != nil {
		return err
	}
	report.Step("Staging %s in %s", text.Count(len(plan.Files), "file"), plan.Staging)
	if submission.Resources, err = launch.area.Upload(ctx, submission.ID, plan.Files, launch.replication, report); err != nil {
		return err
	}
	if submission.Environment, err = b.environment(plan, submission.Resources); err != nil {
		return err
	}
	report.Step("Waiting for YARN to place %s", submission.ID)
	launch.submitted = true
	// Once sent, the request is seen through, or it could arrive after its own withdrawal.
	err = b.client.Submit(context.WithoutCancel(ctx), submission)
	if _, refused := errors.AsType[*hadooprpc.Exception](err); refused {
		return advice.Errorf("YARN refuses the application: %w", err).Next("Check the queue, the node label and the size of the JobManager.")
	}
	return err
}

var variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// environment is how the JobManager learns which files to give its TaskManagers.
func (b *yarnBackend) environment(plan *Plan, resources []yarn.Resource) (map[string]string, error) {
	launch := &plan.yarn
	env := map[string]string{}
	for key, setting := range plan.Settings {
		name, forMaster := strings.CutPrefix(key, masterEnvironment)
		name, forWorkers := strings.CutPrefix(name, taskManagerEnvironment)
		if (forMaster || forWorkers) && !variableName.MatchString(name) {
			return nil, advice.Errorf("%q (from %s) is not the name of an environment variable", name, setting.Origin).Next("Use letters, digits and _ only.")
		}
		if forMaster {
			env[name] = daemon.ContainerValue(setting.Value)
		}
	}
	var shipped []string
	for _, resource := range announceCredentials(env, plan.Settings, resources) {
		if descriptor := describe(resource, plan.Flink.Version); resource.Key == launch.shipment.dist {
			env["_FLINK_DIST_JAR"] = descriptor
		} else {
			shipped = append(shipped, descriptor)
		}
	}
	if env["_CLIENT_SHIP_FILES"] = strings.Join(shipped, ";"); len(env["_CLIENT_SHIP_FILES"]) > maxVariableSize-32 {
		return nil, advice.Errorf("%d files are more than Flink can pass on to its TaskManagers", len(resources)).Next("Pack some into an archive, and name it in yarn.ship-archives.")
	}

	hadoop := b.files.Conf.List("yarn.application.classpath")
	if own := plan.Settings.Get("flink.yarn.application.classpath"); own != "" {
		hadoop = strings.Fields(strings.ReplaceAll(own, ",", " "))
	} else if len(hadoop) == 0 {
		hadoop = defaultHadoopClasspath
	}
	env["_FLINK_CLASSPATH"] = strings.Join(launch.shipment.order, ":")
	env["CLASSPATH"] = strings.TrimPrefix(env["CLASSPATH"]+":"+env["_FLINK_CLASSPATH"]+":"+strings.Join(hadoop, ":"), ":")
	env["_FLINK_YARN_FILES"], env["_CLIENT_HOME_DIR"], env["_APP_ID"] = plan.Staging, launch.area.Base.String(), plan.Session.ID
	env["FLINK_LIB_DIR"], env["FLINK_OPT_DIR"] = "./lib", "./opt"
	env["HADOOP_USER_NAME"] = daemon.ContainerValue(b.user())
	return env, nil
}

// describe renders a resource for the JobManager. Neither of Flink's two formats is read by the
// versions that use the other.
func describe(r yarn.Resource, version flinkconf.Version) string {
	format := "YarnLocalResourceDescriptor{key=%s, path=%s, size=%d, modificationTime=%d, visibility=%s, type=%s}"
	if version.AtLeast(1, 19) {
		format = "{'resourceKey':'%s','path':'%s','size':%d,'modificationTime':%d,'visibility':'%s','resourceType':'%s'}"
	}
	return fmt.Sprintf(format, r.Key, r.Path, r.Size, r.Modified.UnixMilli(), r.Visibility, r.Type())
}

func (b *yarnBackend) withdraw(ctx context.Context, plan *Plan, reason string) error {
	defer b.files.Release()
	launch := &plan.yarn
	id := launch.submission.ID
	if launch.submitted {
		if err := b.client.Kill(ctx, id, reason); err != nil && !errors.Is(err, yarn.ErrNotFound) {
			return err
		}
	}
	if _, err := launch.area.Remove(ctx, id); err != nil && !errors.Is(err, os.ErrPermission) {
		return err
	}
	return os.RemoveAll(recordDir(plan.Session.ID))
}
