// Maven is the bundled plugin that fetches mvn:GROUP:ARTIFACT:VERSION from Maven repositories.
package main

import (
	"context"
	"fmt"
	"path"
	"regexp"
	"strings"

	"flinkctl/internal/store"
	"flinkctl/plugins/sdk"
)

func main() {
	sdk.Serve(sdk.Plugin{
		Check: func(context.Context) error {
			_, err := loadSettings()
			return err
		},
		Resolve: func(ctx context.Context, reference string, progress func(done, total int64)) (string, error) {
			wanted, err := parseReference(reference)
			if err != nil {
				return "", err
			}
			s, err := loadSettings()
			if err != nil {
				return "", err
			}
			return resolver{s, store.Cache("maven"), progress}.resolve(ctx, wanted)
		},
	})
}

type artifact struct{ group, name, version, classifier string }

// Each part becomes a piece of a URL and of a path, so none can hold a slash or be "..".
var (
	groupPattern = regexp.MustCompile(`^[\w-]+(\.[\w-]+)*$`)
	partPattern  = regexp.MustCompile(`^\w[\w.+-]*$`)
)

func parseReference(reference string) (artifact, error) {
	parts := strings.Split(reference, ":")[1:]
	valid := (len(parts) == 3 || len(parts) == 4) && groupPattern.MatchString(parts[0])
	for _, part := range parts {
		valid = valid && len(part) <= 200 && partPattern.MatchString(part)
	}
	if !valid {
		return artifact{}, fmt.Errorf("%q is not of the form mvn:GROUP:ARTIFACT:VERSION[:CLASSIFIER]", reference)
	}
	if parts[2] == "LATEST" || parts[2] == "RELEASE" {
		return artifact{}, fmt.Errorf("name a version in place of %s, so that the same command runs the same job", parts[2])
	}
	return artifact{parts[0], parts[1], parts[2], append(parts, "")[3]}, nil
}

func (a artifact) String() string {
	return strings.TrimSuffix(a.group+":"+a.name+":"+a.version+":"+a.classifier, ":")
}

func (a artifact) isSnapshot() bool { return strings.HasSuffix(a.version, "-SNAPSHOT") }

var snapshotBuild = regexp.MustCompile(`-\d{8}\.\d{6}-\d+$`)

// baseVersion differs from the version for one build of a snapshot.
func (a artifact) baseVersion() string { return snapshotBuild.ReplaceAllString(a.version, "-SNAPSHOT") }

func (a artifact) dir() string {
	return path.Join(strings.ReplaceAll(a.group, ".", "/"), a.name, a.baseVersion())
}

// file is the jar's path in a repository, and in the cache.
func (a artifact) file() string {
	return path.Join(a.dir(), strings.TrimSuffix(a.name+"-"+a.version+"-"+a.classifier, "-")+".jar")
}
