package dashboard

import (
	"fmt"
	"image"
	"strings"

	"github.com/boombuler/barcode/qr"
	"github.com/pquerna/otp"
)

func showAccount(v *visit) error {
	account, err := v.service.Account(v.ctx, v.Caller)
	if err != nil {
		return err
	}
	sessions, err := v.service.Sessions(v.ctx, v.Caller, v.paging())
	if err != nil {
		return err
	}
	return v.show("account", map[string]any{"Account": account, "Sessions": sessions})
}

func changePassword(v *visit) error {
	if err := v.service.ChangePassword(v.ctx, v.Caller, v.form.Get("current_password"), v.form.Get("password")); err != nil {
		return err
	}
	return v.done(accountPath, "password")
}

func endOtherSessions(v *visit) error {
	if err := v.service.EndOtherSessions(v.ctx, v.Caller); err != nil {
		return err
	}
	return v.done(accountPath, "ended")
}

func beginAuthenticator(v *visit) error {
	key, err := v.service.BeginAuthenticator(v.ctx, v.Caller)
	if err != nil {
		return err
	}
	v.form.Set("setup", key.URL()) // the form carries it, so that a mistyped code shows the same QR code again
	return v.showAt(authenticatorPath)
}

func showAuthenticatorSetup(v *visit) error {
	key, err := otp.NewKeyFromURL(v.text("setup"))
	if err != nil || key.Secret() == "" {
		return v.redirect(v.link(accountPath))
	}
	code, err := qr.Encode(key.URL(), qr.M, qr.Auto)
	if err != nil {
		return v.redirect(v.link(accountPath))
	}
	return v.show("authenticator", map[string]any{"Secret": key.Secret(), "Size": code.Bounds().Dx(), "Squares": darkSquares(code)})
}

// darkSquares returns an SVG path with a unit square for each black pixel.
func darkSquares(code image.Image) string {
	var path strings.Builder
	for y := range code.Bounds().Dy() {
		for x := range code.Bounds().Dx() {
			if red, _, _, _ := code.At(x, y).RGBA(); red == 0 {
				fmt.Fprintf(&path, "M%d %dh1v1h-1z", x, y)
			}
		}
	}
	return path.String()
}

func confirmAuthenticator(v *visit) error {
	return v.showRecoveryCodes(v.service.ConfirmAuthenticator(v.ctx, v.Caller, v.text("code")))
}

func renewRecoveryCodes(v *visit) error {
	return v.showRecoveryCodes(v.service.RenewRecoveryCodes(v.ctx, v.Caller, v.text("code")))
}

func (v *visit) showRecoveryCodes(codes []string, err error) error {
	if err != nil {
		return err
	}
	clear(v.form)
	v.Secret = &secret{"Save your recovery codes now", "Each signs you in once if you lose your authenticator.", strings.Join(codes, "\n")}
	return v.showAt(accountPath)
}

func removeAuthenticator(v *visit) error {
	if err := v.service.RemoveAuthenticator(v.ctx, v.Caller, v.text("code")); err != nil {
		return err
	}
	return v.done(accountPath, "no-totp")
}
