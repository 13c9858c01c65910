package link

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"

	"pith/internal/base/fault"
)

// Health is what checks have found of a destination, or of a link's worst destination. It is "" before any check.
type Health string

// The verdicts.
const (
	Healthy       Health = "ok"
	HealthUnknown Health = "unknown" // the last check proved nothing
	Failing       Health = "failing" // it has failed, but not yet often or long enough
	Broken        Health = "broken"
)

// Healths returns the verdicts, the worst first.
func Healths() []Health { return []Health{Broken, Failing, HealthUnknown, Healthy} }

// Fails reports whether h rests on a definite failure.
func (h Health) Fails() bool { return h == Failing || h == Broken }

// Digest stands for a URL or a host in the records of checks, so that they hold none of a link's text.
type Digest int64

// DigestOf leaves out a URL's fragment, which is never sent.
func DigestOf(text string) Digest {
	text, _, _ = strings.Cut(text, "#")
	sum := sha256.Sum256([]byte(text))
	return Digest(binary.BigEndian.Uint64(sum[:]) >> 1)
}

// Finding is the result of the checks of one of a link's destinations. Its JSON form is stored and exported.
type Finding struct {
	URL    Digest `json:"url_digest,string"`
	Health Health `json:"health,omitempty"`
	// At, Status and Problem describe the last check. Package health names the problems.
	At      time.Time `json:"checked_at,omitzero"`
	Status  int       `json:"status,omitempty"`
	Problem string    `json:"problem,omitempty"`
	// Failures counts the definite failures since the last success. Since is the time of the first.
	Failures int       `json:"failures,omitempty"`
	Since    time.Time `json:"failing_since,omitzero"`
}

// Findings has at most one Finding for each URL. It is shared between clones, and never modified.
type Findings []Finding

// Of returns the finding for a URL, which is blank if there is none.
func (fs Findings) Of(url Digest) Finding {
	if i := slices.IndexFunc(fs, func(f Finding) bool { return f.URL == url }); i >= 0 {
		return fs[i]
	}
	return Finding{URL: url}
}

// Without returns a copy that lacks the finding for a URL.
func (fs Findings) Without(url Digest) Findings {
	return slices.DeleteFunc(slices.Clone(fs), func(f Finding) bool { return f.URL == url })
}

// Health returns the worst verdict.
func (fs Findings) Health() Health {
	for _, h := range Healths() {
		if slices.ContainsFunc(fs, func(f Finding) bool { return f.Health == h }) {
			return h
		}
	}
	return ""
}

// Encode returns the stored form, which is "" for none.
func (fs Findings) Encode() string {
	if len(fs) == 0 {
		return ""
	}
	text, _ := json.Marshal(fs) // fails only for a year past 9999
	return string(text)
}

// DecodeFindings undoes Encode.
func DecodeFindings(text string) (Findings, error) { return decodeUnlessEmpty[Findings](text) }

// CheckStored checks findings that come from a file.
func (fs Findings) CheckStored() error {
	wrong := func(f Finding) bool {
		return f.Health != "" && !slices.Contains(Healths(), f.Health) || CheckLine("", f.Problem, MaxTag) != nil
	}
	if len(fs) > MaxRules+MaxVariants+len(Table) || slices.ContainsFunc(fs, wrong) {
		return fault.Phrasef("findings: are not as Pith writes them; remove them, and check the link again")
	}
	return nil
}

// SetFindings keeps Health in step with the findings.
func (l *Link) SetFindings(fs Findings) { l.Findings, l.Health = fs, fs.Health() }

// Place is a destination, and the field that holds it, such as url or rules[0].
type Place struct{ Field, URL string }

// Fetchable reports whether the server may request the link's destinations at all. Those behind a password, a
// limit or a confirmation may work only once, and a template's are not whole URLs.
func (l *Link) Fetchable() bool { return !l.Guarded() && !l.Confirm && !l.Template }

// IsPageURL reports whether a stored URL is one that the server may request: http or https, with no user name.
func IsPageURL(url string) bool {
	scheme, authority, _ := strings.Cut(OriginOf(url), "://")
	return (scheme == "https" || scheme == "http") && !strings.Contains(authority, "@")
}

// OriginOf returns a stored URL without its path and all that follows.
func OriginOf(url string) string {
	scheme, rest, _ := strings.Cut(url, "://")
	authority, _, _ := strings.Cut(rest, "/")
	return scheme + "://" + authority
}

// PlacesInUse returns the destinations that a check covers: those that visitors are sent to at now, and
// the fallback of a link that has not ended yet. A page for later may well not be published yet.
func (l *Link) PlacesInUse(now time.Time) (places []Place) {
	if !l.Fetchable() || l.Deleted() || l.TakenDown {
		return nil
	}
	add := func(field, url string) {
		if url != "" {
			places = append(places, Place{field, url})
		}
	}
	switch stateAt(now, false, false, false, l.ExpiresAt, &l.Controls) {
	case Scheduled:
		add("waiting_url", l.WaitingURL)
	case Active:
		if len(l.Variants) == 0 {
			add("url", l.URL)
		}
		for i, rule := range l.Rules {
			add("rules["+strconv.Itoa(i)+"]", rule.URL)
		}
		for i, variant := range l.Variants {
			if variant.Weight > 0 {
				add("variants["+strconv.Itoa(i)+"]", variant.URL)
			}
		}
		fallthrough
	default:
		add("fallback_url", l.FallbackURL)
	}
	return places
}

// ForgetFindings clears the verdict if an edit from old has changed where visitors go. Only the failures of
// destinations that remain are kept, so that mending one rule does not hide another.
func (l *Link) ForgetFindings(old *Link, now time.Time) {
	if len(l.Findings) == 0 {
		return
	}
	places := l.PlacesInUse(now)
	if len(places) > 0 && slices.Equal(places, old.PlacesInUse(now)) {
		return
	}
	remains := map[Digest]bool{}
	for _, p := range places {
		remains[DigestOf(p.URL)] = true
	}
	l.SetFindings(slices.DeleteFunc(slices.Clone(l.Findings), func(f Finding) bool { return !f.Health.Fails() || !remains[f.URL] }))
}
