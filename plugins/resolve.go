package plugins

import (
	"context"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"flinkctl/internal/progress"
	"flinkctl/plugins/sdk"
)

// ErrNoResolver means that no plugin claims a reference's scheme.
var ErrNoResolver = errors.New("no plugin resolves it")

// Resolve has the first plugin that claims the reference's scheme fetch it, and returns a local path.
func (h *Host) Resolve(ctx context.Context, reference string, report progress.Func) (string, error) {
	scheme, _, _ := strings.Cut(strings.ToLower(reference), ":")
	resolvers := h.find(func(p Plugin) bool { return slices.Contains(p.Schemes, scheme) })
	if len(resolvers) == 0 {
		return "", ErrNoResolver
	}
	report.Step("Resolving %s", reference)
	var path string
	err := h.call(ctx, resolvers[0], h.patience.work, func(ctx context.Context, c sdk.PluginClient, alive func()) error {
		stream, err := c.Resolve(ctx, &sdk.Reference{Text: valid(reference)})
		for err == nil {
			var news *sdk.Resolution
			if news, err = stream.Recv(); err == nil {
				alive()
				if path = news.GetPath(); news.GetTotal() > 0 {
					report(progress.Transfer{Done: news.GetDone(), Total: news.GetTotal()})
				}
			}
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		return err
	})
	if err != nil {
		return "", err
	}
	if !filepath.IsAbs(path) {
		return "", fault{resolvers[0].Name, errors.New("it did not give an absolute path")}
	}
	return path, nil
}
