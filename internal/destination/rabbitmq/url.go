package rabbitmq

import (
	"cmp"
	"net"
	"net/url"
	"strings"

	"github.com/hookline/hookline/internal/egress"
	"github.com/hookline/hookline/internal/webhook"
)

// broker is what an AMQP URL says.
type broker struct {
	address            *url.URL
	username, password string
	virtualHost        string
}

var defaultPorts = map[string]string{"amqp": "5672", "amqps": "5671"}

// parseURL is stricter than the library's parser, which falls back on localhost and the user "guest", and whose
// query parameters name files to read. Its errors never quote the URL.
func parseURL(raw string) (broker, error) {
	invalid := func(reason string) (broker, error) {
		return broker{}, webhook.Invalid("url", "%s", reason)
	}
	u, err := url.Parse(raw)
	if err != nil || defaultPorts[u.Scheme] == "" || u.Hostname() == "" {
		return invalid("must look like amqps://user:password@host/vhost, with any / ? # or % in the password percent-encoded")
	}
	b := broker{username: u.User.Username(), virtualHost: cmp.Or(strings.TrimPrefix(u.Path, "/"), "/")}
	b.password, _ = u.User.Password()
	b.address, err = egress.BrokerURL(net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), defaultPorts[u.Scheme])), u.Scheme == "amqps")
	switch {
	case err != nil:
		return invalid("has a host or a port that is not valid")
	case b.password == "":
		return invalid("must have a user and a password, as in amqps://user:password@host/vhost")
	case u.RawQuery != "" || u.Fragment != "":
		return invalid("must end with the virtual host, and takes no options")
	case len(b.virtualHost) > maxName:
		return invalid("has a virtual host of over 255 bytes")
	}
	return b, nil
}
