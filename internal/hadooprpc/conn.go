package hadooprpc

import (
	"bytes"
	"context"
	"crypto/rand"
	"net"
	"time"

	"google.golang.org/protobuf/proto"

	"flinkctl/internal/failover"
	"flinkctl/internal/hadooprpc/rpcpb"
)

const helloCallID = -3

// conn carries one call at a time to one master.
type conn struct {
	net.Conn
	address  string
	protocol string
	clientID [16]byte
	calls    int32
	unsent   bytes.Buffer
}

func open(ctx context.Context, dialer Dialer, address, protocol string) (*conn, error) {
	stream, err := dialer.Dial(ctx, address)
	if err != nil {
		return nil, err
	}
	c := &conn{Conn: stream, address: address, protocol: protocol}
	_, _ = rand.Read(c.clientID[:])
	// The server does not answer the greeting, so it travels with the first call.
	return c, writePacket(&c.unsent, helloCallID, c.clientID[:], &rpcpb.Hello{User: &rpcpb.Hello_User{Name: new(dialer.Conf.Caller())}, Protocol: &protocol})
}

func (c *conn) call(ctx context.Context, method string, request, reply proto.Message) error {
	defer context.AfterFunc(ctx, func() { _ = c.Close() })()
	c.calls++
	header := &rpcpb.CallHeader{Method: &method, Protocol: &c.protocol, ProtocolVersion: proto.Uint64(1)}
	if err := writePacket(&c.unsent, c.calls, c.clientID[:], header, request); err != nil {
		return err
	}
	if err := c.SetDeadline(time.Now().Add(failover.Timeout)); err != nil {
		return err
	}
	if _, err := c.unsent.WriteTo(c); err != nil {
		return err
	}
	return readReply(c, c.calls, reply)
}
