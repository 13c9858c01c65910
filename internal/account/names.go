package account

import (
	"net/mail"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"pith/internal/account/passhash"
	"pith/internal/base/fault"
)

const (
	maxName  = 64
	maxEmail = 254
	// MinPassword is the fewest characters in a user's password.
	MinPassword = 10
)

// User names are ASCII, to rule out Unicode look-alikes.
var userName = regexp.MustCompile(`^[a-z0-9][a-z0-9._@+-]{0,63}$`)

// fold returns a name or an e-mail address as it is stored. Only ASCII is lower-cased, since
// Unicode would turn the Kelvin sign into k.
func fold(raw string) string {
	return strings.Map(func(r rune) rune {
		if r < utf8.RuneSelf {
			return unicode.ToLower(r)
		}
		return r
	}, strings.TrimSpace(raw))
}

func cleanName(raw string) (string, error) {
	switch name := fold(raw); {
	case !userName.MatchString(name):
		return "", fault.Bad("name", "must be 1 to %d letters from a to z, digits and . _ @ + -, and start with a letter or digit", maxName)
	case name == Public:
		return "", fault.Bad("name", "%q stands for links that were made without an account", Public)
	default:
		return name, nil
	}
}

func cleanEmail(raw string) (string, error) {
	email := fold(raw)
	if parsed, err := mail.ParseAddress(email); email != "" && (err != nil || parsed.Address != email || len(email) > maxEmail || !isLine(email)) {
		return "", fault.Bad("email", "must be an e-mail address, such as name@example.com")
	}
	return email, nil
}

// cleanLabel is for the names of teams and tokens.
func cleanLabel(field, raw string) (string, error) {
	label := norm.NFC.String(strings.TrimSpace(raw))
	if strings.Trim(label, ".") == "" || utf8.RuneCountInString(label) > maxName || !isLine(label) {
		return "", fault.Bad(field, "must be one line of 1 to %d characters", maxName)
	}
	return label, nil
}

func isLine(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) || r == utf8.RuneError })
}

func checkPassword(password string) error {
	if n := utf8.RuneCountInString(password); n < MinPassword || n > passhash.MaxLength || !isLine(password) {
		return fault.Bad("password", "must be one line of %d to %d characters", MinPassword, passhash.MaxLength)
	}
	return nil
}
