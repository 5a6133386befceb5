package kerberos

import (
	"bytes"
	"context"
	"crypto/hmac"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/jcmturner/gokrb5/v8/crypto"
	"github.com/jcmturner/gokrb5/v8/crypto/etype"
	"github.com/jcmturner/gokrb5/v8/gssapi"
	"github.com/jcmturner/gokrb5/v8/iana/chksumtype"
	"github.com/jcmturner/gokrb5/v8/iana/etypeID"
	"github.com/jcmturner/gokrb5/v8/iana/keyusage"
	"github.com/jcmturner/gokrb5/v8/messages"
	"github.com/jcmturner/gokrb5/v8/spnego"
	"github.com/jcmturner/gokrb5/v8/types"
)

// sessionKeyTypes are those that RFC 4121 covers. Older ones wrap messages in other ways.
var sessionKeyTypes = []int32{
	etypeID.AES256_CTS_HMAC_SHA1_96, etypeID.AES128_CTS_HMAC_SHA1_96, etypeID.AES256_CTS_HMAC_SHA384_192, etypeID.AES128_CTS_HMAC_SHA256_128,
}

// Negotiate returns the Authorization header that answers a web server's SPNEGO challenge.
func (l *Login) Negotiate(ctx context.Context, host string) (string, error) {
	g, err := l.grantFor(ctx, "HTTP/"+host)
	if err != nil {
		return "", err
	}
	offer, err := spnego.NewNegTokenInitKRB5(g.client, g.ticket, g.key)
	if err != nil {
		return "", err
	}
	token, err := (&spnego.SPNEGOToken{Init: true, NegTokenInit: offer}).Marshal()
	return "Negotiate " + base64.StdEncoding.EncodeToString(token), err
}

// Channel signs or encrypts the messages of one connection, as RFC 4121 lays down. Its key is new
// and only the service can learn it, so the first message that unwraps also proves who the peer is.
type Channel struct {
	cipher         etype.EType
	key            []byte
	sent, received uint64
	acceptor       bool // the server's end
}

// Initiate returns a channel to a service, and the token that opens it there.
func (l *Login) Initiate(ctx context.Context, service string) (*Channel, []byte, error) {
	g, err := l.grantFor(ctx, service)
	if err != nil {
		return nil, nil, err
	}
	cipher, err := crypto.GetEtype(g.key.KeyType)
	if err != nil {
		return nil, nil, err
	}
	proof, err := types.NewAuthenticator(g.client.Credentials.Domain(), g.client.Credentials.CName())
	if err = errors.Join(err, proof.GenerateSeqNumberAndSubKey(g.key.KeyType, len(g.key.KeyValue))); err != nil {
		return nil, nil, err
	}
	proof.SeqNumber &= 1<<30 - 1 // Java reads it as a signed number
	// The "checksum" is sixteen bytes of empty channel bindings, and then the services that we want.
	const wanted = gssapi.ContextFlagInteg | gssapi.ContextFlagConf | gssapi.ContextFlagSequence | gssapi.ContextFlagReplay
	proof.Cksum = types.Checksum{CksumType: chksumtype.GSSAPI, Checksum: binary.LittleEndian.AppendUint32(append([]byte{16}, make([]byte, 19)...), wanted)}
	// The library's own token has no key of the connection's own, so only its framing is used.
	opening, err := spnego.NewKRB5TokenAPREQ(g.client, g.ticket, g.key, nil, nil)
	if err != nil {
		return nil, nil, err
	}
	if opening.APReq, err = messages.NewAPReq(g.ticket, g.key, proof); err != nil {
		return nil, nil, err
	}
	token, err := opening.Marshal()
	return &Channel{cipher: cipher, key: proof.SubKey.KeyValue, sent: uint64(proof.SeqNumber)}, token, err
}

const (
	headerSize   = 16
	fromAcceptor = 1
	sealed       = 2
)

func header(byAcceptor, encrypted bool, sequence uint64) ([]byte, uint32) {
	flags, usage := byte(0), uint32(keyusage.GSSAPI_INITIATOR_SEAL)
	if byAcceptor {
		flags, usage = fromAcceptor, keyusage.GSSAPI_ACCEPTOR_SEAL
	}
	if encrypted {
		flags |= sealed
	}
	return binary.BigEndian.AppendUint64([]byte{5, 4, flags, 0xff, 0, 0, 0, 0}, sequence), usage
}

// Wrap signs a message, or encrypts it too.
func (c *Channel) Wrap(message []byte, encrypt bool) ([]byte, error) {
	head, usage := header(c.acceptor, encrypt, c.sent)
	c.sent++
	if encrypt {
		_, body, err := c.cipher.EncryptMessage(c.key, slices.Concat(message, head), usage)
		return append(head, body...), err
	}
	sum, err := c.cipher.GetChecksumHash(c.key, slices.Concat(message, head), usage)
	binary.BigEndian.PutUint16(head[4:], uint16(len(sum)))
	return slices.Concat(head, message, sum), err
}

var errTampered = errors.New("a message from the server fails its Kerberos check")

// Unwrap refuses a message that was changed, repeated, or protected in another way than expected.
func (c *Channel) Unwrap(token []byte, encrypted bool) ([]byte, error) {
	if len(token) < headerSize+c.cipher.GetHMACBitLength()/8 {
		return nil, errTampered
	}
	extra, sequence := int(binary.BigEndian.Uint16(token[4:])), binary.BigEndian.Uint64(token[8:])
	head, usage := header(!c.acceptor, encrypted, sequence)
	if !bytes.HasPrefix(token, head[:4]) || c.received != 0 && sequence != c.received {
		return nil, errTampered
	}
	body := token[headerSize:]
	rotation := int(binary.BigEndian.Uint16(token[6:])) % len(body)
	body = slices.Concat(body[rotation:], body[:rotation])
	open := c.verify
	if encrypted {
		open = c.decrypt
	}
	message, ok := open(body, head, extra, usage)
	if !ok {
		return nil, errTampered
	}
	c.received = sequence + 1
	return message, nil
}

func (c *Channel) verify(body, head []byte, sumSize int, usage uint32) ([]byte, bool) {
	message := body[:max(0, len(body)-sumSize)]
	sum, err := c.cipher.GetChecksumHash(c.key, slices.Concat(message, head), usage)
	return message, err == nil && hmac.Equal(sum, body[len(message):])
}

func (c *Channel) decrypt(body, head []byte, padding int, usage uint32) ([]byte, bool) {
	if len(body) < c.cipher.GetConfounderByteSize()+headerSize+c.cipher.GetHMACBitLength()/8 {
		return nil, false
	}
	plain, err := c.cipher.DecryptMessage(c.key, body, usage)
	binary.BigEndian.PutUint16(head[4:], uint16(padding))
	message, intact := bytes.CutSuffix(plain, head)
	return message[:max(0, len(message)-padding)], err == nil && intact
}
