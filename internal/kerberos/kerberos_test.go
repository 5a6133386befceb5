package kerberos

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/jcmturner/gokrb5/v8/crypto"
	"pgregory.net/rapid"
)

func channels(keyType int32) (client, server *Channel) {
	cipher, _ := crypto.GetEtype(keyType)
	key := bytes.Repeat([]byte{7}, map[bool]int{true: 32, false: 16}[keyType%2 == 0])
	return &Channel{cipher: cipher, key: key, sent: 41}, &Channel{cipher: cipher, key: key, sent: 9, acceptor: true}
}

func TestOnlyAnUntouchedMessageUnwraps(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		client, server := channels(rapid.SampledFrom(sessionKeyTypes).Draw(t, "key type"))
		message, encrypted := rapid.SliceOf(rapid.Byte()).Draw(t, "message"), rapid.Bool().Draw(t, "encrypted")
		token, err := server.Wrap(message, encrypted)
		if err != nil {
			t.Fatal(err)
		}
		damaged := slices.Clone(token)
		damaged[rapid.IntRange(8, len(token)-1).Draw(t, "byte")] ^= 1 << rapid.IntRange(0, 7).Draw(t, "bit")
		refuse := func(what string, c *Channel, token []byte, encrypted bool) {
			if _, err := c.Unwrap(token, encrypted); err == nil {
				t.Fatalf("took a message that was %s", what)
			}
		}
		refuse("changed", client, damaged, encrypted)
		refuse("protected in the other way", client, token, !encrypted)
		refuse("sent back", server, token, encrypted)
		if got, err := client.Unwrap(token, encrypted); err != nil || !bytes.Equal(got, message) {
			t.Fatalf("got %x, %v", got, err)
		}
		refuse("repeated", client, token, encrypted)
	})
}

func FuzzUnwrap(f *testing.F) {
	for _, encrypted := range []bool{false, true} {
		_, server := channels(sessionKeyTypes[0])
		token, _ := server.Wrap([]byte("sent"), encrypted)
		f.Add(token, encrypted)
	}
	f.Fuzz(func(t *testing.T, token []byte, encrypted bool) {
		client, _ := channels(sessionKeyTypes[0])
		if got, err := client.Unwrap(token, encrypted); err == nil && string(got) != "sent" {
			t.Errorf("%q was never sent", got)
		}
	})
}

func write(t *testing.T, path, content string) string {
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

const plainSite = "[libdefaults]\ndefault_realm = A.TEST\n[realms]\nA.TEST = {\nkdc = kdc.a.test:88\n}\n"

func TestKrb5ConfAsSitesWriteIt(t *testing.T) {
	included := t.TempDir()
	write(t, filepath.Join(included, "realm"), plainSite)
	write(t, filepath.Join(included, "realm~"), "[realms]\nA.TEST = {\nkdc = old\n}\n")
	for name, content := range map[string]string{
		"plain":                plainSite,
		"saved on Windows":     "\ufeff" + strings.ReplaceAll(plainSite, "\n", "\r\n"),
		"indented and tight":   strings.NewReplacer("\n", "\n\t ", " = ", "=").Replace(plainSite),
		"a directory":          "includedir " + included + "\n",
		"a file":               "include " + included + "/realm\n[libdefaults]\ndefault_realm = LATER.TEST\n",
		"two sets of realms":   plainSite + "[realms]\nB.TEST = {\nkdc = kdc.b.test\n}\n",
		"what only MIT knows":  plainSite + "[libdefaults]\ndns_canonicalize_hostname = fallback\n[appdefaults]\npam = {\ndebug = false\n}\n",
		"a block in the realm": strings.Replace(plainSite, "kdc =", "auth_to_local_names = {\nkdc = x\n}\nkdc =", 1),
	} {
		s, err := loadSite(write(t, filepath.Join(t.TempDir(), "krb5.conf"), content))
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if _, kdcs, _ := s.GetKDCs("", true); len(kdcs) != 1 || kdcs[1] != "kdc.a.test:88" {
			t.Errorf("%s: the KDCs are %v", name, kdcs)
		}
	}
}

func TestACycleOfIncludesIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "krb5.conf")
	if _, err := loadSite(write(t, path, strings.Repeat("include "+path+"\n", 2))); err == nil || !strings.Contains(err.Error(), "cycle") {
		t.Errorf("got %v", err)
	}
}

func FuzzSite(f *testing.F) {
	f.Add(plainSite)
	f.Add("[realms]\n}\n}\nA = {\n")
	f.Fuzz(func(t *testing.T, content string) {
		flat := &flattener{sections: map[string][]string{}, defaults: map[string]string{}}
		_ = flat.parse(strings.ReplaceAll(content, "include", "")) // which would read this machine's files
		if s, err := flat.site(); (s == nil) == (err == nil) {
			t.Errorf("got %v and %v", s, err)
		}
	})
}
