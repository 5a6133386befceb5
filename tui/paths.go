package tui

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
)

func expandHome(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return os.Getenv("HOME") + "/" + rest
	}
	return path
}

// jarField completes paths. While it is empty, it offers the jars that were built nearby.
func jarField(label, placeholder string) *field {
	f := textField(label, placeholder)
	f.complete = func(typed string) []string {
		if nearby := nearbyJars(); typed == "" && len(nearby) > 0 {
			return nearby
		}
		return completeJar(typed)
	}
	return f
}

func nearbyJars() (jars []string) {
	for _, pattern := range []string{"*.jar", "target/*.jar", "build/libs/*.jar", "examples/target/*.jar"} {
		matches, _ := filepath.Glob(pattern)
		jars = append(jars, matches...)
	}
	return jars
}

func completeJar(typed string) (choices []string) {
	dir, start := filepath.Split(typed)
	entries, _ := os.ReadDir(cmp.Or(expandHome(dir), "."))
	for _, entry := range entries {
		name := entry.Name()
		if !strings.HasPrefix(name, start) || start == "" && name[0] == '.' {
			continue
		}
		if strings.HasSuffix(name, ".jar") {
			choices = append(choices, dir+name)
		} else if entry.IsDir() || entry.Type()&os.ModeSymlink != 0 {
			choices = append(choices, dir+name+"/")
		}
	}
	return choices
}
