// Package hadooprpc is a client for Hadoop's protobuf RPC.
package hadooprpc

import (
	"context"
	"errors"
	"strings"

	"google.golang.org/protobuf/proto"

	"flinkctl/internal/failover"
	"flinkctl/internal/poll"
)

// Exception is a Java exception that the server sent back.
type Exception struct{ Class, Message string }

// Error leaves out the stack trace that follows the message.
func (e *Exception) Error() string {
	message, _, _ := strings.Cut(e.Message, "\n\tat ")
	return strings.TrimSpace(strings.TrimPrefix(message, e.Class+":"))
}

// Is matches an Exception of the same class, whatever its package and message.
func (e *Exception) Is(target error) bool {
	other, ok := target.(*Exception)
	return ok && strings.HasSuffix(e.Class, "."+other.Class)
}

// TryElsewhere reports whether an exception of this class means "not here" or "not now".
func TryElsewhere(class string) bool {
	return strings.HasSuffix(class, ".StandbyException") || strings.HasSuffix(class, ".RetriableException")
}

// Client calls one protocol on whichever master is active. It is safe for concurrent use.
type Client struct {
	dialer   Dialer
	protocol string
	masters  failover.Ring
	idle     chan *conn
}

// NewClient does not connect yet.
func NewClient(dialer Dialer, addresses []string, protocol string) *Client {
	return &Client{dialer: dialer, protocol: protocol, masters: failover.Ring{Addresses: addresses}, idle: make(chan *conn, 4)}
}

// Call may send the request more than once, so the method must be idempotent.
func (c *Client) Call(ctx context.Context, method string, request, reply proto.Message) error {
	return c.masters.Do(ctx, func(address string) error {
		conn, err := c.connect(ctx, address)
		if err != nil {
			return err
		}
		err = conn.call(ctx, method, request, reply)
		if exception, ok := errors.AsType[*Exception](err); err == nil || ok && !TryElsewhere(exception.Class) {
			c.keep(conn)
			return err
		}
		_ = conn.Close()
		c.closeIdle() // they have most likely gone stale too
		return poll.Outage(err)
	})
}

func (c *Client) connect(ctx context.Context, address string) (*conn, error) {
	select {
	case conn := <-c.idle:
		if conn.address == address {
			return conn, nil
		}
		_ = conn.Close()
	default:
	}
	return open(ctx, c.dialer, address, c.protocol)
}

func (c *Client) keep(conn *conn) {
	select {
	case c.idle <- conn:
	default:
		_ = conn.Close()
	}
}

func (c *Client) closeIdle() {
	for {
		select {
		case conn := <-c.idle:
			_ = conn.Close()
		default:
			return
		}
	}
}
