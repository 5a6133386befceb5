package main

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"flinkctl/plugins/sdk"
)

const rules = `help: Ask the platform team.
clusters:
  queues: [root.rt, team.*]
  max-jobmanager-memory: 2g
  max-taskmanager-memory: 8 gb
  max-slots: 4
  name: '[a-z]+-(dev|prod)'
jobs:
  max-parallelism: 8
  required:
    state.checkpoints.dir: hdfs://.*
    owner:
`

func load(t testing.TB, contents ...string) ([]sdk.File[policy], error) {
	var paths []string
	for _, content := range contents {
		paths = append(paths, filepath.Join(t.TempDir(), "policy.yaml"))
		if err := os.WriteFile(paths[len(paths)-1], []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv(sdk.SettingsVariable, strings.Join(paths, ":"))
	return sdk.Settings[policy]()
}

// lawful is a job with a cluster of its own that just keeps the rules.
func lawful() *sdk.Submission {
	return &sdk.Submission{
		Cluster: &sdk.Cluster{Kind: "yarn", Queue: "rt", JobManagerBytes: 2 << 30, TaskManagerBytes: 8 << 30, Slots: 4}, Program: &sdk.Program{},
		Settings: map[string]string{"yarn.application.name": "orders-prod", "parallelism.default": "8", "execution.checkpointing.dir": "hdfs:///c", "owner": "me"},
	}
}

func TestEachRule(t *testing.T) {
	set := func(key, value string) func(*sdk.Submission) {
		return func(s *sdk.Submission) { s.Settings[key] = value }
	}
	for _, c := range []struct {
		change func(*sdk.Submission)
		veto   string
	}{
		{func(*sdk.Submission) {}, ""},
		{func(s *sdk.Submission) { s.Cluster.Queue = "root.team.etl" }, ""},
		{func(s *sdk.Submission) { s.Cluster.Queue, s.Cluster.Kind = "", "local" }, ""},
		{func(s *sdk.Submission) { s.Program, s.Settings["owner"] = nil, "" }, ""},
		{func(s *sdk.Submission) { s.Cluster.Queue = "" }, "the queue must be one of [root.rt, team.*], and is not set"},
		{func(s *sdk.Submission) { s.Cluster.Queue = "root.other.rt" }, `and is "root.other.rt"`},
		{func(s *sdk.Submission) { s.Cluster.JobManagerBytes++ }, "a JobManager may have 2"},
		{func(s *sdk.Submission) { s.Cluster.TaskManagerBytes *= 2 }, "would have 16"},
		{func(s *sdk.Submission) { s.Cluster.Slots++ }, "may have 4 slots, and would have 5"},
		{set("yarn.application.name", "orders-production"), "must match [a-z]+-(dev|prod)"},
		{set("parallelism.default", "9"), "the parallelism may be 8, and is 9"},
		{set("state.checkpoints.dir", "file:///c"), `must match hdfs://.*, and is "file:///c"`},
		{set("owner", " "), "owner must be set\nThese rules are in"},
	} {
		for _, saved := range []string{rules, "\uFEFF" + strings.ReplaceAll(rules, "\n", " \r\n")} {
			// The second file is a user's attempt to lift the rules.
			files, err := load(t, saved, "clusters: {max-slots: 99, queues: ['*']}")
			s := lawful()
			c.change(s)
			if veto := judge(files, s).GetVeto(); err != nil || (veto == "") != (c.veto == "") || !strings.Contains(veto, c.veto) {
				t.Errorf("got %q, %v; wanted %q", veto, err, c.veto)
			}
		}
	}
}

func TestDefaultsFillOnlyGaps(t *testing.T) {
	files, _ := load(t, "jobs: {defaults: {state.checkpoints.dir: x, a: 1}}", "clusters: {defaults: {a: 2, b: true}}")
	s := lawful()
	set := judge(files, s).GetSet()
	if maps.Copy(s.Settings, set); fmt.Sprint(set) != "map[a:1 b:true]" || len(judge(files, s).GetSet()) > 0 {
		t.Errorf("it sets %v, and then %v", set, judge(files, s))
	}
}

func TestASlipNeverSwitchesARuleOff(t *testing.T) {
	for content, wanted := range map[string]string{
		"clusters:\n  queue: [a]":                 `line 2: unknown key "queue"`,
		"clusters:\n  queues: a":                  "line 2: the value has the wrong form",
		"clusters: {max-taskmanager-memory: 512}": "write a size",
		"jobs: {name: [a-z]}":                     "in quotes",
		"jobs: {name: 'a)|(b'}":                   "unexpected )",
		"jobs: {}\njobs: {}":                      "already defined",
		"jobs: {}\n---\nclusters: {}":             "more than one document",
		strings.Repeat("#", 1<<20+1):              "limit",
	} {
		if _, err := load(t, content); !strings.Contains(fmt.Sprint(err), wanted) {
			t.Errorf("%.40q gives %v, wanted %q", content, err, wanted)
		}
	}
}

func FuzzRules(f *testing.F) {
	f.Add(rules)
	f.Fuzz(func(t *testing.T, content string) {
		if files, err := load(t, content); err == nil {
			if verdict := judge(files, lawful()); verdict.GetVeto() != "" && len(verdict.GetSet()) > 0 {
				t.Errorf("it both changes and refuses: %v", verdict)
			}
		}
	})
}
