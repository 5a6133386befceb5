package session

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"flinkctl/internal/advice"
	"flinkctl/internal/store"
	"flinkctl/internal/yarn"
)

// A ResourceManager answers alike for an application that it has forgotten and for one that runs
// on another cluster. Taking the second for the first could start a job twice. So flinkctl notes
// whose ids each cluster timestamp belongs to.

// ErrElsewhere means that a session is another cluster's, so that nothing can be said of it here.
var ErrElsewhere = errors.New("belongs to another cluster")

func issuerFile(id yarn.AppID) string {
	return store.State("clusters", fmt.Sprint(id.ClusterTimestamp, ".json"))
}

func (b *yarnBackend) noteIssuer(id yarn.AppID) {
	if _, noted := b.issuers.LoadOrStore(id.ClusterTimestamp, true); !noted && !exists(issuerFile(id)) {
		_ = store.Save(issuerFile(id), b.client.Addresses) // listing works without a home to write to
	}
}

// unknown is the error for an application that this cluster does not know.
func (b *yarnBackend) unknown(id yarn.AppID) error {
	_, seenHere := b.issuers.Load(id.ClusterTimestamp) // then the file has another address of this cluster
	issuer, err := store.Load[[]string](issuerFile(id))
	if !seenHere && err == nil && !slices.ContainsFunc(issuer, func(address string) bool { return slices.Contains(b.client.Addresses, address) }) {
		return advice.Errorf("%s %w, that of the ResourceManager at %s", id, ErrElsewhere, strings.Join(issuer, " or ")).
			Next("Switch to its context or its HADOOP_CONF_DIR. If this is that cluster at a new address, delete %s.", issuerFile(id))
	}
	return advice.Errorf("%w: YARN does not know %s", ErrUnknown, id).Next("\"flinkctl session list -a\" shows those that it knows.")
}
