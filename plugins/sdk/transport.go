package sdk

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/emptypb"
)

// Handshake is shared with flinkctl, as are Transport and TransportName. A plugin needs none of them.
var Handshake = plugin.HandshakeConfig{ProtocolVersion: API, MagicCookieKey: "FLINKCTL_PLUGIN", MagicCookieValue: "flinkctl"}

// TransportName is the key of the Transport in go-plugin's set.
const TransportName = "plugin"

// Transport ties the service to go-plugin.
type Transport struct {
	plugin.NetRPCUnsupportedPlugin
	served Plugin
}

// GRPCServer is the plugin's end.
func (t *Transport) GRPCServer(_ *plugin.GRPCBroker, s *grpc.Server) error {
	RegisterPluginServer(s, server{served: t.served})
	return nil
}

// GRPCClient is flinkctl's end.
func (*Transport) GRPCClient(_ context.Context, _ *plugin.GRPCBroker, conn *grpc.ClientConn) (any, error) {
	return NewPluginClient(conn), nil
}

type server struct {
	UnimplementedPluginServer
	served Plugin
}

func lacks(function string) error {
	return errors.New("its manifest calls for a " + function + " function, and it has none")
}

func (s server) Check(ctx context.Context, _ *emptypb.Empty) (*emptypb.Empty, error) {
	if s.served.Check == nil {
		return nil, nil
	}
	return nil, s.served.Check(ctx)
}

func (s server) Resolve(reference *Reference, stream grpc.ServerStreamingServer[Resolution]) error {
	if s.served.Resolve == nil {
		return lacks("Resolve")
	}
	var mu sync.Mutex
	var sent time.Time
	path, err := s.served.Resolve(stream.Context(), reference.GetText(), func(done, total int64) {
		mu.Lock()
		defer mu.Unlock()
		if done == total || time.Since(sent) > 50*time.Millisecond {
			sent = time.Now()
			_ = stream.Send(&Resolution{Done: done, Total: total})
		}
	})
	if err != nil {
		return err
	}
	mu.Lock()
	defer mu.Unlock()
	return stream.Send(&Resolution{Path: path})
}

func (s server) Review(ctx context.Context, submission *Submission) (*Verdict, error) {
	if s.served.Review == nil {
		return nil, lacks("Review")
	}
	return s.served.Review(ctx, submission)
}

func (s server) Notify(ctx context.Context, event *Event) (*emptypb.Empty, error) {
	if s.served.Notify == nil {
		return nil, lacks("Notify")
	}
	return nil, s.served.Notify(ctx, event)
}

func (s server) Act(ctx context.Context, action *Action) (*Outcome, error) {
	if s.served.Act == nil {
		return nil, lacks("Act")
	}
	message, err := s.served.Act(ctx, action)
	return &Outcome{Message: message}, err
}
