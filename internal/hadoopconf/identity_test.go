package hadoopconf

import "testing"

func TestShortNames(t *testing.T) {
	const rules = `RULE:[2:$1@$0](nn@A.TEST)s/.*/hdfs/
		RULE:[1:$1@$0](.*@CORP.TEST)s/@.*///L
		RULE:[1:$1](svc-.*)s/-/_/g
		RULE:[2:$2.$1](.*\.robot)s/(.*)\.robot/$1bot/
		DEFAULT`
	for principal, wanted := range map[string]string{
		"etl": "etl", "etl@A.TEST": "etl", "etl/gateway@A.TEST": "etl", "nn/master@A.TEST": "hdfs",
		"J.Doe@CORP.TEST": "j.doe", "svc-a-b@A.TEST": "svc_a_b", "robot/night@A.TEST": "nightbot",
	} {
		if got := shortName(principal, rules); got != wanted {
			t.Errorf("%s is %q, wanted %q", principal, got, wanted)
		}
	}
}

func FuzzShortName(f *testing.F) {
	f.Add("a/b@C", `RULE:[2:$1$9@$0](.*)s/(a)/$1$2/g/L DEFAULT`)
	f.Fuzz(func(t *testing.T, principal, rules string) {
		if shortName(principal, rules); shortName("plain", rules) != "plain" {
			t.Errorf("%q changes a name that is no principal", rules)
		}
	})
}
