package config

import (
	"errors"
	"net"
	"net/mail"
	"strings"

	"golang.org/x/net/idna"
)

// TLS names the files of the server's own certificate.
type TLS struct {
	Cert string `placeholder:"FILE" help:"Serve HTTPS with this PEM certificate and its chain. It is read again when it changes."`
	Key  string `placeholder:"FILE" help:"That certificate's PEM key."`
}

// ACME is the settings for getting the server's certificate from an authority.
type ACME struct {
	Domain    string `placeholder:"HOST" help:"Serve HTTPS with a certificate for this name, got and renewed by ACME. This accepts the authority's terms."`
	Email     string `placeholder:"ADDRESS" help:"Where the authority may write to you."`
	Directory string `default:"https://acme-v02.api.letsencrypt.org/directory" help:"The authority's ACME directory."`
}

// Name returns the domain as a certificate spells it, or "" if it is none that an authority could validate.
func (a ACME) Name() string {
	name, err := idna.Lookup.ToASCII(strings.TrimSuffix(a.Domain, "."))
	if err != nil || !strings.Contains(strings.Trim(name, "."), ".") || net.ParseIP(name) != nil {
		return ""
	}
	return name
}

// AfterApply is kong's hook. A server that is told its domain need not be told its URL too.
func (c *Config) AfterApply() error {
	if name := c.ACME.Name(); c.PublicURL == "" && name != "" {
		c.PublicURL = "https://" + name
	}
	return nil
}

func (c *Config) checkHTTPS() error {
	email, err := mail.ParseAddress(c.ACME.Email)
	switch {
	case (c.TLS.Cert == "") != (c.TLS.Key == ""):
		return errors.New("--tls-cert and --tls-key: give both; they may name the same file")
	case c.TLS.Cert != "" && c.ACME.Domain != "":
		return errors.New("--acme-domain: cannot be used with --tls-cert; choose one")
	case c.ACME.Domain != "" && c.ACME.Name() == "":
		return errors.New("--acme-domain: must be one host name, such as hooks.example.com, with no scheme, port or wildcard")
	case c.ACME.Email != "" && c.ACME.Domain == "":
		return errors.New("--acme-email: needs --acme-domain")
	case c.ACME.Email != "" && (err != nil || email.Address != c.ACME.Email):
		return errors.New("--acme-email: must be one address, such as ops@example.com")
	case c.ACME.Domain != "" && (!IsWebURL(c.ACME.Directory) || !strings.HasPrefix(c.ACME.Directory, "https:")):
		return errors.New("--acme-directory: must be an https:// URL")
	case (c.TLS.Cert != "" || c.ACME.Domain != "") && strings.HasPrefix(strings.ToLower(c.PublicURL), "http:"):
		return errors.New("--public-url: must start with https://, since this server serves HTTPS")
	}
	return nil
}
