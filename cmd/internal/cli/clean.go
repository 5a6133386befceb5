package cli

import (
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"flinkctl/internal/text"
)

func (a *app) clean() *cobra.Command {
	var timestamps []int64
	var dryRun bool
	c := &cobra.Command{
		Use: "clean", Short: "Show what ended applications left behind; --yes removes it", Args: arity(0, 0),
		Long: "Show the staging directories, cached jars, properties file and local sessions that nothing live uses.\n" +
			"--yes removes those for which that is proved. Checkpoints, savepoints and high-availability data are never touched.",
	}
	f := flags{c.Flags()}
	f.toggle(&dryRun, "--dry-run", "only show, even with --yes")
	f.custom("--cluster-timestamp", "MILLIS...", "vouch that ids with this timestamp were this cluster's, and not another's", func(value string) error {
		timestamp, err := strconv.ParseInt(value, 10, 64)
		if timestamps = append(timestamps, timestamp); err != nil {
			return errors.New("write the long number of an application id")
		}
		return nil
	})
	c.RunE = a.action(func(ctx context.Context, _ []string) error {
		cleanup, err := a.sessions.PlanCleanup(ctx, timestamps, a.progress())
		if err != nil {
			return err
		}
		removing := a.yes && !dryRun
		if removing {
			err = a.sessions.Clean(ctx, cleanup, a.progress())
		}
		var rows [][]string
		for _, d := range cleanup.Debris {
			fate := "kept"
			if d.Removed || d.Removable && !removing {
				fate = text.Either(removing, "removed", "to remove")
			}
			rows = append(rows, []string{fate, d.Kind, text.Bytes(d.Size), text.Age(time.Since(d.Modified)), d.Reason, d.Path})
		}
		a.table(cleanup.Debris, "FATE|KIND|SIZE|AGE|WHY|PATH", rows, "Nothing is left behind.")
		if count, size := cleanup.Removed(); removing {
			a.progress().Notice("Removed %s, of %s.", text.Count(count, "item"), text.Bytes(size))
		} else if count, size := cleanup.Total(); count > 0 {
			a.progress().Notice("--yes removes %s, of %s.", text.Count(count, "item"), text.Bytes(size))
		}
		return err
	})
	return c
}
