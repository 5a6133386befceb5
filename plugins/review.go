package plugins

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"flinkctl/internal/advice"
	"flinkctl/internal/flinkconf"
	"flinkctl/internal/progress"
	"flinkctl/internal/secret"
	"flinkctl/internal/store"
	"flinkctl/internal/text"
	"flinkctl/plugins/sdk"
)

// ErrVetoed means that a policy has said no.
var ErrVetoed = errors.New("refuses")

// Describe says, in a new value each time, what would be submitted with the given settings.
type Describe func(flinkconf.Config) (*sdk.Submission, error)

// Review has every policy judge a submission, and returns the settings that they change. It passes
// only once all have accepted the very same settings, so none can undo what another demands.
func (h *Host) Review(ctx context.Context, settings flinkconf.Config, describe Describe, report progress.Func) (flinkconf.Config, error) {
	policies := h.find(func(p Plugin) bool {
		if !p.Reviews && p.State == Broken && p.API != sdk.API {
			report.Notice("Ignoring %v", fault{p.Name, errors.New(p.Problem)})
		}
		return p.Reviews
	})
	changes := flinkconf.Config{}
	for asked, content := 0, 0; content < len(policies); asked++ {
		p, current := policies[asked%len(policies)], settings.Overlay(changes)
		changed, err := h.review(ctx, p, current, describe)
		switch {
		case err != nil:
			return nil, err
		case len(changed) == 0:
			content++
		case asked >= 2*len(policies):
			return nil, advice.Errorf("plugin %s keeps changing %s", p.Name, strings.Join(changed.Keys(), ", ")).
				Next("Nothing was submitted. Two plugins may disagree; \"flinkctl plugin list\" shows them.")
		default:
			content, changes = 0, changes.Overlay(changed)
		}
	}
	for _, key := range changes.Keys() {
		report.Notice("The %s sets %s to %s.", changes[key].Origin, key, secret.Value(key, changes[key].Value))
	}
	return changes, nil
}

func (h *Host) review(ctx context.Context, p Plugin, settings flinkconf.Config, describe Describe) (flinkconf.Config, error) {
	submission, err := describe(settings)
	if err != nil {
		return nil, err
	}
	p.censor(submission, settings)
	var verdict *sdk.Verdict
	err = h.call(ctx, p, h.patience.answer, func(ctx context.Context, c sdk.PluginClient, _ func()) (err error) {
		verdict, err = c.Review(ctx, submission)
		return err
	})
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if err != nil {
		return nil, advice.On(err).Next("Nothing was changed, because a policy must answer first. \"flinkctl plugin list\" shows its state.")
	}
	if verdict.GetVeto() != "" {
		store.LogChange("a policy refused a submission", "plugin", p.Name, "reason", verdict.GetVeto())
		what, reason := text.Either(submission.GetProgram() == nil, "session", "job"), strings.TrimSpace(verdict.GetVeto())
		if strings.Contains(reason, "\n") {
			reason = strings.ReplaceAll("\n"+reason, "\n", "\n  ")
		} else {
			reason = " " + reason
		}
		return nil, advice.On(fmt.Errorf("plugin %s %w this %s:%s", p.Name, ErrVetoed, what, reason)).Next("Nothing was changed.")
	}
	// A plugin that hands back what it was shown must not turn a secret into its mask.
	return flinkconf.From("plugin "+p.Name, verdict.GetSet()).Filter(func(key, value string) bool {
		old, present := settings[key]
		return !present || value != old.Value && value != submission.GetSettings()[key]
	}), nil
}

// censor leaves in a submission what this plugin may see.
func (p Plugin) censor(submission *sdk.Submission, settings flinkconf.Config) {
	values, program := settings.Values(), cmp.Or(submission.GetProgram(), &sdk.Program{})
	if !p.Secrets {
		values, program.Reference, program.Args = settings.Masked(), secret.Text(program.GetReference()), secret.Args(program.GetArgs())
	}
	submission.Settings = map[string]string{}
	for key, value := range values {
		submission.Settings[valid(key)] = valid(value)
	}
	program.Reference, program.Jar, program.Args = valid(program.GetReference()), valid(program.GetJar()), slices.Clone(program.GetArgs())
	for i, arg := range program.GetArgs() {
		program.Args[i] = valid(arg)
	}
}

// valid is needed because protobuf carries only UTF-8, and an argument can be any bytes.
func valid(s string) string { return strings.ToValidUTF8(s, "\uFFFD") }
