package hadooprpc

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"time"

	"google.golang.org/protobuf/encoding/protodelim"
	"google.golang.org/protobuf/proto"

	"flinkctl/internal/failover"
	"flinkctl/internal/hadooprpc/rpcpb"
)

const (
	// preamble is the magic, version 9, the default service class, and no SASL.
	preamble    = "hrpc\x09\x00\x00"
	helloCallID = -3
	// maxReplySize is also Hadoop's default limit.
	maxReplySize = 128 << 20
)

// conn carries one call at a time to one master.
type conn struct {
	net.Conn
	address  string
	protocol string
	clientID [16]byte
	calls    int32
	unsent   bytes.Buffer
}

func dial(ctx context.Context, address, protocol, user string) (*conn, error) {
	socket, err := (&net.Dialer{Timeout: failover.Timeout}).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	c := &conn{Conn: socket, address: address, protocol: protocol}
	_, _ = rand.Read(c.clientID[:])
	// The server does not answer the greeting, so it travels with the first call.
	c.unsent.WriteString(preamble)
	return c, c.queue(helloCallID, &rpcpb.Hello{User: &rpcpb.Hello_User{Name: &user}, Protocol: &protocol})
}

func (c *conn) queue(callID int32, messages ...proto.Message) error {
	header := &rpcpb.PacketHeader{Engine: proto.Int32(2), Operation: proto.Int32(0), CallId: &callID, ClientId: c.clientID[:]}
	var packet bytes.Buffer
	for _, message := range append([]proto.Message{header}, messages...) {
		if _, err := protodelim.MarshalTo(&packet, message); err != nil {
			return err
		}
	}
	c.unsent.Write(binary.BigEndian.AppendUint32(nil, uint32(packet.Len())))
	c.unsent.Write(packet.Bytes())
	return nil
}

func (c *conn) call(ctx context.Context, method string, request, reply proto.Message) error {
	defer context.AfterFunc(ctx, func() { _ = c.Close() })()
	c.calls++
	if err := c.queue(c.calls, &rpcpb.CallHeader{Method: &method, Protocol: &c.protocol, ProtocolVersion: proto.Uint64(1)}, request); err != nil {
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

func readReply(r io.Reader, callID int32, reply proto.Message) error {
	var size uint32
	if err := binary.Read(r, binary.BigEndian, &size); err != nil {
		return err
	}
	if size > maxReplySize {
		return fmt.Errorf("the reply starts with %q, so this is not a Hadoop RPC port", binary.BigEndian.AppendUint32(nil, size))
	}
	var packet bytes.Buffer
	if _, err := io.CopyN(&packet, r, int64(size)); err != nil {
		return err
	}
	decoder := protodelim.UnmarshalOptions{MaxSize: int64(size)}
	var header rpcpb.ReplyHeader
	if err := decoder.UnmarshalFrom(&packet, &header); err != nil {
		return err
	}
	if header.GetStatus() != 0 {
		return &Exception{Class: header.GetException(), Message: header.GetMessage()}
	}
	if header.GetCallId() != uint32(callID) {
		return fmt.Errorf("got the reply to call %d instead of %d", header.GetCallId(), callID)
	}
	return decoder.UnmarshalFrom(&packet, reply)
}
