package webhook

import (
	"cmp"
	"context"
	"strings"
	"time"

	"pith/internal/account"
	"pith/internal/base/fault"
	"pith/internal/link"
)

// Fields are values for an endpoint's fields. A nil one is left as it is.
type Fields struct {
	URL      *string
	Events   *[]string
	Disabled *bool
	// Secret is replaced by a new one if it is "".
	Secret *string
}

// prepare checks the actor and the fields.
func (s *Service) prepare(ctx context.Context, actor account.Actor, f Fields) (apply func(*Endpoint), err error) {
	if err := actor.Need(account.Administer); err != nil {
		return nil, err
	}
	var given Endpoint
	if f.URL != nil {
		given.URL, err = s.cleanURL(*f.URL)
	}
	if f.Events != nil && err == nil {
		given.Events, err = ParseEvents(*f.Events)
	}
	if f.Secret != nil && err == nil {
		given.Secret, err = cleanSecret(*f.Secret)
	}
	if err == nil {
		given.LastVisit, err = s.o.Store.LastVisitID(ctx)
	}
	return func(e *Endpoint) {
		if e.Wants()&Clicked == 0 {
			e.LastVisit = given.LastVisit // earlier clicks were not asked for
		}
		moved, enabled := given.URL != "" && given.URL != e.URL, e.Disabled && f.Disabled != nil && !*f.Disabled
		if e.Failures > 0 && (moved || enabled) {
			e.FreeAt = time.Time{} // a pause that Retry-After asked for can last hours
		}
		e.URL, e.Secret, e.Events = cmp.Or(given.URL, e.URL), cmp.Or(given.Secret, e.Secret), cmp.Or(given.Events, e.Events, DefaultEvents)
		if f.Disabled != nil {
			e.Disabled = *f.Disabled
		}
	}, err
}

func (s *Service) cleanURL(raw string) (string, error) {
	if strings.TrimSpace(raw) == "" {
		return "", fault.Bad("url", "is required")
	}
	url, err := s.o.URLs.Normalize(raw)
	if err == nil {
		err = s.o.Client.Check(url)
	}
	switch {
	case err != nil:
		return "", fault.Bad("url", "%v", err)
	case len(url) > maxURL:
		return "", fault.Bad("url", "can have at most %d characters", maxURL)
	}
	return url, nil
}

// CheckStored validates an endpoint from an archive. Whether its address may be called is checked
// only on delivery.
func (e *Endpoint) CheckStored() error {
	switch {
	case len(e.ID) != idLength || strings.Trim(e.ID, "abcdefghijklmnopqrstuvwxyz234567") != "":
		return fault.Bad("id", "must be %d characters of base32, in lower case", idLength)
	case e.Secret == "" || e.CreatedAt.IsZero():
		return fault.Bad("", "secret and created_at are required")
	}
	_, err := cleanSecret(e.Secret)
	return cmp.Or(err, link.CheckStoredURL("url", e.URL))
}
