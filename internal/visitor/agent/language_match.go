package agent

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/text/language"
)

const (
	// acceptedWeight includes a browser's first two entries, typically "de-AT,de;q=0.9", and
	// excludes the English that browsers append for nearly everybody.
	acceptedWeight = 900
	// maxPreferences limits the work of matching. Browsers typically send two tags at or above
	// acceptedWeight.
	maxPreferences = 16
	// canonical maps equivalent language codes, such as iw and he, or nb and no, to one code.
	canonical = language.Default | language.Macro
)

// Preferences are the languages that a visitor asks for, the most preferred first.
type Preferences []preference

type preference struct {
	text   string
	tag    language.Tag // language.Und if the text is not a known tag
	weight int
}

// Preferred returns the tags of an Accept-Language header that have a weight of 0.9 or more.
// It skips a malformed entry, for which language.ParseAcceptLanguage would refuse the whole header.
func Preferred(acceptLanguage string) Preferences {
	var list Preferences
	for entry := range strings.SplitSeq(clip(acceptLanguage), ",") {
		if text, weight := parseEntry(entry); weight >= acceptedWeight && primary(text) != "" && len(list) < maxPreferences {
			list = append(list, preference{text, parseTag(text), weight})
		}
	}
	slices.SortStableFunc(list, func(a, b preference) int { return cmp.Compare(b.weight, a.weight) })
	return list
}

// Rank returns the index of the first preference that tag matches, or -1. "en" matches "en-GB", but
// "en-GB" matches neither "en" nor "en-US"; "zh-TW" matches "zh-Hant-TW", "zh-Hant" matches
// "zh-HK", and "es-419" matches "es-MX".
//
// A language.Matcher is not used, since it offers the nearest language, such as pt-BR for pt-PT, where
// the link's own destination is the better answer.
func (p Preferences) Rank(tag string) int {
	if len(p) == 0 || primary(tag) == "" {
		return -1
	}
	wanted := parseTag(tag)
	return slices.IndexFunc(p, func(listed preference) bool { return covers(tag, listed.text) || includes(wanted, listed.tag) })
}

func parseTag(text string) language.Tag {
	tag, err := canonical.Parse(text)
	if err != nil {
		return language.Und
	}
	return tag
}

// includes reports whether listed has wanted's language, and also wanted's script and region if
// wanted has them.
func includes(wanted, listed language.Tag) bool {
	base, script, region := wanted.Raw()
	listedBase, listedScript, listedRegion := listed.Raw()
	if wanted == language.Und || base != listedBase || len(wanted.Variants())+len(wanted.Extensions()) > 0 {
		return false
	}
	var noScript language.Script
	var noRegion language.Region
	if listedRegion == noRegion && listedScript != noScript { // Apple's devices send zh-Hant for zh-TW
		listedRegion, _ = listed.Region()
	}
	listedScript, _ = listed.Script()
	return (script == noScript || script == listedScript) && (region == noRegion || listedRegion != noRegion && region.Contains(listedRegion))
}
