package cli

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"flinkctl/internal/text"
)

func normalized(argv ...string) ([]string, error) {
	a := newApp()
	_, args, err := normalize(a.root(argv[0]), argv[1:], a.stock)
	return args, err
}

func TestCommandLinesAsPeopleWriteThem(t *testing.T) {
	for line, want := range map[string]string{
		`yarn-session.sh -D t="/opt/java %jvmmem% -Dx=y" -d -n 120 -tm 4096 -jm=8000 -qu rt.q -s 1 -nm x`: `--set=t=/opt/java %jvmmem% -Dx=y|--detached=true|--container=120|--taskmanager-memory=4096|--jobmanager-memory=8000|--queue=rt.q|--slots=1|--name=x|--`,
		`yarn-session.sh -nm 1024 -st -sae -s2 -D a b -Dc -t x.xml`:                                       `--name=1024|--streaming=true|--shutdownOnAttachedExit=true|--slots=2|--set=a=b|--set=c|--ship=x.xml|--`,
		`flink run -yid APP job.jar --input a -p 3 --json`:                                                `run|--application-id=APP|--|job.jar|--input|a|-p|3|--json`,
		`flink run -s hdfs://ns/chk-7 -m yarn-cluster -yD k="a=x" -yDb=c -n -sae -p4 job.jar -- x`:        `run|--from-savepoint=hdfs://ns/chk-7|--jobmanager=yarn-cluster|--set=k=a=x|--set=b=c|--allow-non-restored-state=true|--shutdown-on-attached-exit=true|--parallelism=4|--|job.jar|--|x`,
		`flink run -pyfs dir -pym module -d --name x -p 3`:                                                `run|--python-files=dir|--python-module=module|--detached=true|--|--name|x|-p|3`,
		`flink run -py a.py --timeout 5`:                                                                  `run|--python=a.py|--|--timeout|5`,
		`flinkctl run -py a.py --wait --queue q`:                                                          `run|--python=a.py|--wait=true|--|--queue|q`,
		`flink savepoint JOB hdfs://ns/sp -yid APP -detached`:                                             `savepoint|--application-id=APP|--detached=true|--|JOB|hdfs://ns/sp`,
		`flink stop -p hdfs://ns/sp -d JOB -yid APP`:                                                      `stop|--savepoint-path=hdfs://ns/sp|--drain=true|--application-id=APP|--|JOB`,
		`flink stop -p JOB`: `stop|--savepoint-path=|--|JOB`,
		`flink list -s -t yarn-per-job -Dyarn.application.id=APP`: `list|--scheduled=true|--target=yarn-per-job|--set=yarn.application.id=APP|--`,
		`flinkctl cancel -s one two`:                              `cancel|--with-savepoint=|--|one|two`,
		`flinkctl cancel -s etl/orders`:                           `cancel|--with-savepoint=|--|etl/orders`,
		`flinkctl --json session stop --savepoint demo`:           `session|stop|--json=true|--savepoint=|--|demo`,
		`flinkctl upgrade orders -p 2 new.jar --`:                 `upgrade|--parallelism=2|--exact-args|--|orders|new.jar`,
	} {
		words, _ := text.Words(line)
		if args, err := normalized(words...); err != nil || strings.Join(args, "|") != want {
			t.Errorf("%s\n got %s, %v\nwant %s", line, strings.Join(args, "|"), err, want)
		}
	}
}

func TestSlipsAreRefused(t *testing.T) {
	for line, want := range map[string]string{
		"flinkctl session start -tmm 4g":   "unknown flag -tmm",
		"flinkctl session start -nm -d":    "-nm needs a value",
		"flinkctl run -s -d job.jar":       "-s needs a value",
		"flinkctl list --password=hunter2": "unknown flag --password for",
		"flinkctl lisst":                   `did you mean "list"`,
	} {
		if _, err := normalized(strings.Fields(line)...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", line, err)
		}
	}
}

func TestAJobsArgumentsAreNeverTouched(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		own := rapid.SliceOf(rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"-d", "--", "-Dx=y", "--help", "-yid"}))).Draw(t, "arguments")
		if args, err := normalized(append([]string{"flink", "run", "job.jar"}, own...)...); err != nil || !slices.Equal(args[3:], own) {
			t.Fatalf("got %q, %v", args, err)
		}
	})
}

func FuzzNormalize(f *testing.F) {
	f.Add("session stop --savepoint a/b -D x y -- z")
	f.Fuzz(func(t *testing.T, line string) {
		args, err := normalized(append([]string{"flinkctl", "--verbose"}, strings.Split(line, " ")...)...)
		if err == nil && !slices.Contains(args, "--") {
			t.Errorf("got %q", args)
		}
	})
}
