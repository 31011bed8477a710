package pubsub

import (
	"cmp"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"net/url"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/hookline/hookline/internal/destination/rest"
	"github.com/hookline/hookline/internal/webhook"
)

const (
	defaultTokenURL = "https://oauth2.googleapis.com/token"
	// maxPrivateKey is room for 4,096 bits in DER. Google's keys have 2,048, and a far longer one is slow to sign with.
	maxPrivateKey = 2400
)

var (
	pemPattern = regexp.MustCompile(`-----BEGIN (?:RSA )?PRIVATE KEY-----([^-]+)-----END`)
	// unwrap undoes line breaks, and the spaces or escapes that other programs have made of them.
	unwrap     = strings.NewReplacer(`\n`, "", `\r`, "", "\n", "", "\r", "", "\t", "", " ", "")
	plainSpace = strings.NewReplacer("\n", " ", "\r", " ", "\u00a0", " ")
)

// keyFile is a service account's key.
type keyFile struct {
	Type         string `json:"type"`
	ProjectID    string `json:"project_id"`
	ClientEmail  string `json:"client_email"`
	PrivateKeyID string `json:"private_key_id"`
	PrivateKey   string `json:"private_key"`
	TokenURI     string `json:"token_uri"`

	tokenURL *url.URL
}

func invalidKey(format string, args ...any) error {
	return webhook.Invalid("service_account_key", format, args...)
}

// parseKeyFile reads a key file as people keep it. Its errors quote nothing from the file.
func parseKeyFile(text string) (key keyFile, err error) {
	switch {
	case json.Unmarshal([]byte(unpack(text)), &key) != nil:
		return key, invalidKey("is not valid JSON: give the whole key file, from { to }")
	case key.Type != "service_account":
		return key, invalidKey(`is another kind of credential: create a JSON key for a service account, whose type is "service_account"`)
	case key.ClientEmail == "" || key.PrivateKey == "":
		return key, invalidKey("lacks its client_email or its private_key: give the whole key file")
	}
	if key.tokenURL, err = rest.ParseURL(cmp.Or(key.TokenURI, defaultTokenURL)); err != nil {
		return key, invalidKey("token_uri: %v", err)
	}
	return key, nil
}

// unpack returns the JSON of a key file that may be quoted, as in a variable, or in base64, as Terraform gives it.
func unpack(text string) string {
	text = strings.Trim(webhook.TrimInvisible(text), "'")
	var unquoted string
	if json.Unmarshal([]byte(text), &unquoted) == nil {
		text = unquoted
	}
	if decoded, err := base64.StdEncoding.DecodeString(unwrap.Replace(text)); err == nil {
		// Windows PowerShell saves text as UTF-16.
		text, _, _ = transform.String(unicode.BOMOverride(transform.Nop), string(decoded))
	}
	// JSON allows no line break within a string, but a shell's echo puts them into the private key.
	return plainSpace.Replace(webhook.TrimInvisible(text))
}

// privateKey returns the key in DER, or nil.
func (k keyFile) privateKey() []byte {
	parts := pemPattern.FindStringSubmatch(k.PrivateKey)
	if parts == nil {
		return nil
	}
	der, err := base64.StdEncoding.DecodeString(unwrap.Replace(parts[1]))
	if err != nil || len(der) > maxPrivateKey {
		return nil
	}
	return der
}

func (k keyFile) checkPrivateKey() error {
	der := k.privateKey()
	parsed, err := x509.ParsePKCS8PrivateKey(der)
	if err != nil {
		parsed, err = x509.ParsePKCS1PrivateKey(der)
	}
	if _, isRSA := parsed.(*rsa.PrivateKey); err != nil || !isRSA {
		return invalidKey("its private_key is damaged, or is not an RSA key of at most 4,096 bits: create a new key")
	}
	return nil
}
