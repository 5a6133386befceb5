package flinkrest

import (
	"context"
	"strings"
)

type jvm struct {
	Version string // such as "OpenJDK 64-Bit Server VM - Debian - 17/17.0.15+6"
	Options []string
}

func (c Client) jvm(ctx context.Context) (jvm, error) {
	environment, err := get[struct{ JVM jvm }](ctx, c, "/jobmanager/environment")
	return environment.JVM, err
}

// JavaBuild returns that of the JobManager's JVM, such as "17.0.15+6".
func (c Client) JavaBuild(ctx context.Context) (string, error) {
	jvm, err := c.jvm(ctx)
	return jvm.Version[strings.LastIndex(jvm.Version, "/")+1:], err
}
