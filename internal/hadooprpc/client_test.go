package hadooprpc

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/encoding/protodelim"

	"flinkctl/internal/hadoopconf"
	"flinkctl/internal/hadooprpc/rpcpb"
	"flinkctl/internal/poll"
)

func replyPacket(header *rpcpb.ReplyHeader) []byte {
	var body bytes.Buffer
	header.CallId = new(uint32(1))
	_, _ = protodelim.MarshalTo(&body, header)
	_, _ = protodelim.MarshalTo(&body, &rpcpb.Hello{Protocol: new("answer")})
	return append(binary.BigEndian.AppendUint32(nil, uint32(body.Len())), body.Bytes()...)
}

func exception(class string) []byte {
	return replyPacket(&rpcpb.ReplyHeader{Status: new(int32(1)), Exception: &class, Message: new("no\n\tat a.B(B.java:1)")})
}

// server sends the same bytes on every connection.
func server(t *testing.T, reply []byte) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() { _, _ = conn.Write(reply); _, _ = io.Copy(io.Discard, conn) }()
		}
	}()
	return listener.Addr().String()
}

func call(ctx context.Context, addresses ...string) (string, error) {
	var reply rpcpb.Hello
	err := NewClient(Dialer{Conf: &hadoopconf.Conf{}}, addresses, "protocol").Call(ctx, "method", &rpcpb.Hello{}, &reply)
	return reply.GetProtocol(), err
}

func TestAStandbyIsPassedOver(t *testing.T) {
	got, err := call(t.Context(), server(t, exception("a.StandbyException")), server(t, replyPacket(&rpcpb.ReplyHeader{})))
	if got != "answer" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestAnExceptionIsAnAnswer(t *testing.T) {
	_, err := call(t.Context(), server(t, exception("a.NotFound")), server(t, replyPacket(&rpcpb.ReplyHeader{})))
	if !errors.Is(err, &Exception{Class: "NotFound"}) || poll.IsOutage(err) || err.Error() != "no" {
		t.Errorf("got %v", err)
	}
}

func TestAWebPortIsRecognised(t *testing.T) {
	if _, err := call(t.Context(), server(t, []byte("HTTP/1.1 400 Bad Request"))); err == nil || !strings.Contains(err.Error(), "not a Hadoop RPC port") {
		t.Errorf("got %v", err)
	}
}

func TestAContextEndsAHungCall(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if _, err := call(ctx, server(t, nil)); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

func TestProtectionIsNeverWeakerThanAsked(t *testing.T) {
	const authentication, integrity, privacy, none = 0, 1, 2, -1
	for _, c := range []struct {
		offer  byte
		wanted string
		level  int
	}{
		{0b111, "authentication", authentication}, {0b111, "privacy,authentication", privacy}, {0b110, "authentication", integrity},
		{0b011, "privacy", none}, {0b001, "integrity", none}, {0b111, "privcy", none},
	} {
		if got := chooseLevel(c.offer, c.wanted); got != c.level {
			t.Errorf("%s from %03b is %d", c.wanted, c.offer, got)
		}
	}
}

func FuzzReply(f *testing.F) {
	f.Add(replyPacket(&rpcpb.ReplyHeader{}))
	f.Add(exception("a.B"))
	f.Add([]byte{0, 0, 0, 0})
	f.Fuzz(func(t *testing.T, packet []byte) {
		if err := readReply(bytes.NewReader(packet), 1, &rpcpb.Hello{}); err == nil && len(packet) < 8 {
			t.Errorf("%x passed for a reply", packet)
		}
	})
}
