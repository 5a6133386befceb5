package submit

import (
	"maps"
	"slices"
	"time"

	"flinkctl/plugins"
	"flinkctl/plugins/sdk"
)

// stage orders the events of one look as they must have happened.
var stage = map[string]int{sdk.SessionStarted: -3, sdk.JobSubmitted: -2, sdk.SavepointTaken: -1, sdk.SessionEnded: 1}

// told holds when a watch passed on each event, by the event's identity.
type told map[string]time.Time

// toldLife is far longer than a command and a look can differ in when they notice something.
const toldLife = time.Hour

// news returns each event of the watched clusters once, however many report it.
func (t told) news(clusters map[string]*watched, events []*sdk.Event) (news []*sdk.Event) {
	maps.DeleteFunc(t, func(_ string, when time.Time) bool { return time.Since(when) > toldLife })
	for _, event := range events {
		if identity := plugins.Identity(event); clusters[event.GetSession().GetId()] != nil && t[identity].IsZero() {
			t[identity], news = time.Now(), append(news, event)
		}
	}
	slices.SortStableFunc(news, func(a, b *sdk.Event) int { return stage[a.GetKind()] - stage[b.GetKind()] })
	return news
}
