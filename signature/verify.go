package signature

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// Tolerance is how far a signed timestamp may be from the receiver's clock,
// in either direction.
const Tolerance = 5 * time.Minute

// These errors mean that the receiver's own configuration is wrong.
var (
	ErrUnknownScheme   = errors.New("unknown signature scheme")
	ErrNoSecret        = errors.New("the signing secret is missing or empty")
	ErrMalformedSecret = errors.New("the signing secret is not base64 after " + SecretPrefix)
	ErrNoURL           = errors.New("the signature covers the URL, and the verifier was given none")
)

// These errors mean that the request is at fault.
var (
	// ErrMissingSignature means that the signature header is absent or empty.
	ErrMissingSignature = errors.New("the request has no signature")
	// ErrMalformedHeader means that a signed value, such as the id or the timestamp, cannot be read.
	ErrMalformedHeader = errors.New("the request's signature headers are malformed")
	// ErrMismatch means a wrong secret, or a request changed since signing.
	ErrMismatch = errors.New("no signature matches the body and the secret")
	// ErrStaleTimestamp means that the signature is genuine, but was made more
	// than [Tolerance] from now: a replay, or a clock that is wrong.
	ErrStaleTimestamp = errors.New("the signature's timestamp is over 5 minutes from now")
)

// A Verifier checks that requests were signed by a holder of the secret.
// It needs Secrets, and either Scheme or Contract. It is safe for concurrent use.
type Verifier struct {
	Scheme Scheme
	// Secrets are the secrets to accept, or the public keys under an asymmetric
	// algorithm; list two while rotating. An empty or malformed one rejects
	// every request, so that the mistake is noticed.
	Secrets []string

	// SignatureHeader defaults to "webhook-signature" for [Standard],
	// "X-Webhook-Signature" for [Timestamped] and "X-Hookline-Signature" for
	// [SHA256].
	SignatureHeader string
	// IDHeader defaults to "webhook-id". It is read only if the id is signed.
	IDHeader string
	// TimestampHeader defaults to "webhook-timestamp". It is read only if the
	// time is signed and is not part of the signature header.
	TimestampHeader string
	// Format, unless it is zero, replaces the scheme's format. The scheme
	// still derives the key.
	Format Format
	// Now defaults to [time.Now].
	Now func() time.Time

	// Contract, if set, replaces Scheme and Format, and gives the headers' default names.
	Contract *Contract
	// URL is the address that the sender was given, without a user name or
	// password. It is needed only if the contract signs {url}.
	URL string
	// Method defaults to POST.
	Method string
	// MaxAge replaces [Tolerance] for how old a signed timestamp may be. It is for
	// messages that wait in a queue, or a sender whose retries keep their first signature.
	MaxAge time.Duration
}

// Verify returns nil if any signature in the header was made over body with
// any of the secrets, recently enough. Signatures are compared in constant
// time. An error matches one of the package's with [errors.Is], and holds
// neither a secret nor the expected signature.
func (v Verifier) Verify(header http.Header, body []byte) error {
	c, keys, err := v.prepare()
	if err != nil {
		return err
	}
	name := cmp.Or(v.SignatureHeader, c.definition.Header)
	items := c.itemsOf(header, name)
	if items == nil {
		return fmt.Errorf("%w: expected the header %s", ErrMissingSignature, name)
	}
	values := &Values{Method: v.Method, URL: v.URL, Body: body, received: map[Placeholder]string{}}
	var times []time.Time
	for _, k := range c.carriers {
		k.header = v.headerOf(k)
		text := c.find(k, header, items)
		values.received[k.placeholder] = text
		if unit, isTime := timeUnits[k.placeholder]; isTime {
			signed, ok := parseTime(k.placeholder, text)
			if !ok {
				return fmt.Errorf("%w: %s must hold %s", ErrMalformedHeader, k.where(c), unit)
			}
			times = append(times, signed)
		} else if text == "" && k.placeholder != Subject {
			return fmt.Errorf("%w: %s is missing", ErrMalformedHeader, k.where(c))
		}
	}
	if !c.anyMatch(values, keys, items) {
		return ErrMismatch
	}
	for _, signed := range times {
		if err := v.checkAge(signed); err != nil {
			return err
		}
	}
	return nil
}

// Check says why the verifier could accept no request at all, so that a program can find out when it starts.
func (v Verifier) Check() error {
	_, _, err := v.prepare()
	return err
}

func (v Verifier) prepare() (c *Contract, keys [][]byte, err error) {
	if c, err = v.contract(); err != nil {
		return nil, nil, err
	}
	if len(v.Secrets) == 0 {
		return nil, nil, ErrNoSecret
	}
	keys = make([][]byte, len(v.Secrets))
	for i, secret := range v.Secrets {
		if keys[i], err = c.verifyingKey(secret); err != nil {
			return nil, nil, err
		}
	}
	if v.URL == "" && c.Signs(URL) {
		return nil, nil, ErrNoURL
	}
	return c, keys, nil
}

// schemeSettings are the fields of a Verifier that stand for a contract.
type schemeSettings struct {
	scheme                                     Scheme
	format                                     Format
	signatureHeader, idHeader, timestampHeader string
}

// schemeContracts spares each request the compiling. A program has as many entries as it has kinds of sender.
var schemeContracts sync.Map

