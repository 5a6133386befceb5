// Policy is the bundled plugin that enforces a site's rules.
package main

import (
	"context"
	"strings"

	"flinkctl/plugins/sdk"
)

func main() {
	sdk.Serve(sdk.Plugin{
		Check: func(context.Context) error {
			_, err := sdk.Settings[policy]()
			return err
		},
		Review: func(_ context.Context, s *sdk.Submission) (*sdk.Verdict, error) {
			files, err := sdk.Settings[policy]()
			return judge(files, s), err
		},
	})
}

// judge applies every file, so that a user's can add to the site's rules but lift none.
func judge(files []sdk.File[policy], s *sdk.Submission) *sdk.Verdict {
	defaults := map[string]string{}
	for _, file := range files {
		file.Settings.addDefaults(defaults, s)
	}
	if len(defaults) > 0 { // flinkctl applies them and asks again
		return &sdk.Verdict{Set: defaults}
	}
	var lines []string
	for _, file := range files {
		if breaches := file.Settings.breaches(s); len(breaches) > 0 {
			lines = append(append(lines, breaches...), strings.TrimSpace("These rules are in "+file.Path+". "+file.Settings.Help))
		}
	}
	return &sdk.Verdict{Veto: strings.Join(lines, "\n")}
}
