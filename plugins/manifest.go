package plugins

import (
	"fmt"

	"flinkctl/plugins/sdk"
)

const manifestName = "plugin.yaml"

// Manifest says what a plugin is for, so that flinkctl knows without starting it, and also knows
// that one which cannot start was a policy.
type Manifest struct {
	API     int      `yaml:"api" json:"-"`
	Summary string   `yaml:"summary" json:"summary"`
	Schemes []string `yaml:"schemes" json:"schemes,omitempty"`
	Reviews bool     `yaml:"reviews" json:"reviews"`
	Events  []string `yaml:"events" json:"events,omitempty"` // kinds, or patterns such as job.*
	Actions []Action `yaml:"actions" json:"actions,omitempty"`
	// NeedsSettings keeps the plugin idle until it has a settings file.
	NeedsSettings bool `yaml:"needs-settings" json:"-"`
	// Environment and Secrets are what it asks for beyond the little that every plugin gets.
	Environment []string `yaml:"environment" json:"environment,omitempty"`
	Secrets     bool     `yaml:"secrets" json:"secrets"`
}

func readManifest(path string) (m Manifest, err error) {
	if err := sdk.ReadYAML(path, &m); err != nil {
		return m, err
	}
	if err := m.check(); err != nil {
		return m, fmt.Errorf("%s: %w", path, err)
	}
	return m, nil
}

func (m Manifest) check() error {
	if m.API != sdk.API {
		return fmt.Errorf("its api is %d, and this flinkctl speaks %d", m.API, sdk.API)
	}
	for _, action := range m.Actions {
		if action.Name == "" || action.Title == "" || action.On != OnJob && action.On != OnSession {
			return fmt.Errorf("an action needs a name, a title, and \"on: %s\" or \"on: %s\"", OnJob, OnSession)
		}
	}
	return sdk.CheckEvents(m.Events)
}

func (m Manifest) listensTo(kind string) bool { return sdk.Matches(m.Events, kind) }
