package pull

import (
	"encoding/json"
	"errors"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// kuttPage is Kutt's largest page size.
const kuttPage = 50

type kuttLink struct {
	ID          string       `json:"id"`
	Address     string       `json:"address"`
	Link        kuttShortURL `json:"link"`
	Target      string       `json:"target"`
	Description string       `json:"description"`
	Password    bool         `json:"password"`
	Banned      kuttFlag     `json:"banned"`
	ExpireIn    string       `json:"expire_in"`
	VisitCount  kuttCount    `json:"visit_count"`
	CreatedAt   string       `json:"created_at"`
}

// Kutt's admin list is formatted for display, so these three fields have a different form there
// than in a user's list.
type (
	// kuttShortURL is text, or an object with a url.
	kuttShortURL string
	// kuttFlag is a boolean or, from SQLite and MySQL, 0 or 1.
	kuttFlag bool
	// kuttCount is a number, or text such as "1,204".
	kuttCount int64
)

func (u *kuttShortURL) UnmarshalJSON(data []byte) error {
	var object struct{ URL string }
	if json.Unmarshal(data, &object) != nil {
		return json.Unmarshal(data, (*string)(u))
	}
	*u = kuttShortURL(object.URL)
	return nil
}

func (f *kuttFlag) UnmarshalJSON(data []byte) error {
	if string(data) == "0" || string(data) == "1" {
		*f = string(data) == "1"
		return nil
	}
	return json.Unmarshal(data, (*bool)(f))
}

func (c *kuttCount) UnmarshalJSON(data []byte) error {
	return json.Unmarshal([]byte(strings.NewReplacer(`"`, "", ",", "").Replace(string(data))), (*int64)(c))
}

type kuttList struct {
	Total *int       `json:"total"`
	Data  []kuttLink `json:"data"`
}

// kutt reads every user's links if the key is an admin's, and otherwise the key's own. The admin
// route answers 401 to other keys, and some Kutt versions lack it.
func (p *puller) kutt() error {
	switch _, err := get[kuttList](p, "/links/admin", url.Values{"limit": {"1"}}); {
	case err == nil:
		return p.kuttLinks("/links/admin")
	case errors.Is(err, errRefused), errors.Is(err, errNotFound), errors.Is(err, errRedirected):
		return p.kuttLinks("/links")
	default:
		return err
	}
}

// kuttLinks pages through a list, newest first. A link created meanwhile shifts the pages, so it
// skips links that were on the previous page.
func (p *puller) kuttLinks(route string) error {
	var before []kuttLink
	for skip, total := 0, 0; ; {
		page, err := get[kuttList](p, route, url.Values{"limit": {strconv.Itoa(kuttPage)}, "skip": {strconv.Itoa(skip)}})
		switch {
		case err != nil:
			return err
		case page.Total == nil:
			return p.notTheAPI()
		case *page.Total < total, len(page.Data) == 0 && skip < *page.Total:
			return errShifted
		}
		for _, l := range page.Data {
			if slices.ContainsFunc(before, func(other kuttLink) bool { return other.ID == l.ID }) {
				continue
			}
			if err := p.out.Encode(l.line()); err != nil {
				return err
			}
		}
		before, skip, total = page.Data, skip+len(page.Data), *page.Total
		if p.Progress(min(skip, total), total); skip >= total {
			return nil
		}
	}
}

func (l kuttLink) line() line {
	// On SQLite, Kutt returns the expiry as stored: in UTC, with no zone.
	if strings.Contains(l.ExpireIn, " ") {
		l.ExpireIn += "Z"
	}
	return line{
		Key: l.Address, Domain: hostIn(string(l.Link)), URL: l.Target, Notes: &l.Description, CreatedAt: l.CreatedAt,
		ExpiresAt: l.ExpireIn, Disabled: bool(l.Banned), HasPassword: l.Password, Clicks: int64(l.VisitCount),
	}
}
