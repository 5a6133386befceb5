package dfs

import (
	"bytes"
	"context"
	"encoding/binary"
	"math/bits"
	"net"
	"time"

	"github.com/colinmarc/hdfs/v2"
)

// Token lets containers act as the user on one name service, with no Kerberos ticket.
type Token struct{ *hdfs.Token }

// Token asks a name service for one. Only renewer, if any, can keep it alive beyond a day.
func (f *FS) Token(ctx context.Context, authority, renewer string) (token Token, err error) {
	if err := f.do(ctx, Path{Authority: authority}, func(c *hdfs.Client) (err error) { token.Token, err = c.GetDelegationToken(renewer); return err }); err != nil {
		return token, err
	}
	token.Service, err = f.tokenService(ctx, authority)
	return token, err
}

// tokenService is the text by which a container picks the token. The NameNode leaves it empty.
func (f *FS) tokenService(ctx context.Context, authority string) (string, error) {
	if len(f.Conf.List("dfs.ha.namenodes."+authority)) > 0 {
		return "ha-hdfs:" + authority, nil
	}
	addresses, err := f.Conf.NameNodes(authority)
	if err != nil || f.Conf.Is("hadoop.security.token.service.use_ip", "false") {
		return append(addresses, "")[0], err
	}
	host, port, _ := net.SplitHostPort(addresses[0])
	ips, err := net.DefaultResolver.LookupIP(ctx, "ip4", host)
	if err != nil {
		return "", err
	}
	return net.JoinHostPort(ips[0].String(), port), nil
}

// End is when the token dies, however often it is renewed. It is zero if that cannot be read.
func (t Token) End() time.Time {
	identifier := bytes.NewBuffer(t.Identifier)
	identifier.Next(1) // the version
	for range 3 {      // the owner, the renewer and the real user
		identifier.Next(int(min(readNumber(identifier), uint64(identifier.Len()))))
	}
	readNumber(identifier) // when it was issued
	if millis := int64(readNumber(identifier)); millis > 0 {
		return time.UnixMilli(millis)
	}
	return time.Time{}
}

// Credentials renders tokens as Hadoop stores them, which is how YARN passes them to a container.
func Credentials(tokens []Token) []byte {
	out := appendNumber([]byte("HDTS\x00"), uint64(len(tokens)))
	for _, t := range tokens {
		for _, field := range [][]byte{[]byte(t.Service), t.Identifier, t.Password, []byte(t.Kind), []byte(t.Service)} {
			out = append(appendNumber(out, uint64(len(field))), field...)
		}
	}
	return appendNumber(out, 0) // no secret keys
}

// In Hadoop's own encoding a number below 128 is one byte. A larger one follows a byte that is
// longMark less its length.
const longMark = 0x90

func appendNumber(out []byte, n uint64) []byte {
	if n < 128 {
		return append(out, byte(n))
	}
	length := (bits.Len64(n) + 7) / 8
	return append(append(out, longMark-byte(length)), binary.BigEndian.AppendUint64(nil, n)[8-length:]...)
}

func readNumber(in *bytes.Buffer) (n uint64) {
	first, _ := in.ReadByte()
	if first < 128 {
		return uint64(first)
	}
	for _, b := range in.Next(max(0, longMark-int(first))) {
		n = n<<8 | uint64(b)
	}
	return n
}
