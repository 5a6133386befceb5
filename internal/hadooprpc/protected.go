package hadooprpc

import (
	"bytes"
	"errors"
	"net"
	"slices"

	"flinkctl/internal/hadooprpc/rpcpb"
	"flinkctl/internal/kerberos"
)

// pieceSize is well within the 64 KiB that a server takes at once.
const pieceSize = 32 << 10

// protectedConn carries a stream in pieces, each signed or encrypted.
type protectedConn struct {
	net.Conn
	channel   *kerberos.Channel
	encrypted bool
	unread    bytes.Reader
}

func (c *protectedConn) Write(p []byte) (n int, err error) {
	for piece := range slices.Chunk(p, pieceSize) {
		token, err := c.channel.Wrap(piece, c.encrypted)
		if err == nil {
			err = writePacket(c.Conn, saslCallID, []byte{}, &rpcpb.Sasl{Step: rpcpb.Sasl_WRAP.Enum(), Token: token})
		}
		if err != nil {
			return n, err
		}
		n += len(piece)
	}
	return n, nil
}

func (c *protectedConn) Read(p []byte) (int, error) {
	for c.unread.Len() == 0 {
		var wrapped rpcpb.Sasl
		if err := readReply(c.Conn, saslCallID, &wrapped); err != nil {
			// Anyone could have sent an exception that comes unprotected, so it must not count as an answer.
			return 0, errors.New(err.Error())
		}
		piece, err := c.channel.Unwrap(wrapped.GetToken(), c.encrypted)
		if err != nil {
			return 0, err
		}
		c.unread.Reset(piece)
	}
	return c.unread.Read(p)
}
