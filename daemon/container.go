package daemon

import (
	"cmp"
	"regexp"
	"strings"

	"flinkctl/internal/advice"
	"flinkctl/internal/flinkconf"
	"flinkctl/internal/text"
)

// A NodeManager pastes a container's command into `exec bash -c "…"`, and each variable into
// `export NAME="…"`, with no escaping. This file does that escaping. Users rely on $NAME and
// ${NAME} being expanded on the node, so those stay live; everything else is text.

const defaultTemplate = "%java% %jvmmem% %jvmopts% %logging% %class% %args% %redirects%"

// LogDir is replaced by the NodeManager with a container's log directory.
const LogDir = "<LOG_DIR>"

// Container renders the JVM as the command of a YARN container that logs under the given name.
func (j JVM) Container(c flinkconf.Config, name string) string {
	return strings.NewReplacer(
		"%java%", "$JAVA_HOME/bin/java",
		"%jvmmem%", containerWords(j.Memory),
		"%jvmopts%", containerWords(j.Options),
		"%logging%", containerWords(j.Logging),
		"%class%", j.Class,
		"%args%", containerWords(j.Args),
		// YARN quotes the end of a file named *stderr* when a container dies, and of no other.
		"%redirects%", "1> "+LogDir+"/"+name+".out 2> "+LogDir+"/"+name+".stderr",
	).Replace(cmp.Or(c.Get("yarn.container-start-command-template"), defaultTemplate))
}

var (
	inertWord = regexp.MustCompile(`^(?:[\w@%+=:,./-]|<LOG_DIR>|\$\w+|\$\{\w+\}|\{\{\w+\}\})+$`)
	special   = regexp.MustCompile("\\$\\w+|\\$\\{\\w+\\}|\\{\\{\\w+\\}\\}|[\"\\\\`$]|\\{\\{+|\\}\\}+")
)

func containerWords(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = word
		if !inertWord.MatchString(word) {
			quoted[i] = ContainerValue(`"` + ContainerValue(word) + `"`)
		}
	}
	return strings.Join(quoted, " ")
}

// ContainerValue escapes text for one level of a NodeManager's double quotes.
func ContainerValue(s string) string {
	return special.ReplaceAllStringFunc(s, func(match string) string {
		switch {
		case len(match) == 1:
			return `\` + match
		case strings.Trim(match, "{}") == "": // the NodeManager would drop or replace doubled braces
			return strings.Join(strings.Split(match, ""), `""`)
		}
		return match
	})
}

// EscapeForTaskManagers rewrites the settings that a JobManager on YARN pastes, unescaped, into
// the commands and environments of its TaskManagers.
func EscapeForTaskManagers(c flinkconf.Config) error {
	for _, key := range optionKeys(string(TaskManager)) {
		words, err := splitOptions(key, c)
		if err != nil {
			return err
		}
		if setting, ok := c.Lookup(key); ok {
			c.Delete(key)
			c.Set(key, containerWords(words), setting.Origin)
		}
	}
	for key, setting := range c {
		if strings.HasPrefix(key, "containerized.taskmanager.env.") {
			c.Set(key, ContainerValue(setting.Value), setting.Origin)
		}
	}
	return nil
}

// splitOptions expands nothing. People who have met YARN's script write their quotes as \".
func splitOptions(key string, c flinkconf.Config) ([]string, error) {
	setting, _ := c.Lookup(key)
	words, err := text.Words(strings.ReplaceAll(setting.Value, `\"`, `"`))
	if err != nil {
		return nil, advice.Errorf("in %s (from %s), %w", key, setting.Origin, err).Next("Close the quote, or remove it.")
	}
	return words, nil
}
