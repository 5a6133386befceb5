package hadooprpc

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"

	"google.golang.org/protobuf/encoding/protodelim"
	"google.golang.org/protobuf/proto"

	"flinkctl/internal/hadooprpc/rpcpb"
)

// maxReplySize is also Hadoop's default limit.
const maxReplySize = 128 << 20

func writePacket(w io.Writer, callID int32, clientID []byte, messages ...proto.Message) error {
	header := &rpcpb.PacketHeader{Engine: proto.Int32(2), Operation: proto.Int32(0), CallId: &callID, ClientId: clientID}
	packet := bytes.NewBuffer(make([]byte, 4))
	for _, message := range append([]proto.Message{header}, messages...) {
		if _, err := protodelim.MarshalTo(packet, message); err != nil {
			return err
		}
	}
	binary.BigEndian.PutUint32(packet.Bytes(), uint32(packet.Len()-4))
	_, err := packet.WriteTo(w)
	return err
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
