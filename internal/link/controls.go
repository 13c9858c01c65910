package link

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"pith/internal/base/fault"
	"pith/internal/key/keytext"
)

// The limits on controls.
const (
	MaxAliases     = 32
	MaxVariants    = 20
	maxVariantName = 64
	maxWeight      = 1_000_000
	maxClickLimit  = 1 << 53
	maxControls    = 128 << 10 // bytes, as stored
)

// IsPlain reports whether no control is set. A test fails if it overlooks one.
func (c *Controls) IsPlain() bool {
	return c.StartsAt.IsZero() && !c.Disabled && c.FallbackURL == "" && c.MaxClicks == 0 && c.PasswordHash == "" &&
		!c.ForwardPath && !c.Varies() && !c.TakenDown && !c.TrackConversions &&
		!c.OncePerVisitor && c.WaitingURL == "" && !c.Confirm && !c.Template && c.Card.IsZero()
}

// Guarded reports whether the link has a password or a click limit, which keeps its destination
// secret until a visitor is admitted.
func (c *Controls) Guarded() bool { return c.PasswordHash != "" || c.MaxClicks > 0 }

// Varies reports whether visitors may be sent to different places.
func (c *Controls) Varies() bool { return len(c.Rules)+len(c.Variants) > 0 }

// Personal reports whether the response can differ from one visit to the next, and so must not be
// cached. A card does not count: only a person's own browser may keep a redirect, and bots are not sent one.
func (c *Controls) Personal() bool {
	return c.Guarded() || c.Varies() || c.TrackConversions || c.Confirm
}

// Encode returns the stored form, which is "" if no control is set.
func (c *Controls) Encode() string {
	if c == nil || c.IsPlain() {
		return ""
	}
	return encodeJSON(c)
}

func encodeJSON[T Controls | Snapshot](v *T) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(v) // fails only for a year past 9999, which no link is given
	return strings.TrimSpace(text.String())
}

// DecodeControls undoes Encode. It returns nil for "".
func DecodeControls(text string) (*Controls, error) {
	if text == "" {
		return nil, nil
	}
	c := &Controls{}
	return c, json.Unmarshal([]byte(text), c)
}

// size is the length of the stored form without Disabled and TakenDown, so that a link at the size limit can still be disabled.
func (c *Controls) size() int {
	if c.IsPlain() {
		return 0
	}
	running := *c
	running.Disabled, running.TakenDown = false, false
	return len(running.Encode())
}

// CheckWhole checks the constraints that span several fields.
func (l *Link) CheckWhole() error {
	tooDeep := func(key string) bool { return strings.Count(key, "/") >= keytext.MaxForwardDepth }
	switch {
	case len(l.Tags) > MaxTags:
		return tooManyTags("add_tags")
	case len(l.Aliases) > MaxAliases:
		return tooManyAliases()
	case !l.StartsAt.IsZero() && !l.ExpiresAt.IsZero() && !l.StartsAt.Before(l.ExpiresAt):
		return fault.Bad("starts_at", "must be before expires_at")
	case l.TakesPaths() && slices.ContainsFunc(l.Keys(), tooDeep):
		return fault.Bad(l.PathsField(), "works only for keys of up to %d segments", keytext.MaxForwardDepth)
	case l.size() > maxControls:
		return fault.Bad("rules", "together with variants, fallback_url, waiting_url and the card, take more than the limit of %d KiB", maxControls>>10)
	}
	return l.checkCombinations()
}

// checkCombinations refuses controls that make no sense together. It holds for restored links too.
func (l *Link) checkCombinations() error {
	switch {
	case l.OncePerVisitor && l.MaxClicks == 0:
		return fault.Bad("once_per_visitor", "works only with a limit; set max_clicks too")
	case l.WaitingURL != "" && l.StartsAt.IsZero():
		return fault.Bad("waiting_url", "works only until the link opens; set starts_at too")
	case l.Template && l.ForwardPath:
		return fault.Bad("template", "cannot go with forward_path; end the destination with {*} to pass the rest of the path on")
	}
	return cmp.Or(l.checkCard(), l.checkTemplate())
}

func tooManyAliases() error {
	return fault.Bad("aliases", "a link can have at most %d, its former keys included", MaxAliases)
}