func (v Verifier) contract() (*Contract, error) {
	if v.Contract != nil {
		return v.Contract, nil
	}
	if !v.Scheme.Valid() {
		return nil, v.Scheme.unknown()
	}
	settings := schemeSettings{v.Scheme, v.Format, v.SignatureHeader, v.IDHeader, v.TimestampHeader}
	if c, ok := schemeContracts.Load(settings); ok {
		return c.(*Contract), nil
	}
	d := cmp.Or(v.Format, v.Scheme.Format()).Definition()
	d.Key = v.Scheme.KeyForm()
	d.Header = cmp.Or(v.SignatureHeader, schemes[v.Scheme].header)
	d.Headers = map[string]string{
		cmp.Or(v.IDHeader, "webhook-id"):               ID.String(),
		cmp.Or(v.TimestampHeader, "webhook-timestamp"): Timestamp.String(),
	}
	c, err := Compile(d)
	if err == nil {
		schemeContracts.Store(settings, c)
	}
	return c, err
}

// itemsOf returns the items of the signature's header, or nil if there is none.
func (c *Contract) itemsOf(header http.Header, name string) []string {
	separator := c.definition.Separator
	value := c.lookup(header, name, cmp.Or(separator, ","))
	switch {
	case value == "":
		return nil
	case separator == "":
		return []string{value}
	}
	items := strings.Split(value, separator)
	for i, item := range items {
		items[i] = strings.Trim(item, " \t")
	}
	return items
}

// headerOf returns the header in which to look for a signed value, or "" for the signature's own.
func (v Verifier) headerOf(k carrier) string {
	switch {
	case k.header != "" && k.placeholder == ID:
		return cmp.Or(v.IDHeader, k.header)
	case k.header != "" && k.placeholder == Timestamp:
		return cmp.Or(v.TimestampHeader, k.header)
	}
	return k.header
}

// find returns a signed value as the request has it, or "".
func (c *Contract) find(k carrier, header http.Header, items []string) string {
	if k.header != "" {
		items = []string{c.lookup(header, k.header, ",")}
	}
	for _, item := range items {
		if text, ok := k.read(item); ok {
			return text
		}
	}
	return ""
}

func (k carrier) where(c *Contract) string {
	if k.header == "" && k.prefix != "" {
		return "the item " + k.prefix
	}
	return cmp.Or(k.header, k.placeholder.String()+" in "+c.definition.Header)
}

var timeUnits = map[Placeholder]string{
	Timestamp:    "Unix seconds",
	TimestampMS:  "Unix milliseconds",
	TimestampISO: "a time in RFC 3339",
}

func parseTime(p Placeholder, text string) (time.Time, bool) {
	if p == TimestampISO {
		signed, err := time.Parse(time.RFC3339, text)
		return signed, err == nil
	}
	// Only the plain spelling is taken, and 62 bits keep time.Unix from overflowing.
	n, err := strconv.ParseUint(text, 10, 62)
	plain := err == nil && strconv.FormatUint(n, 10) == text
	if p == TimestampMS {
		return time.UnixMilli(int64(n)), plain
	}
	return time.Unix(int64(n), 0), plain
}

func (v Verifier) checkAge(signed time.Time) error {
	now := time.Now
	if v.Now != nil {
		now = v.Now
	}
	// Most timestamps have whole seconds, so all times are read that way.
	switch age := now().Truncate(time.Second).Sub(signed.Truncate(time.Second)); {
	case age > cmp.Or(v.MaxAge, Tolerance):
		return fmt.Errorf("%w: it is %s old", ErrStaleTimestamp, age)
	case age < -Tolerance:
		return fmt.Errorf("%w: it is %s ahead", ErrStaleTimestamp, age.Abs())
	}
	return nil
}

// maxPublicKeyChecks is how many of a request's signatures are tried against a public key. Each is slow, and
// anyone can list thousands. An HMAC is computed once for each key, so it needs no limit.
const maxPublicKeyChecks = 4

func (c *Contract) anyMatch(v *Values, keys [][]byte, items []string) bool {
	d := &c.definition
	var signatures [][]byte
	for _, item := range items {
		if text, ok := c.signature.read(item); ok {
			if signature := d.Encoding.decode(text); signature != nil {
				signatures = append(signatures, signature)
			}
		}
	}
	if d.Algorithm.Asymmetric() {
		signatures = signatures[:min(len(signatures), maxPublicKeyChecks)]
	}
	return len(signatures) > 0 && slices.ContainsFunc(keys, func(key []byte) bool {
		return slices.ContainsFunc(signatures, d.Algorithm.checker(key, c.signs, v))
	})
}

// lookup returns a header, or else its alias.
func (c *Contract) lookup(header http.Header, name, separator string) string {
	value := lookup(header, name, separator)
	if alias := c.definition.Aliases[name]; value == "" && alias != "" {
		return lookup(header, alias, separator)
	}
	return value
}

// lookup joins a header's lines. Unlike [http.Header.Get] it also finds names
// that are not in canonical form, as in a header built from a plain map.
func lookup(header http.Header, name, separator string) string {
	var lines []string
	for key, values := range header {
		if strings.EqualFold(key, name) {
			lines = append(lines, values...)
		}
	}
	return strings.Trim(strings.Join(lines, separator), " \t\r\n")
}
