package cli

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"syscall"

	"github.com/spf13/cobra"

	"flinkctl/internal/text"
	"flinkctl/session"
	"flinkctl/submit"
)

// subject finds the job or session that logs and why are about.
func (a *app) subject(ctx context.Context, t *targetFlags, args []string) (submit.Subject, error) {
	target, err := t.named()
	if err != nil {
		return submit.Subject{}, err
	}
	return a.jobs.Subject(ctx, target, append(args, "")[0])
}

func (a *app) logs() *cobra.Command {
	query := session.LogQuery{Container: session.JobManagerLogs, File: "log", Tail: -1}
	var list bool
	c := &cobra.Command{
		Use: "logs [JOB|SESSION]", Short: "Print the logs of a job's or a session's cluster, live or ended", Args: arity(0, 1),
		Long:    "Print logs from Flink, from YARN's nodes or from HDFS, wherever they are now.\nThe default is the whole log of the JobManager.",
		Example: "  flinkctl logs -f --tail 50 enrich\n  flinkctl logs --container taskmanager --file out --grep timeout orders",
	}
	f := flags{c.Flags()}
	target := a.addTargetFlags(f, false)
	f.toggle(&query.Follow, "--follow -f", "go on printing new lines until the cluster ends")
	f.toggle(&list, "--list", "list the containers and files instead")
	f.text(&query.Container, "--container -c", "WHICH", "jobmanager, taskmanager, all, or the end of a container's id")
	f.text(&query.File, "--file", "NAME", "log, out, err, or a file's name")
	f.custom("--tail -n", "LINES", "only this many of the last lines of each log", func(value string) (err error) {
		if query.Tail, err = strconv.Atoi(value); err != nil || query.Tail < 0 || query.Tail > session.MaxTail {
			return fmt.Errorf("write a number from 0 to %d", session.MaxTail)
		}
		return nil
	})
	f.custom("--grep --filter", "REGEXP", "only the lines that match", func(value string) (err error) {
		query.Filter, err = regexp.Compile(value)
		return err
	})
	c.RunE = a.action(func(ctx context.Context, args []string) error {
		subject, err := a.subject(ctx, target, args)
		if err != nil {
			return err
		}
		if !f.Changed("container") && (list || f.Changed("file") && query.File != "log" && query.File != "out" && query.File != "err") {
			query.Container = session.AllLogs
		}
		if list {
			return a.listLogs(ctx, subject.Session, query.Container)
		}
		err = a.printLogs(ctx, subject.Session, query)
		if _, byUser := errors.AsType[interrupted](err); errors.Is(err, syscall.EPIPE) || byUser && query.Follow {
			return nil
		}
		return err
	})
	return c
}

func (a *app) listLogs(ctx context.Context, s session.Session, container string) error {
	files, err := a.sessions.LogFiles(ctx, s, container)
	if len(files) == 0 {
		return err
	}
	rows := make([][]string, len(files))
	for i, file := range files {
		rows[i] = []string{file.Container, file.Name, text.Bytes(file.Size)}
	}
	a.table(files, "CONTAINER|FILE|SIZE", rows, "")
	return partial(err)
}

func (a *app) printLogs(ctx context.Context, s session.Session, query session.LogQuery) error {
	out := bufio.NewWriterSize(a.out, 64<<10)
	separator, container := "[", ""
	err := a.sessions.ReadLogs(ctx, s, query, func(line session.LogLine) (err error) {
		switch {
		case line.CaughtUp:
			return out.Flush()
		case a.json:
			item, _ := json.Marshal(map[string]string{"container": line.Container, "file": line.File, "text": text.LogLine(line.Text)})
			_, err = fmt.Fprintf(out, "%s\n%s", separator, item)
			separator = ","
			return err
		case line.Container != container && (container != "" || query.Container != session.JobManagerLogs):
			fmt.Fprintf(out, "==> %s %s <==\n", text.Line(line.Container), text.Line(line.File))
		}
		container = line.Container
		_, _ = out.WriteString(text.LogLine(line.Text))
		return out.WriteByte('\n')
	})
	if a.json && (err == nil || separator != "[") {
		fmt.Fprintln(out, map[string]string{"[": "[]", ",": "\n]"}[separator])
		a.printedJSON = true
	}
	return errors.Join(err, out.Flush())
}
