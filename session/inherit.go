package session

import (
	"context"

	"flinkctl/internal/flinkconf"
	"flinkctl/internal/secret"
)

// Inherited returns the -D pairs that s was started with, which its jobs get too. cluster is the
// JobManager's configuration, or nil to have it fetched if that is needed.
func (m *Manager) Inherited(ctx context.Context, s Session, cluster flinkconf.Config) (flinkconf.Config, error) {
	origin := "session " + s.Name
	if r, err := loadRecord(s.ID); err == nil {
		return flinkconf.From(origin, r.Dynamic), nil
	}
	config, err := m.Config()
	if err != nil {
		return nil, err
	}
	if content, _ := propertiesFile(config).Read(); content.ApplicationID == s.ID && len(content.Settings) > 0 {
		return flinkconf.From(origin, content.Settings), nil
	}
	if cluster == nil {
		if cluster, err = s.Client().Config(ctx); err != nil {
			return nil, err
		}
	}
	// The JobManager does not mark its -D pairs, so take what it has beyond this machine's file. A
	// snapshot that it was told to restore was meant for some other job.
	inherited := Beyond(cluster.ForJobs(), config)
	inherited.Delete(flinkconf.RestorePath)
	return inherited, nil
}

// Beyond returns the settings of a JobManager that the given file lacks, except those that it masks.
func Beyond(cluster, file flinkconf.Config) flinkconf.Config {
	return cluster.Filter(func(key, value string) bool { return value != secret.Mask && value != "" && value != file[key].Value })
}

// StartArgs returns the arguments of a flinkctl command that starts a session like s.
func (m *Manager) StartArgs(ctx context.Context, s Session) ([]string, error) {
	args := []string{"session", "start", "-d", "-nm", s.Name}
	if s.Kind == Local {
		args = append(args, "--local")
	} else {
		args = append(args, "-qu", s.Queue)
	}
	var settings flinkconf.Config
	if r, err := loadRecord(s.ID); err == nil {
		settings = r.settings(nil)
	} else {
		cluster, err := s.Client().Config(ctx)
		if err != nil {
			return nil, err
		}
		config, err := m.Config()
		if err != nil {
			return nil, err
		}
		settings = Beyond(cluster.Portable(), config)
	}
	settings.Delete(flinkconf.Name, flinkconf.Queue)
	for _, key := range settings.Keys() {
		args = append(args, "-D", key+"="+settings[key].Value)
	}
	return args, nil
}
