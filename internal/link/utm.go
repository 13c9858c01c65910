package link

import (
	"net/url"
	"slices"
	"strings"
	"unicode"

	"pith/internal/base/fault"
	"pith/internal/base/weburl"
	"pith/internal/visitor/campaign"
)

// UTM tags are not stored apart. They are parameters of the destinations, written there when a link is saved,
// so a redirect does no work for them, and reports, exports and the destination's own analytics all read the same.

const maxUTM = 512 // characters

// UTM is an edit of a link's UTM tags, indexed like campaign.Tags. A nil tag is left as each destination has it, and
// an empty one is removed. The others are set on the URL, and on each rule and variant.
type UTM [len(campaign.Tags{})]*string

// UTMParameters returns the name of each tag in a query.
func UTMParameters() campaign.Tags {
	return campaign.Tags{"utm_source", "utm_medium", "utm_campaign", "utm_term", "utm_content"}
}

func (u UTM) check() error {
	for i, value := range u {
		if value != nil {
			if err := CheckLine(strings.Replace(UTMParameters()[i], "_", ".", 1), *value, maxUTM); err != nil {
				return err
			}
		}
	}
	return nil
}

// UTMOf returns the UTM tags in a destination, each as one line of text.
func UTMOf(destination string) campaign.Tags {
	tags := escapedUTM(destination)
	for i, value := range tags {
		if value != "" {
			tags[i] = strings.Map(func(r rune) rune { // Map also replaces what is not UTF-8
				if unicode.IsControl(r) {
					return -1
				}
				return r
			}, weburl.Unescape(strings.ReplaceAll(value, "+", " ")))
		}
	}
	return tags
}

// escapedUTM returns the tags as they are written. Of a repeated tag, the first value that is not empty counts, as in reports.
func escapedUTM(destination string) (tags campaign.Tags) {
	if !strings.Contains(destination, "utm_") {
		return tags
	}
	destination, _, _ = strings.Cut(destination, "#")
	_, query, _ := strings.Cut(destination, "?")
	names := UTMParameters()
	for parameter := range strings.SplitSeq(query, "&") {
		name, value, _ := strings.Cut(parameter, "=")
		if i := slices.Index(names[:], name); i >= 0 && tags[i] == "" {
			tags[i] = value
		}
	}
	return tags
}

func withoutUTM(destination string) string {
	for _, name := range UTMParameters() {
		destination = weburl.ReplaceParameter(destination, name, "")
	}
	return destination
}

// takesUTM reports false for the destinations that are no page, which a tag would break.
func takesUTM(field, destination string) bool {
	scheme, _, _ := strings.Cut(destination, ":")
	return isMain(field) && !slices.Contains([]string{"mailto", "tel", "sms", "magnet"}, scheme)
}

// LacksUTM reports whether a rule or a variant is without one of the tags that the link's URL has.
func (l *Link) LacksUTM() bool {
	tags := escapedUTM(l.URL)
	for field, destination := range l.Destinations() {
		if takesUTM(field, destination) && withMissingUTM(destination, tags) != destination {
			return true
		}
	}
	return false
}

func withMissingUTM(destination string, escaped campaign.Tags) string {
	for i, own := range escapedUTM(destination) {
		if own == "" && escaped[i] != "" {
			destination = weburl.MergeQuery(destination, UTMParameters()[i]+"="+escaped[i])
		}
	}
	return destination
}

// applyUTM runs once l has its new destinations. former is the link as it was, if f.KeepUTM is set.
func (f *Fields) applyUTM(l, former *Link) (err error) {
	if f.KeepUTM {
		err = l.keepUTM(former)
	}
	if err == nil && f.UTM != (UTM{}) {
		err = l.setUTM(f.UTM)
	}
	if err == nil && f.SpreadUTM {
		tags := escapedUTM(l.URL)
		err = l.retag(func(_, destination string) string { return withMissingUTM(destination, tags) })
	}
	return err
}

// keepUTM gives the tags of the former URL to each destination that is new to the link and lacks them. A destination
// of which only the tags were edited is not new: a tag that it lacks was taken out on purpose.
func (l *Link) keepUTM(former *Link) error {
	tags := escapedUTM(former.URL)
	if tags == (campaign.Tags{}) {
		return nil
	}
	type place struct{ field, destination string }
	had, hadUntagged := Set{}, map[place]bool{}
	for field, destination := range former.Destinations() {
		if isMain(field) {
			had[destination], hadUntagged[place{field, withoutUTM(destination)}] = true, true
		}
	}
	return l.retag(func(field, destination string) string {
		if had[destination] || hadUntagged[place{field, withoutUTM(destination)}] {
			return destination
		}
		return withMissingUTM(destination, tags)
	})
}

// setUTM leaves alone the bytes of a tag that has its value already, and of all other parameters.
func (l *Link) setUTM(u UTM) error {
	return l.retag(func(_, destination string) string {
		for i, own := range UTMOf(destination) {
			switch name := UTMParameters()[i]; {
			case u[i] == nil:
			case *u[i] == "":
				destination = weburl.ReplaceParameter(destination, name, "")
			case *u[i] != own:
				destination = weburl.MergeQuery(destination, name+"="+l.escapeUTM(*u[i]))
			}
		}
		return destination
	})
}

func (l *Link) escapeUTM(value string) string {
	escaped := url.QueryEscape(value)
	if l.Template { // a tag may hold a parameter, such as {1}
		return strings.NewReplacer("%7B%2A%7D", "{*}", "%7B", "{", "%7D", "}").Replace(escaped)
	}
	return escaped
}

// retag passes each destination that takes tags through tag. Tags change no host, so the result needs no cleaning.
func (l *Link) retag(tag func(field, destination string) string) (err error) {
	l.rewriteInPlace(func(field, destination string) string {
		if !takesUTM(field, destination) {
			return destination
		}
		if destination = tag(field, destination); len(destination) > weburl.MaxLength {
			err = fault.Bad(field, "would be longer than the limit of %d KiB with the UTM tags", weburl.MaxLength>>10)
		}
		return destination
	})
	return err
}
