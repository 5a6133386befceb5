package flinkconf

import (
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"

	"flinkctl/internal/advice"
	"flinkctl/internal/secret"
)

// Reader parses typed settings and keeps the first error, so that a caller checks once.
type Reader struct {
	Config
	Err error
}

// Reader starts reading typed values from c.
func (c Config) Reader() *Reader { return &Reader{Config: c} }

func read[T any](r *Reader, key string, fallback T, example string, parse func(string) (T, error)) T {
	setting, ok := r.Lookup(key)
	if !ok {
		return fallback
	}
	value, err := parse(strings.TrimSpace(setting.Value))
	if err != nil {
		if r.Err == nil {
			r.Err = invalid(key, setting).Next("Write %s.", example)
		}
		return fallback
	}
	return value
}

func invalid(key string, s Setting) advice.Cause {
	return advice.Errorf("%s cannot be %q (from %s)", key, secret.Value(key, s.Value), s.Origin)
}

// Int reads a whole number.
func (r *Reader) Int(key string, fallback int) int {
	return read(r, key, fallback, "a whole number", func(s string) (int, error) {
		n, err := strconv.ParseInt(s, 10, 32)
		return int(n), err
	})
}

// Fraction reads a number from 0 up to 1, with the 32-bit precision that Flink gives it.
func (r *Reader) Fraction(key string, fallback float32) float64 {
	return read(r, key, float64(fallback), "a number from 0 up to 1, such as 0.4", func(s string) (float64, error) {
		f, err := strconv.ParseFloat(strings.TrimRight(s, "fF"), 32)
		if valid := f >= 0 && f < 1; !valid {
			return 0, strconv.ErrRange
		}
		return f, err
	})
}

// Float reads a number.
func (r *Reader) Float(key string, fallback float64) float64 {
	return read(r, key, fallback, "a number", func(s string) (float64, error) { return strconv.ParseFloat(s, 64) })
}

// Bool reads true or false, in any case.
func (r *Reader) Bool(key string, fallback bool) bool {
	return read(r, key, fallback, "true or false", func(s string) (bool, error) { return strconv.ParseBool(strings.ToLower(s)) })
}

// Size reads a number of bytes.
func (r *Reader) Size(key string, fallback int64) int64 {
	return read(r, key, fallback, "a whole number and a unit, such as 1536m or 2g", ParseSize)
}

// Millis reads a duration, in milliseconds. Some such settings take -1 for "never".
func (r *Reader) Millis(key string, fallback int64) int64 {
	return read(r, key, fallback, "a whole number and a unit, such as 30 s or 5 min", func(s string) (int64, error) {
		if s == "-1" {
			return -1, nil
		}
		return parseWithUnit(s, timeUnits)
	})
}

var sizeUnits = map[int64][]string{
	1:       {"", "b", "bytes"},
	1 << 10: {"k", "kb", "kibibytes"},
	1 << 20: {"m", "mb", "mebibytes"},
	1 << 30: {"g", "gb", "gibibytes"},
	1 << 40: {"t", "tb", "tebibytes"},
}

var timeUnits = map[int64][]string{
	1:          {"", "ms", "milli", "millis", "millisecond", "milliseconds"},
	1000:       {"s", "sec", "secs", "second", "seconds"},
	60_000:     {"m", "min", "minute", "minutes"},
	3_600_000:  {"h", "hour", "hours"},
	86_400_000: {"d", "day", "days"},
}

// ParseSize accepts exactly the sizes that Flink accepts.
func ParseSize(s string) (int64, error) { return parseWithUnit(s, sizeUnits) }

func parseWithUnit(s string, units map[int64][]string) (int64, error) {
	unit := strings.TrimLeft(s, "0123456789")
	n, err := strconv.ParseInt(strings.TrimSuffix(s, unit), 10, 64)
	for factor, names := range units {
		for _, name := range names {
			// The bound leaves room for the sums that the memory models make.
			if err == nil && strings.EqualFold(name, strings.TrimSpace(unit)) && n <= math.MaxInt64/16/factor {
				return n * factor, nil
			}
		}
	}
	return 0, errors.Join(err, strconv.ErrSyntax)
}

var (
	durationKey = regexp.MustCompile(`(timeout|interval|delay|pause)$`)
	javaLong    = regexp.MustCompile(`^(\d+)[Ll]$`)
)

// Check refuses slips that would otherwise surface minutes later, in a container's log.
func (c Config) Check() error {
	for _, key := range c.Keys() {
		if match := javaLong.FindStringSubmatch(c[key].Value); match != nil && durationKey.MatchString(key) {
			return invalid(key, c[key]).Next("Write %s ms.", match[1])
		}
	}
	r := c.Reader()
	r.Millis(CheckpointInterval, 0)
	r.Int(Parallelism, 0)
	for _, key := range []string{JobManagerMemory, TaskManagerMemory} {
		if size := r.Size(key, math.MaxInt64); size < 1<<20 {
			return advice.Errorf("%s is %d bytes (from %s), because a size with no unit is in bytes", key, size, c[key].Origin).Next("Write %dm.", size)
		}
	}
	return r.Err
}

// SizeFromFlag reads the value of -jm or -tm, where a bare number is in megabytes.
func SizeFromFlag(value string) string {
	if value != "" && strings.Trim(value, "0123456789") == "" {
		return value + "m"
	}
	return value
}

// SetPair stores the key=value of a -D flag. A key alone means true.
func (c Config) SetPair(pair, origin string) error {
	key, value, hasValue := strings.Cut(pair, "=")
	if key = strings.TrimSpace(key); key == "" {
		return errors.New("a setting is written as KEY=VALUE")
	}
	if !hasValue {
		value = "true"
	}
	c.Set(key, value, origin)
	return nil
}
