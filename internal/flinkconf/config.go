// Package flinkconf reads and writes Flink's configuration in both of its file formats.
package flinkconf

import (
	"maps"
	"slices"

	"flinkctl/internal/secret"
)

// Setting is a value and where it came from, such as "conf/config.yaml:12" or "-tm".
type Setting struct {
	Value  string
	Origin string
}

// Config maps Flink's keys to settings.
type Config map[string]Setting

// From builds a Config whose settings share one origin.
func From(origin string, values map[string]string) Config {
	c := make(Config, len(values))
	for key, value := range values {
		c.Set(key, value, origin)
	}
	return c
}

// Merge returns a new Config in which later layers win.
func Merge(layers ...Config) Config {
	merged := Config{}
	for _, layer := range layers {
		maps.Copy(merged, layer)
	}
	return merged
}

// Lookup finds a setting as Flink does: under its key, else under one of its older names.
func (c Config) Lookup(key string) (Setting, bool) {
	for _, name := range Names(key) {
		if setting, ok := c[name]; ok {
			return setting, true
		}
	}
	return Setting{}, false
}

// Get returns a setting's value, or "".
func (c Config) Get(key string) string {
	setting, _ := c.Lookup(key)
	return setting.Value
}

// Has reports whether a setting is present.
func (c Config) Has(key string) bool {
	_, ok := c.Lookup(key)
	return ok
}

// Set stores a setting.
func (c Config) Set(key, value, origin string) { c[key] = Setting{value, origin} }

// SetDefault stores a setting unless the user has one.
func (c Config) SetDefault(key, value, origin string) {
	if !c.Has(key) {
		c.Set(key, value, origin)
	}
}

// Force stores a setting under all of its names, so that every Flink version sees this value.
func (c Config) Force(key, value, origin string) {
	for _, name := range Names(key) {
		c.Set(name, value, origin)
	}
}

// Delete removes settings under all of their names.
func (c Config) Delete(keys ...string) {
	for _, key := range keys {
		for _, name := range Names(key) {
			delete(c, name)
		}
	}
}

// Filter returns the settings for which keep is true.
func (c Config) Filter(keep func(key, value string) bool) Config {
	kept := Merge(c)
	maps.DeleteFunc(kept, func(key string, s Setting) bool { return !keep(key, s.Value) })
	return kept
}

// Keys returns the keys in order.
func (c Config) Keys() []string { return slices.Sorted(maps.Keys(c)) }

// Values drops the origins.
func (c Config) Values() map[string]string {
	values := make(map[string]string, len(c))
	for key, setting := range c {
		values[key] = setting.Value
	}
	return values
}

// Masked returns the values as they may be shown.
func (c Config) Masked() map[string]string {
	values := c.Values()
	for key, value := range values {
		values[key] = secret.Value(key, value)
	}
	return values
}

// Overlay is Merge in which a setting of top also hides the same setting under another name.
func (c Config) Overlay(top Config) Config {
	below := Merge(c)
	for key := range olderNames {
		if top.Has(key) {
			below.Delete(key)
		}
	}
	return Merge(below, top)
}
