package dfs

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"net"
	"sync"
	"syscall"
	"time"

	"github.com/colinmarc/hdfs/v2"

	"flinkctl/internal/advice"
	"flinkctl/internal/failover"
	"flinkctl/internal/hadooprpc"
	"flinkctl/internal/poll"
)

// The library's client serves one goroutine at a time and knows no contexts. So each operation
// borrows a worker, and ending a worker closes every connection that its client has open.
type worker struct {
	*hdfs.Client
	address string
	life    context.Context
	end     context.CancelFunc
}

func (w *worker) dialDataNode(_ context.Context, network, address string) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: failover.Timeout}).DialContext(w.life, network, address)
	if err != nil {
		return nil, err
	}
	return w.watch(conn), nil
}

func (w *worker) watch(conn net.Conn) net.Conn {
	return &watchedConn{conn, context.AfterFunc(w.life, func() { _ = conn.Close() })}
}

// connect logs in by itself, and hands the library a stream on which that believes in no security.
// The library's own Kerberos would send its requests in clear, even where the site asks for privacy.
func (w *worker) connect(s *service) error {
	stream, err := s.dialer.Dial(w.life, w.address)
	if err != nil {
		return err
	}
	options := s.options
	options.User, options.Addresses, options.DatanodeDialFunc = s.dialer.Conf.Caller(), []string{w.address}, w.dialDataNode
	options.NamenodeDialFunc = func(context.Context, string, string) (net.Conn, error) { return pastPreamble{w.watch(stream)}, nil }
	if w.Client, err = hdfs.NewClient(options); err != nil {
		return poll.Outage(err)
	}
	return nil
}

// pastPreamble drops the bytes with which the library opens a connection.
type pastPreamble struct{ net.Conn }

func (c pastPreamble) Write(p []byte) (int, error) {
	rest := bytes.TrimPrefix(p, []byte(hadooprpc.Preamble))
	n, err := c.Conn.Write(rest)
	return len(p) - len(rest) + n, err
}

func (w *worker) close() {
	w.end()
	if w.Client != nil {
		_ = w.Close()
	}
}

// watchedConn fails when it stalls, however long the whole transfer takes.
type watchedConn struct {
	net.Conn
	unwatch func() bool
}

func (c *watchedConn) Read(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(failover.Timeout))
	return c.Conn.Read(p)
}

func (c *watchedConn) Write(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(failover.Timeout))
	return c.Conn.Write(p)
}

func (c *watchedConn) Close() error {
	c.unwatch()
	return c.Conn.Close()
}

// service is one name service and its idle workers.
type service struct {
	nameNodes failover.Ring
	dialer    hadooprpc.Dialer
	options   hdfs.ClientOptions
	rpc       *hadooprpc.Client // for what the library lacks
	mu        sync.Mutex
	idle      []*worker
}

func (s *service) borrow(address string) *worker {
	s.mu.Lock()
	defer s.mu.Unlock()
	for len(s.idle) > 0 {
		w := s.idle[len(s.idle)-1]
		s.idle = s.idle[:len(s.idle)-1]
		if w.address == address && w.life.Err() == nil {
			return w
		}
		w.close()
	}
	w := &worker{address: address}
	w.life, w.end = context.WithCancel(context.Background())
	return w
}

func (s *service) attempt(ctx context.Context, address string, operation func(*hdfs.Client) error) (err error) {
	w := s.borrow(address)
	defer context.AfterFunc(ctx, w.end)()
	if w.Client == nil {
		if err := w.connect(s); err != nil {
			w.close()
			return err
		}
	}
	err = operation(w.Client)
	if err != nil && !isAnswer(err) {
		w.close()
		s.closeIdle() // they have most likely gone stale too
		return poll.Outage(err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.idle = append(s.idle, w)
	return err
}

func (s *service) closeIdle() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, w := range s.idle {
		w.close()
	}
	s.idle = nil
}

type remoteError interface {
	error
	hdfs.Error
}

// final marks an error that another attempt would only repeat.
type final struct{ error }

func (f final) Unwrap() error { return f.error }

func isAnswer(err error) bool {
	if remote, ok := errors.AsType[remoteError](err); ok {
		return !hadooprpc.TryElsewhere(remote.Exception())
	}
	_, isFinal := errors.AsType[final](err)
	return isFinal || errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrExist) || errors.Is(err, fs.ErrPermission) ||
		errors.Is(err, fs.ErrInvalid) || errors.Is(err, syscall.ENOTEMPTY) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, hdfs.ErrErasureCoded)
}

func (f *FS) service(authority string) (*service, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.services[authority] == nil {
		addresses, err := f.Conf.NameNodes(authority)
		if err != nil {
			return nil, err
		}
		options := hdfs.ClientOptionsFromConf(f.Conf.All())
		options.KerberosClient = nil
		dialer := hadooprpc.Dialer{Conf: f.Conf, PrincipalKey: "dfs.namenode.kerberos.principal"}
		rpc := hadooprpc.NewClient(dialer, addresses, "org.apache.hadoop.hdfs.protocol.ClientProtocol")
		f.services[authority] = &service{nameNodes: failover.Ring{Addresses: addresses}, dialer: dialer, options: options, rpc: rpc}
	}
	return f.services[authority], nil
}

// do runs an operation on the active NameNode of p, again if need be.
func (f *FS) do(ctx context.Context, p Path, operation func(*hdfs.Client) error) error {
	s, err := f.service(p.Authority)
	if err != nil {
		return err
	}
	began := time.Now()
	err = s.nameNodes.Do(ctx, func(address string) error { return s.attempt(ctx, address, operation) })
	if (err == nil || isAnswer(err)) && time.Since(began) < nearRoundTrip {
		f.near.Store(true)
	}
	return f.explain(p, err)
}

func (f *FS) explain(p Path, err error) error {
	if poll.IsOutage(err) {
		return advice.Errorf("HDFS at %s does not answer: %w", p.Authority, err).
			Next("Check that its NameNode and DataNodes are running, and that the address in %s is right.", f.Conf.Dir)
	}
	if remote, ok := errors.AsType[remoteError](err); ok {
		return refusal(p, &hadooprpc.Exception{Class: remote.Exception(), Message: remote.Message()})
	}
	return err
}

func refusal(p Path, exception *hadooprpc.Exception) error {
	cause := advice.Errorf("HDFS refuses %s: %w", p, exception)
	switch {
	case exception.Is(&hadooprpc.Exception{Class: "SafeModeException"}):
		return cause.Next("Wait for the NameNode to leave safe mode, or ask an administrator to run: hdfs dfsadmin -safemode leave")
	case exception.Is(&hadooprpc.Exception{Class: "DSQuotaExceededException"}), exception.Is(&hadooprpc.Exception{Class: "NSQuotaExceededException"}):
		return cause.Next("Free some of the quota, or set yarn.staging-directory to another directory.")
	}
	return cause.Next("Check the file system with: hdfs dfsadmin -report")
}
