// Manual writes what is generated from the tree of commands: with no argument the reference, to
// stdout, and with a directory the man pages and shell completions, laid out as in /usr/share.
package main

import (
	"bytes"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/cpuguy83/go-md2man/v2/md2man"
	"github.com/spf13/cobra"

	"flinkctl/cmd/internal/cli"
)

func main() {
	if len(os.Args) == 1 {
		fmt.Print(reference(cli.Commands()))
	} else if err := writeShared(cli.Commands(), os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func writeShared(root *cobra.Command, dir string) error {
	var bash, zsh, fish bytes.Buffer
	err := errors.Join(root.GenBashCompletionV2(&bash, true), root.GenZshCompletion(&zsh), root.GenFishCompletion(&fish, true))
	files := map[string][]byte{
		"bash-completion/completions/flinkctl":    bash.Bytes(),
		"zsh/site-functions/_flinkctl":            zsh.Bytes(),
		"fish/vendor_completions.d/flinkctl.fish": fish.Bytes(),
	}
	for _, c := range tree(root) {
		files["man/man1/"+pageName(c)+".1"] = md2man.Render([]byte(manPage(c)))
	}
	for name, content := range files {
		path := filepath.Join(dir, name)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, content, 0o644))
	}
	return err
}

// tree lists a command and all below it. The shells' own instructions are left to --help.
func tree(c *cobra.Command) []*cobra.Command {
	all := []*cobra.Command{c}
	for _, sub := range cli.Subcommands(c) {
		if c.Name() != "completion" {
			all = append(all, tree(sub)...)
		}
	}
	return all
}

func pageName(c *cobra.Command) string { return strings.ReplaceAll(c.CommandPath(), " ", "-") }
