package flinkconf

import "slices"

// Synonyms returns all names of the setting that key names, be key the newest of them or not.
func Synonyms(key string) []string {
	for newest, older := range olderNames {
		if slices.Contains(older, key) {
			return Names(newest)
		}
	}
	return Names(key)
}
