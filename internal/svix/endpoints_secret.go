package svix

import (
	"cmp"
	"strings"

	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

// withPrefix completes a secret that was given as bare base64, which Svix allows.
func withPrefix(secret *string, profile string) *string {
	if secret == nil || profile != profileName || strings.Contains(*secret, "_") {
		return secret
	}
	return new("whsec_" + *secret)
}

type secretOut struct {
	Key string `json:"key"`
}

func (a *API) getSecret(c call, e *webhook.Endpoint, _ none) (secretOut, error) {
	secret, err := a.service.Secret(c.ctx, c.Scope, e.PublicID)
	return secretOut{Key: cmp.Or(secret.PublicKey, secret.SigningSecret)}, err
}

type rotationIn struct {
	Key                *string `json:"key"`
	GracePeriodSeconds *int    `json:"gracePeriodSeconds"`
}

func (a *API) rotateSecret(c call, e *webhook.Endpoint, in rotationIn) (none, error) {
	p, err := a.service.Profile(e.Profile)
	if err != nil {
		return none{}, err
	}
	if in.Key == nil && !p.ReadableSecret && !p.HasKeyPair() {
		return none{}, webhook.Invalid("key", "is required, since the profile %q would let nobody read a generated one", p.Name)
	}
	input := resource.SecretInput{SigningSecret: withPrefix(in.Key, e.Profile), GraceSeconds: in.GracePeriodSeconds}
	_, err = a.service.RotateSecret(c.ctx, c.Scope, e.PublicID, input)
	return none{}, renamed(renamed(err, "signing_secret", "key"), "grace_seconds", "gracePeriodSeconds")
}
