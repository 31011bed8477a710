// Package config declares the server's settings, once. Each is a flag, a
// HOOKLINE_* variable and a key in the YAML file, in that order of precedence.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/alecthomas/kong"

	"github.com/hookline/hookline/internal/keyring"
	"github.com/hookline/hookline/internal/profile"
	"github.com/hookline/hookline/internal/webhook"
)

// EnvPrefix begins the name of every setting's variable.
const EnvPrefix = "HOOKLINE"

// DefaultSchema is the default of --database-schema.
const DefaultSchema = "hookline"

// MaxDepth is the most that --max-event-depth may be.
const MaxDepth = 5000

// minAdminKey is the fewest characters in an admin key.
const minAdminKey = 16

// Config is every setting.
type Config struct {
	File string `name:"config" placeholder:"FILE" help:"A YAML file of settings, profiles and intakes."`

	Listen    string `default:"127.0.0.1:8470" help:"The address to serve on."`
	PublicURL string `placeholder:"URL" help:"Where people reach this server, for links in mail and to the portal."`
	AdminKey  string `placeholder:"KEY" secret:"" help:"The operator's key, of 16 characters or more. Without it, one is made at first start and shown once."`

	PeerAddress string `placeholder:"HOST:PORT" help:"Where other nodes reach this one, if not at --listen or on the interface that leads to the database."`

	TrustedProxies []Network `placeholder:"CIDR" help:"Reverse proxies whose X-Forwarded-For, -Proto and -Host headers are believed."`

	TLS  TLS  `embed:"" prefix:"tls-" group:"HTTPS"`
	ACME ACME `embed:"" prefix:"acme-" group:"HTTPS"`

	Data           string   `group:"Storage" default:"./hookline-data" help:"The folder for the SQLite file and a generated encryption key."`
	DatabaseURL    string   `group:"Storage" placeholder:"URL" secret:"" help:"A postgres:// URL, to use PostgreSQL instead of SQLite."`
	DatabaseSchema string   `group:"Storage" default:"hookline" help:"The PostgreSQL schema that holds the tables."`
	EncryptionKeys []string `group:"Storage" placeholder:"KEY" secret:"" help:"Base64 32-byte keys; the first one seals. Required with PostgreSQL."`
	Retention      Duration `group:"Storage" default:"30d" help:"How long finished deliveries and their events are kept; 0 is for ever."`
	Lease          Duration `group:"Storage" default:"15s" help:"How long a silent node keeps its work before others take it over."`

	DefaultProfile   string    `group:"Delivery" default:"standard" help:"The profile of new workspaces."`
	StrictEventTypes bool      `group:"Delivery" help:"Refuse event types that are not in the catalog."`
	AllowNetworks    []Network `group:"Delivery" placeholder:"CIDR" help:"Networks that every workspace may reach despite the address guard, over http:// too."`
	CAFile           string    `group:"Delivery" placeholder:"FILE" help:"PEM certificates to trust beside the system's."`
	EgressProxy      string    `group:"Delivery" placeholder:"URL" secret:"" help:"An HTTP proxy for every outbound request."`
	StartPaused      bool      `group:"Delivery" help:"Pause the whole server as it starts."`
	Restored         bool      `group:"Delivery" help:"Treat the database as a restored copy: pause the server and end every sign-in. For the first start on a snapshot."`

	OperationsWorkspace string `group:"Delivery" placeholder:"ID" help:"A workspace of your own, which is told of changes and trouble at every other workspace's endpoints."`

	Brand          string   `group:"Portal" default:"Hookline" help:"Your name, in headers, mail and the portal."`
	BrandLogo      string   `group:"Portal" placeholder:"FILE" help:"An image for the portal: SVG, PNG, JPEG or WebP."`
	BrandColor     string   `group:"Portal" placeholder:"#RRGGBB" help:"The portal's accent colour."`
	FrameAncestors []string `group:"Portal" placeholder:"ORIGIN" help:"Origins that may show the portal in an iframe."`

	PortalDestinations []string `group:"Portal" placeholder:"TYPE" help:"Types of destination, such as sqs or slack, that the portal offers beside webhooks and the feed."`

	SMTPURL  string `group:"Mail" name:"smtp-url" placeholder:"URL" secret:"" help:"smtp://user:password@host:587, or smtps:// for TLS from the start."`
	SMTPFrom string `group:"Mail" name:"smtp-from" placeholder:"ADDRESS" help:"The sender of mail."`

	OIDC OIDC `embed:"" prefix:"oidc-" group:"Single sign-on"`

	AWS AWS `embed:"" prefix:"aws-" group:"IAM roles"`

	MaxEventSize          Size `group:"Limits" default:"1MiB" help:"The most data in one event."`
	MaxEventDepth         int  `group:"Limits" default:"512" help:"How deeply an event's data may be nested."`
	MaxBatchEvents        int  `group:"Limits" default:"1000" help:"The most events in one batch."`
	MaxBatchDeliveries    int  `group:"Limits" default:"50000" help:"The most deliveries that one batch may make."`
	MaxBatchSize          Size `group:"Limits" default:"16MiB" help:"The largest batch request."`
	MaxInboundSize        Size `group:"Limits" default:"25MiB" help:"The largest body that a source takes."`
	MaxURLSize            Size `group:"Limits" default:"8KiB" help:"The longest endpoint or callback URL."`
	MaxResponseHeaderSize Size `group:"Limits" default:"64KiB" help:"The most headers read from a receiver."`

	LogLevel     string   `group:"Telemetry" default:"info" enum:"debug,info,warn,error" help:"One of ${enum}."`
	LogFormat    string   `group:"Telemetry" default:"auto" enum:"auto,json,text" help:"One of ${enum}; auto is text on a terminal and JSON elsewhere."`
	OTLPEndpoint string   `group:"Telemetry" name:"otlp-endpoint" placeholder:"URL" secret:"" help:"An OTLP/HTTP collector to send traces to."`
	TraceRatio   *float64 `group:"Telemetry" placeholder:"SHARE" help:"The share of publishes to trace, when the caller has not decided. Without it, OTEL_TRACES_SAMPLER decides, or all are."`

	// CustomProfiles is the file's "profiles".
	CustomProfiles map[string]any `kong:"-"`
	// Intakes is the file's "intakes", by name.
	Intakes []Intake `kong:"-"`

	adminKeySource string
}

