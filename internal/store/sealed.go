package store

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/google/renameio/v2"

	"flinkctl/internal/secret"
)

// Secrets in records are encrypted with a key that lies beside them. That does not stop the user's
// own account; it keeps a record that is searched, shown or sent to a colleague from leaking.

const sealedPrefix = "sealed:"

// Settings are Flink settings whose secrets are sealed on disk.
type Settings map[string]string

// Args are a program's arguments whose secrets are sealed on disk.
type Args []string

func (s Settings) MarshalJSON() (_ []byte, err error) {
	stored := make(map[string]string, len(s))
	for key, value := range s {
		if stored[key], err = seal(value, secret.In(key, value)); err != nil {
			return nil, err
		}
	}
	return json.Marshal(stored)
}

func (s *Settings) UnmarshalJSON(data []byte) (err error) {
	if err := json.Unmarshal(data, (*map[string]string)(s)); err != nil {
		return err
	}
	for key, value := range *s {
		if (*s)[key], err = unseal(value); err != nil {
			return err
		}
	}
	return nil
}

func (a Args) MarshalJSON() (_ []byte, err error) {
	stored := secret.Args(a)
	for i, arg := range a {
		if stored[i], err = seal(arg, stored[i] != arg); err != nil {
			return nil, err
		}
	}
	return json.Marshal(stored)
}

func (a *Args) UnmarshalJSON(data []byte) (err error) {
	if err := json.Unmarshal(data, (*[]string)(a)); err != nil {
		return err
	}
	for i, arg := range *a {
		if (*a)[i], err = unseal(arg); err != nil {
			return err
		}
	}
	return nil
}

func seal(value string, isSecret bool) (string, error) {
	if !isSecret && !strings.HasPrefix(value, sealedPrefix) {
		return value, nil
	}
	box, err := openBox()
	if err != nil {
		return "", err
	}
	return sealedPrefix + base64.StdEncoding.EncodeToString(box.Seal(nil, nil, []byte(value), nil)), nil
}

func unseal(stored string) (string, error) {
	encoded, ok := strings.CutPrefix(stored, sealedPrefix)
	if !ok {
		return stored, nil
	}
	sealed, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return "", err
	}
	box, err := openBox()
	if err != nil {
		return "", err
	}
	value, err := box.Open(nil, nil, sealed, nil)
	if err != nil {
		return "", fmt.Errorf("its secrets were not sealed with %s", keyFile())
	}
	return string(value), nil
}

func keyFile() string { return State("seal.key") }

func openBox() (cipher.AEAD, error) {
	unlock, err := Lock(context.Background(), "seal-key")
	if err != nil {
		return nil, err
	}
	defer unlock()
	key, err := os.ReadFile(keyFile())
	if errors.Is(err, fs.ErrNotExist) {
		key = make([]byte, 32)
		_, _ = rand.Read(key)
		err = renameio.WriteFile(keyFile(), key, 0o600)
	}
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}
