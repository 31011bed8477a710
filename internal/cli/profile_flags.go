package cli

import (
	"cmp"
	"net/url"
	"strings"

	"github.com/hookline/hookline/internal/config"
	"github.com/hookline/hookline/internal/egress"
	"github.com/hookline/hookline/internal/profile"
)

// profileSource is the server's settings that profiles come from, for commands that need no others.
type profileSource struct {
	File           string `group:"Profiles" name:"config" env:"HOOKLINE_CONFIG" placeholder:"FILE" help:"The server's YAML file, for its profiles and its brand."`
	Brand          string `group:"Profiles" env:"HOOKLINE_BRAND" placeholder:"NAME" help:"The name in headers such as X-Hookline-Signature."`
	DefaultProfile string `hidden:"" env:"HOOKLINE_DEFAULT_PROFILE"`
}

// load returns a profile, or with no name the default one, and the set that it is in.
func (s profileSource) load(name string) (*profile.Profile, profile.Set, error) {
	var flags []string
	for flag, value := range map[string]string{"config": s.File, "brand": s.Brand, "default-profile": s.DefaultProfile} {
		if value != "" {
			flags = append(flags, "--"+flag+"="+value)
		}
	}
	settings, err := config.Parse(flags...)
	if err != nil {
		return nil, nil, usage("%w", err)
	}
	set, err := settings.Profiles()
	if err != nil {
		return nil, nil, usage("%w", err)
	}
	p := set[cmp.Or(name, settings.DefaultProfile)]
	if p == nil {
		return nil, nil, usage("there is no profile %q; there are %s, and --config adds your own", name,
			strings.Join(set.Names(), ", "))
	}
	return p, set, nil
}

// receiving is the flags of a command that checks signatures.
type receiving struct {
	Secret  []string `short:"s" sep:"none" env:"HOOKLINE_SECRET" placeholder:"SECRET" secret:"" help:"The endpoint's signing secret, or its public key. May be given twice, during a rotation."`
	URL     string   `placeholder:"URL" help:"The endpoint's URL, for a profile that signs it."`
	Profile string   `short:"p" placeholder:"NAME" help:"The endpoint's profile, if it is not the default."`

	profileSource
	output
}

func (r *receiving) examiner() (*examiner, error) {
	p, set, err := r.load(r.Profile)
	if err != nil {
		return nil, err
	}
	e := &examiner{profile: p, others: set, secrets: r.Secret}
	if r.URL != "" {
		address, err := signedURL(r.URL)
		if err != nil {
			return nil, err
		}
		e.url = address.String()
	}
	return e, nil
}

// signedURL reads --url as a server would save and then sign it.
func signedURL(given string) (*url.URL, error) {
	address, err := egress.ParseURL(given)
	if err != nil {
		return nil, usage("--url: %w", err)
	}
	address.User = nil
	return address, nil
}
