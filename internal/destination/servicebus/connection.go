package servicebus

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/hookline/hookline/internal/destination/rest"
	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

const (
	signaturePrefix = "SharedAccessSignature "
	// signatureLifetime allows for the 15 minutes by which Azure says that its clocks may differ.
	signatureLifetime = time.Hour
	maxEntityName     = 260

	expiredSignature = "the shared access signature has expired: give a connection string with a new one, or with a key"
)

var entityPattern = regexp.MustCompile(`^[A-Za-z0-9][\w.~-]*(/\w[\w.~-]*)*$`)

// connection is a parsed connection string. It has either a key and its name, or a signature that someone made with one.
type connection struct {
	namespace    *url.URL
	keyName, key string
	signature    string
	entityPath   string
}

func invalidConnection(format string, args ...any) error {
	return webhook.Invalid("connection_string", format, args...)
}

// parseConnection quotes nothing from the string in its errors.
func parseConnection(text string) (connection, error) {
	values := map[string]string{}
	for pair := range strings.SplitSeq(strings.Trim(webhook.TrimInvisible(text), `"'`), ";") {
		name, value, _ := strings.Cut(pair, "=")
		values[strings.ToLower(webhook.TrimInvisible(name))] = webhook.TrimInvisible(value)
	}
	c := connection{keyName: values["sharedaccesskeyname"], key: values["sharedaccesskey"],
		signature: values["sharedaccesssignature"], entityPath: strings.Trim(values["entitypath"], "/")}
	endpoint := values["endpoint"]
	if scheme, host, _ := strings.Cut(endpoint, "://"); strings.EqualFold(scheme, "sb") {
		endpoint = "https://" + host
	}
	var err error
	if c.namespace, err = rest.ParseURL(endpoint); err != nil {
		return c, invalidConnection("must hold Endpoint=sb://NAMESPACE.servicebus.windows.net/: copy it whole from a shared access policy")
	}
	switch {
	case c.signature == "" && (c.keyName == "" || c.key == ""):
		return c, invalidConnection("must hold SharedAccessKeyName and SharedAccessKey: copy it whole from a shared access policy")
	case c.signature != "" && c.key != "":
		return c, invalidConnection("must hold a SharedAccessKey or a SharedAccessSignature, and not both")
	case c.signature != "" && (!strings.HasPrefix(c.signature, signaturePrefix) || !httpguts.ValidHeaderFieldValue(c.signature)):
		return c, invalidConnection("its SharedAccessSignature must be a whole token, as in SharedAccessSignature sr=…&sig=…")
	}
	return c, nil
}

// expired reports whether the connection string has a signature of its own whose time has passed.
func (c connection) expired(now time.Time) bool {
	fields, _ := url.ParseQuery(strings.TrimPrefix(c.signature, signaturePrefix)) // The service judges a malformed one.
	expiry, err := strconv.ParseInt(fields.Get("se"), 10, 64)
	return err == nil && expiry <= now.Unix()
}

// entity is a queue or a topic, to which messages are sent alike.
type entity struct {
	connection
	address string
}

func parseEntity(settings resource.Destination) (entity, error) {
	c, err := parseConnection(settings.ConnectionString)
	if err != nil {
		return entity{}, err
	}
	field := "queue"
	if settings.Topic != "" {
		field = "topic"
	}
	name := cmp.Or(webhook.TrimInvisible(settings.Queue), webhook.TrimInvisible(settings.Topic), c.entityPath)
	switch {
	case settings.Queue != "" && settings.Topic != "":
		return entity{}, webhook.Invalid(field, "cannot be given together with queue")
	case name == "":
		return entity{}, webhook.Invalid(field, "is required, unless topic is given or the connection string has an EntityPath")
	case len(name) > maxEntityName || !entityPattern.MatchString(name):
		return entity{}, webhook.Invalid(field, "must be a name of at most %d letters, digits and . - _ /, and not a URL", maxEntityName)
	case c.entityPath != "" && !strings.EqualFold(c.entityPath, name):
		return entity{}, webhook.Invalid(field, "differs from the connection string's EntityPath, which is all that its key is good for")
	}
	return entity{c, c.namespace.Scheme + "://" + c.namespace.Host + "/" + name}, nil
}

// authorization returns a shared access signature for the entity. The key signs as text, although it looks like base64.
func (e entity) authorization(now time.Time) string {
	if e.signature != "" {
		return e.signature
	}
	audience := url.QueryEscape(strings.ToLower(e.address))
	expiry := strconv.FormatInt(now.Add(signatureLifetime).Unix(), 10)
	mac := hmac.New(sha256.New, []byte(e.key))
	mac.Write([]byte(audience + "\n" + expiry))
	signature := url.QueryEscape(base64.StdEncoding.EncodeToString(mac.Sum(nil)))
	return signaturePrefix + "sr=" + audience + "&sig=" + signature + "&se=" + expiry + "&skn=" + url.QueryEscape(e.keyName)
}
