package cli

import (
	"context"

	"github.com/spf13/cobra"

	"flinkctl/daemon"
	"flinkctl/internal/text"
)

func (a *app) flinkInstall() *cobra.Command {
	return &cobra.Command{
		Use: "install [VERSION|FILE.tgz]", Short: "Install Flink for flinkctl's own use", Args: arity(0, 1),
		Long: "Install Flink from Apache's Python packages, with pip and its index, or from a release archive.\nThe default is the newest " + daemon.DefaultRelease + ".",
		RunE: a.action(func(ctx context.Context, args []string) error {
			if err := a.sessions.CheckWritable(); err != nil {
				return err
			}
			flink, err := daemon.Install(ctx, append(args, daemon.DefaultRelease)[0], a.progress())
			if err != nil {
				return err
			}
			if used, _ := daemon.Find(); used.Origin != flink.Origin {
				a.progress().Notice("%s, from %s, still wins over it.", used.Home, used.Origin)
			}
			a.result(flink, "Flink %s is in %s", flink.Version, flink.Home)
			return nil
		}),
	}
}

func (a *app) flinkList() *cobra.Command {
	return &cobra.Command{
		Use: "list", Aliases: []string{"ls"}, Short: "List the Flink installations; * marks the one in use", Args: arity(0, 0),
		RunE: a.action(func(context.Context, []string) error {
			type listed struct {
				daemon.Installation
				Used bool `json:"used"`
			}
			used, _ := daemon.Find()
			var items []listed
			var rows [][]string
			for _, flink := range daemon.All() {
				items = append(items, listed{flink, flink == used})
				rows = append(rows, []string{string(flink.Version) + text.When(flink == used, " *"), flink.Origin, flink.Home})
			}
			a.table(items, "VERSION|FOUND BY|HOME", rows, "No Flink. \"flinkctl flink install\" gets one.")
			return nil
		}),
	}
}
