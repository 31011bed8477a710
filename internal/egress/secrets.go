package egress

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/hookline/hookline/internal/webhook"
)

// A secret is a value that a receiver may echo and that its response must not keep.
type secret struct {
	// label is what an echo puts before the value, such as its header's name.
	label string
	value string
}

// secrets lists what req tells the receiver in confidence, a bearer token included once it has one.
func (req *Request) secrets() []secret {
	var secrets []secret
	for name, value := range req.PrivateHeaders {
		secrets = append(secrets, headerSecrets(name, value)...)
	}
	if req.URL.User != nil {
		secrets = append(secrets, authorizationSecrets(basicAuth(req.URL.User))...)
	}
	if o := req.Auth.OAuth2; o != nil {
		secrets = append(secrets, secret{"secret", o.ClientSecret})
		secrets = append(secrets, authorizationSecrets(req.Header.Get("Authorization"))...)
	}
	return secrets
}

// MaskStored masks credentials in the start of a response that was stored without that being done.
func MaskStored(response []byte, c webhook.Credentials) []byte {
	u, err := webhook.UnmaskUserinfo("//"+webhook.Mask+"@host", c.Userinfo)
	if err != nil || c.Userinfo == "" {
		u = &url.URL{}
	}
	req := Request{URL: u, PrivateHeaders: c.Headers, Auth: c.Auth}
	return maskSecrets(response, len(response) >= webhook.MaxResponseExcerpt, req.secrets())
}

// MaskValues masks each echo of some secrets, given by their names, in the start of a response or in a message.
func MaskValues(text []byte, values map[string][]string) []byte {
	var secrets []secret
	for name, spellings := range values {
		for _, value := range spellings {
			secrets = append(secrets, secret{name, value})
		}
	}
	return maskSecrets(text, len(text) >= webhook.MaxResponseExcerpt, secrets)
}

// headerSecrets returns a header's value, and the parts that a receiver would parse out of it.
func headerSecrets(name, value string) []secret {
	value = strings.TrimSpace(value)
	secrets := []secret{{name, value}}
	switch name = strings.ToLower(name); {
	case name == "cookie":
		cookies, _ := http.ParseCookie(value) // A malformed line is still masked whole.
		for _, cookie := range cookies {
			secrets = append(secrets, secret{cookie.Name + "=", cookie.Value})
		}
	case strings.HasSuffix(name, "authorization") || strings.HasPrefix(value, "Bearer "):
		secrets = append(secrets, authorizationSecrets(value)...)
	}
	return secrets
}

// authorizationSecrets returns what follows the scheme, and for Basic what that decodes to.
func authorizationSecrets(value string) []secret {
	scheme, credentials, _ := strings.Cut(value, " ")
	secrets := []secret{{scheme, strings.TrimSpace(credentials)}}
	user, password, isBasic := (&http.Request{Header: http.Header{"Authorization": {value}}}).BasicAuth()
	switch {
	case !isBasic:
		return secrets
	case password == "": // The user name is then an API key.
		return append(secrets, secret{"user", user})
	}
	return append(secrets, secret{user + ":", password}, secret{"password", password})
}