// AdminKeySource names the flag, variable or file that gave the admin key. It is "" if none did.
func (c *Config) AdminKeySource() string {
	if c.AdminKey == "" {
		return ""
	}
	return cmp.Or(c.adminKeySource, "the flag --admin-key")
}

// Parse returns the settings that flags give, whatever the environment holds.
func Parse(flags ...string) (*Config, error) {
	config := &Config{}
	parser, err := kong.New(config)
	if err == nil {
		_, err = parser.Parse(flags)
	}
	return config, err
}

// IsSetting reports whether a flag is one of Config's, and not a command's own.
func IsSetting(flag *kong.Flag) bool { return settingNames()[flag.Name] }

var settingNames = sync.OnceValue(func() map[string]bool {
	names := map[string]bool{}
	for _, flag := range kong.Must(&Config{}, kong.NoDefaultHelp()).Model.Flags {
		names[flag.Name] = true
	}
	return names
})

// Profiles returns the built-in profiles and the file's.
func (c *Config) Profiles() (profile.Set, error) {
	set, err := profile.Load(c.Brand, c.CustomProfiles)
	if err == nil && set[c.DefaultProfile] == nil {
		err = fmt.Errorf("--default-profile: must be one of %s", strings.Join(set.Names(), ", "))
	}
	return set, err
}

