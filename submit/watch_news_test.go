package submit

import (
	"fmt"
	"testing"

	"flinkctl/plugins/sdk"
)

func TestAWatchTellsItsOwnClustersEventsOnceAndInOrder(t *testing.T) {
	event := func(kind, session string) *sdk.Event {
		return &sdk.Event{Kind: kind, Session: &sdk.Session{Id: session}}
	}
	shown, clusters := told{}, map[string]*watched{"ours": {}}
	var kinds []string
	for _, look := range [][]*sdk.Event{
		{event(sdk.JobCancelled, "ours"), event(sdk.JobFailed, "theirs"), event(sdk.JobSubmitted, "ours"), event(sdk.JobCancelled, "ours")},
		{event(sdk.SessionEnded, "ours"), event(sdk.JobSubmitted, "ours")},
	} {
		for _, news := range shown.news(clusters, look) {
			kinds = append(kinds, news.GetKind())
		}
	}
	if fmt.Sprint(kinds) != "[job.submitted job.cancelled session.ended]" {
		t.Errorf("it told %v", kinds)
	}
}
