package flinkconf

import "fmt"

// Version is a Flink release, such as "1.20.1". The zero value is an unknown one.
type Version string

func (v Version) numbers() (major, minor int) {
	_, _ = fmt.Sscanf(string(v), "%d.%d", &major, &minor)
	return major, minor
}

// AtLeast compares v with a minor release.
func (v Version) AtLeast(major, minor int) bool {
	ownMajor, ownMinor := v.numbers()
	return ownMajor > major || ownMajor == major && ownMinor >= minor
}

// Minor drops the patch level, which does not affect compatibility.
func (v Version) Minor() string {
	major, minor := v.numbers()
	return fmt.Sprintf("%d.%d", major, minor)
}