// Check refuses settings that are wrong, alone or together, naming the first.
func (c *Config) Check() error {
	for _, rule := range []struct {
		broken  bool
		message string
	}{
		{!isAddress(c.Listen), "--listen: must be an address and a port, such as 127.0.0.1:8470, or :8470 for every interface"},
		{c.PeerAddress != "" && (!isAddress(c.PeerAddress) || !isOrigin("http://"+c.PeerAddress)),
			"--peer-address: must be this node's own host and port, such as 10.0.0.5:8470"},
		{c.DatabaseURL != "" && !strings.HasPrefix(c.DatabaseURL, "postgres://") &&
			!strings.HasPrefix(c.DatabaseURL, "postgresql://"),
			"--database-url: must start with postgres://"},
		{c.DatabaseURL != "" && len(c.EncryptionKeys) == 0,
			"--encryption-keys: is required with PostgreSQL, and the same on every node; make one with: openssl rand -base64 32"},
		{c.DatabaseURL == "" && c.DatabaseSchema != DefaultSchema,
			"--database-schema: needs --database-url, without which the data would go to SQLite"},
		{c.DatabaseURL == "" && c.Data == "", "--data: must name a folder"},
		{strings.HasPrefix(c.Data, "~"), "--data: only a shell expands ~; write the whole path"},
		{c.AdminKey != strings.TrimSpace(c.AdminKey), "--admin-key: must not start or end with white space"},
		{strings.ContainsFunc(c.AdminKey, func(r rune) bool { return !unicode.IsPrint(r) }),
			"--admin-key: must not hold a line break or an invisible character"},
		{c.AdminKey != "" && utf8.RuneCountInString(c.AdminKey) < minAdminKey,
			fmt.Sprintf("--admin-key: must be at least %d characters; make one with: openssl rand -hex 32", minAdminKey)},
		{c.Brand == "" || webhook.CheckLine("", c.Brand, webhook.MaxName) != nil, "--brand: must be a short line of text"},
		{c.PublicURL != "" && !isOrigin(c.PublicURL),
			"--public-url: must look like https://hooks.example.com, with no path: Hookline needs a host of its own"},
		{c.OTLPEndpoint != "" && !IsWebURL(c.OTLPEndpoint), "--otlp-endpoint: must look like http://localhost:4318"},
		{c.SMTPURL != "" && c.SMTPFrom == "", "--smtp-from: is required with --smtp-url"},
		{c.OperationsWorkspace != "" && webhook.CheckID("", c.OperationsWorkspace) != nil,
			"--operations-workspace: must be a workspace's id"},
		{c.Lease.Seconds() < 3, "--lease: must be at least 3s"},
		{c.MaxEventDepth < 1 || c.MaxEventDepth > MaxDepth, fmt.Sprint("--max-event-depth: must be from 1 to ", MaxDepth)},
		{c.MaxBatchEvents < 1, "--max-batch-events: must be at least 1"},
		{c.MaxBatchDeliveries < 1, "--max-batch-deliveries: must be at least 1"},
		{c.TraceRatio != nil && !(*c.TraceRatio >= 0 && *c.TraceRatio <= 1), "--trace-ratio: must be from 0 to 1"},
	} {
		if rule.broken {
			return errors.New(rule.message)
		}
	}
	if err := cmp.Or(c.checkHTTPS(), c.OIDC.check(), c.AWS.check()); err != nil {
		return err
	}
	if len(c.EncryptionKeys) > 0 {
		if _, err := keyring.Parse(c.EncryptionKeys); err != nil {
			return fmt.Errorf("--encryption-keys: %w", err)
		}
	}
	_, err := c.Profiles()
	return err
}

func isAddress(text string) bool {
	_, port, err := net.SplitHostPort(text)
	_, portErr := strconv.ParseUint(port, 10, 16)
	return err == nil && portErr == nil
}

// isOrigin reports whether text is a scheme and a host that a browser can go to, and nothing more.
func isOrigin(text string) bool {
	u, err := url.Parse(text)
	if err != nil || !IsWebURL(text) || !strings.EqualFold(strings.TrimSuffix(text, "/"), u.Scheme+"://"+u.Host) {
		return false
	}
	port, err := strconv.ParseUint(cmp.Or(u.Port(), "80"), 10, 16)
	host := u.Hostname()
	return err == nil && port != 0 && host != "" && !net.ParseIP(host).IsUnspecified() &&
		!strings.ContainsFunc(host, func(r rune) bool { return !unicode.IsPrint(r) || strings.ContainsRune(`*,;"'<>`, r) })
}

// IsWebURL reports whether text is an http:// or https:// URL with a host.
func IsWebURL(text string) bool {
	u, err := url.Parse(text)
	return err == nil && u.Host != "" && (u.Scheme == "http" || u.Scheme == "https")
}
