package flinkrest

import (
	"strings"
	"testing"
)

func TestCause(t *testing.T) {
	for trace, want := range map[string]string{
		"a.b.OuterException: x\n\tat a.B(B.java:1)\nCaused by: java.io.IOException: two\nlines\n\tat a.C(C.java:2)\n\t... 3 more\n":                "IOException: two lines",
		"a.CompletionException: b.RestHandlerException: Job not found\n\tat a.B(B.java:1)":                                                         "Job not found",
		"a.SerializedThrowable: java.lang.OutOfMemoryError: Metaspace":                                                                             "OutOfMemoryError: Metaspace",
		"Internal server error.\n<Exception on server side:\njava.lang.NullPointerException\n\tat a.B(B.java:1)\nEnd of exception on server side>": "NullPointerException",
		"a.RootException: real\n\tSuppressed: a.OtherException: noise\n\tCaused by: a.MoreException: noise\n":                                      "RootException: real",
		"": "no reason was given",
	} {
		if got := Cause(trace); got != want {
			t.Errorf("wanted %q, got %q", want, got)
		}
	}
}

func FuzzCause(f *testing.F) {
	f.Add("a.BException: c\n\tat d\nCaused by: e.FError")
	f.Fuzz(func(t *testing.T, trace string) {
		if got := Cause(trace); got == "" || strings.Contains(got, "\n") {
			t.Errorf("got %q", got)
		}
	})
}
