package destination

import (
	"encoding/json"
	"net/url"
	"strings"

	"github.com/hookline/hookline/internal/egress"
	"github.com/hookline/hookline/internal/webhook"
)

// minToken is the length from which a part of a secret URL's path or query is taken for a token, and not for a word.
const minToken = 16

// Conceal masks the target's secrets wherever a service, or its library, has echoed them in an outcome.
// It runs on every outcome before that is stored or logged, so no kind has to do this itself.
func Conceal(kind Kind, t Target, o webhook.Outcome) webhook.Outcome {
	if t.URL != nil || o.Message == "" && len(o.Body) == 0 { // Package egress has masked a webhook's response.
		return o
	}
	secrets := map[string][]string{}
	for _, f := range kind.Describe().Fields {
		if f.Secret {
			secrets[f.Name] = secretParts(f.Text(t.Settings))
		}
	}
	o.Message = strings.ToValidUTF8(string(egress.MaskValues([]byte(o.Message), secrets)), "\uFFFD")
	o.Message = strings.ReplaceAll(o.Message, "\x00", "") // PostgreSQL's text cannot hold it.
	o.Body = egress.MaskValues(o.Body, secrets)
	return o
}

// secretParts returns a secret, and whatever is confidential within a URL, a key file or a connection string.
func secretParts(secret string) []string {
	parts := []string{secret}
	var keyFile struct {
		PrivateKey string `json:"private_key"`
	}
	if json.Unmarshal([]byte(secret), &keyFile) == nil {
		return append(parts, keyFile.PrivateKey)
	}
	if u, err := url.Parse(secret); err == nil && u.Host != "" {
		password, _ := u.User.Password()
		parts = append(parts, password)
		for part := range strings.FieldsFuncSeq(u.RequestURI(), func(r rune) bool { return strings.ContainsRune("/?&=", r) }) {
			if len(part) >= minToken {
				parts = append(parts, part)
			}
		}
		return parts
	}
	for pair := range strings.SplitSeq(secret, ";") {
		if name, value, _ := strings.Cut(pair, "="); strings.HasSuffix(strings.ToLower(name), "key") {
			parts = append(parts, value)
		}
	}
	return parts
}
