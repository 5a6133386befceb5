package hadooprpc

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"path"
	"slices"
	"strings"
	"time"

	"flinkctl/internal/advice"
	"flinkctl/internal/failover"
	"flinkctl/internal/hadoopconf"
	"flinkctl/internal/hadooprpc/rpcpb"
	"flinkctl/internal/kerberos"
	"flinkctl/internal/poll"
)

// A preamble is the magic, version 9, the default service class, and whether a login follows.
const (
	Preamble     = "hrpc\x09\x00\x00"
	saslPreamble = "hrpc\x09\x00\xdf"
	saslCallID   = -33
)

// Dialer connects to one kind of master, as the site's configuration says.
type Dialer struct {
	Conf         *hadoopconf.Conf
	PrincipalKey string // the setting with that master's Kerberos principal
}

// Dial returns a stream that is past the preamble and any login, and protected in both directions
// as the site asks. An error is an outage unless another attempt would only repeat it.
func (d Dialer) Dial(ctx context.Context, address string) (stream net.Conn, err error) {
	if d.Conf.Login != nil {
		if _, err := d.Conf.Login.Identity(); err != nil {
			return nil, err
		}
	}
	socket, err := (&net.Dialer{Timeout: failover.Timeout}).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, poll.Outage(err)
	}
	defer context.AfterFunc(ctx, func() { _ = socket.Close() })()
	_ = socket.SetDeadline(time.Now().Add(failover.Timeout))
	if d.Conf.Login != nil {
		stream, err = d.logIn(ctx, socket, address)
	} else if _, err = io.WriteString(socket, Preamble); err != nil {
		err = poll.Outage(err)
	} else {
		stream = socket
	}
	if err != nil {
		_ = socket.Close()
	}
	return stream, err
}

func exchange(socket net.Conn, request *rpcpb.Sasl) (*rpcpb.Sasl, error) {
	var reply rpcpb.Sasl
	err := writePacket(socket, saslCallID, []byte{}, request)
	if err == nil {
		err = readReply(socket, saslCallID, &reply)
	}
	if exception, ok := errors.AsType[*Exception](err); ok && !TryElsewhere(exception.Class) {
		// Not wrapped, since it is no answer to the call that was to follow.
		return nil, advice.Errorf("%s refuses the Kerberos login: %s", socket.RemoteAddr(), exception.Error()).
			Next("Check that the clocks of both machines agree, and get a fresh ticket with kinit.")
	} else if err != nil {
		return nil, poll.Outage(err)
	}
	return &reply, nil
}

func (d Dialer) logIn(ctx context.Context, socket net.Conn, address string) (net.Conn, error) {
	if _, err := io.WriteString(socket, saslPreamble); err != nil {
		return nil, poll.Outage(err)
	}
	offer, err := exchange(socket, &rpcpb.Sasl{Step: rpcpb.Sasl_NEGOTIATE.Enum()})
	if err != nil {
		return nil, err
	}
	methods := slices.DeleteFunc(offer.GetMethods(), func(m *rpcpb.Sasl_Method) bool { return m.GetName() != "KERBEROS" })
	if len(methods) == 0 {
		return nil, advice.Errorf("%s does not use Kerberos, and the configuration in %s says that it must", address, d.Conf.Dir).
			Next("Check that this is the right configuration, and its hadoop.security.authentication.")
	}
	service, err := d.expected(ctx, address, methods[0].GetService()+"/"+methods[0].GetHost())
	if err != nil {
		return nil, err
	}
	channel, token, err := d.Conf.Login.Initiate(ctx, service)
	if err != nil {
		return nil, err
	}
	challenge, err := exchange(socket, &rpcpb.Sasl{Step: rpcpb.Sasl_INITIATE.Enum(), Token: token, Methods: methods[:1]})
	if err != nil {
		return nil, err
	}
	level, token, err := d.agree(channel, challenge.GetToken(), address)
	if err != nil {
		return nil, err
	}
	if _, err := exchange(socket, &rpcpb.Sasl{Step: rpcpb.Sasl_RESPONSE.Enum(), Token: token}); err != nil || level == "authentication" {
		return socket, err
	}
	return &protectedConn{Conn: socket, channel: channel, encrypted: level == "privacy"}, nil
}

// expected checks the principal that a server claims against the site's, and adds its realm.
// Otherwise any service of the realm could pose as a master, and be handed the user's tokens.
func (d Dialer) expected(ctx context.Context, address, claimed string) (string, error) {
	name, realm, _ := strings.Cut(d.Conf.Get(d.PrincipalKey), "@")
	if pattern := d.Conf.Get(d.PrincipalKey + ".pattern"); pattern != "" {
		pattern, _, _ = strings.Cut(pattern, "@")
		// In Hadoop's globs a star also stands for a slash.
		if matches, _ := path.Match(strings.ReplaceAll(pattern, "/", " "), strings.ReplaceAll(claimed, "/", " ")); matches {
			return claimed, nil
		}
	}
	for host := range hadoopconf.HostNames(ctx, address) {
		if strings.Replace(name, "_HOST", host, 1) == claimed {
			return strings.TrimSuffix(claimed+"@"+realm, "@"), nil
		}
	}
	return "", advice.Errorf("%s calls itself %s, and %s is %q", address, claimed, d.PrincipalKey, d.Conf.Get(d.PrincipalKey)).
		Next("Check that address and that setting in %s.", d.Conf.Dir)
}

// levels are those of hadoop.rpc.protection, weakest first. Each has one bit in an offer.
var levels = []string{"authentication", "integrity", "privacy"}

// chooseLevel takes the strongest level on offer that the site's configuration names or, failing
// that, one that is stronger still. Rather than a weaker one it returns -1.
func chooseLevel(offer byte, wanted string) int {
	chosen, strongEnough := -1, false
	for i, name := range levels {
		named := strings.Contains(wanted, name)
		if strongEnough = strongEnough || named; offer&(1<<i) != 0 && (named || strongEnough && chosen < 0) {
			chosen = i
		}
	}
	return chosen
}

func (d Dialer) agree(channel *kerberos.Channel, challenge []byte, address string) (level string, response []byte, err error) {
	offer, err := channel.Unwrap(challenge, false)
	if err != nil || len(offer) != 4 {
		return "", nil, advice.Errorf("%s could not prove that it is who it says", address).Next("Check its address in %s.", d.Conf.Dir)
	}
	wanted := strings.ToLower(cmp.Or(d.Conf.Get("hadoop.rpc.protection"), levels[0]))
	chosen := chooseLevel(offer[0], wanted)
	if chosen < 0 {
		return "", nil, advice.Errorf("%s does not offer the protection that hadoop.rpc.protection asks for (%s)", address, wanted).
			Next("Nothing was sent. Check that setting in %s.", d.Conf.Dir)
	}
	response, err = channel.Wrap(append([]byte{1 << chosen}, offer[1:]...), false)
	return levels[chosen], response, err
}
