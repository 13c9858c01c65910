package click

import (
	"cmp"

	"pith/internal/base/weburl"
	"pith/internal/visitor/agent"
	"pith/internal/visitor/channel"
)

// Dimension is one way to filter and to list visits. The numbers are stored.
type Dimension uint8

// The dimensions. Each has a row in dimensionTable.
const (
	Referrer Dimension = iota
	Country
	City
	Browser
	System
	Device
	Language
	Variant
	Source
	Destination
	UsedKey
	Outcome
	UTMSource
	UTMMedium
	UTMCampaign
	UTMTerm
	UTMContent
	// Channel is never stored. It follows from Referrer, so old visits have it too.
	Channel
	// DimensionCount is the number of dimensions, as in "for d := range DimensionCount".
	DimensionCount
)

// Values that have a fixed meaning.
const (
	// Other stands in a list for the values that are too rare to show, or that were not kept.
	Other = "(other)"
	// Direct, Unknown and None name the lack of a value.
	Direct  = "(direct)"
	Unknown = "(unknown)"
	None    = "(none)"

	QRSource   = "qr"
	LinkSource = "link"

	RedirectedOutcome = "redirected"
	FallbackOutcome   = "fallback"
	WaitingOutcome    = "waiting"
	EndedOutcome      = "ended"
)

// DimensionInfo describes a Dimension.
type DimensionInfo struct {
	// Name names the filter, and List the list in a report or an export.
	Name, List string
	// Blank is what filters and lists call the empty value.
	Blank string
	Help  string
	// Choices are all the values, if they are a fixed set.
	Choices []string
	// OfLink is set if the values come from the link's own text, which a purge removes.
	OfLink bool
	// AnyCase is set if a filter ignores the case of letters.
	AnyCase bool
}

var dimensionTable = [DimensionCount]DimensionInfo{
	Referrer:    {Name: "referrer", List: "referrers", Blank: Direct, AnyCase: true, Help: "The host of the page that led here."},
	Country:     {Name: "country", List: "countries", Blank: Unknown, AnyCase: true, Help: "A country's two-letter code."},
	City:        {Name: "city", List: "cities", Blank: Unknown, AnyCase: true, Help: "A city, alone or with its country, as in Paris, FR."},
	Browser:     {Name: "browser", List: "browsers", Blank: Unknown, AnyCase: true, Choices: agent.Browsers(), Help: "A browser, such as firefox."},
	System:      {Name: "system", List: "systems", Blank: Unknown, AnyCase: true, Choices: agent.Systems(), Help: "An operating system, such as android."},
	Device:      {Name: "device", List: "devices", Blank: Unknown, AnyCase: true, Choices: agent.Devices(), Help: "A kind of device, such as desktop."},
	Language:    {Name: "language", List: "languages", Blank: Unknown, AnyCase: true, Help: "The visitor's first language, such as de."},
	Variant:     {Name: "variant", List: "variants", Blank: None, OfLink: true, Help: "The name of an A/B variant."},
	Source:      {Name: "source", List: "sources", Blank: LinkSource, AnyCase: true, Choices: []string{LinkSource, QRSource}, Help: "qr for a scan, and otherwise link."},
	Destination: {Name: "destination", List: "destinations", Blank: None, OfLink: true, Help: "The destination that was chosen."},
	UsedKey:     {Name: "used_key", List: "used_keys", Blank: Unknown, OfLink: true, Help: "The key or alias that was visited."},
	Outcome: {
		Name: "outcome", List: "outcomes", Blank: Unknown, AnyCase: true, Choices: []string{RedirectedOutcome, FallbackOutcome, WaitingOutcome, EndedOutcome},
		Help: "redirected, fallback, waiting (before the link's start) or ended. The last two are not clicks.",
	},
	UTMSource:   {Name: "utm_source", List: "utm_sources", Blank: None, OfLink: true, Help: utmHelp},
	UTMMedium:   {Name: "utm_medium", List: "utm_mediums", Blank: None, OfLink: true, Help: utmHelp},
	UTMCampaign: {Name: "utm_campaign", List: "utm_campaigns", Blank: None, OfLink: true, Help: utmHelp},
	UTMTerm:     {Name: "utm_term", List: "utm_terms", Blank: None, OfLink: true, Help: utmHelp},
	UTMContent:  {Name: "utm_content", List: "utm_contents", Blank: None, OfLink: true, Help: utmHelp},
	Channel:     {Name: "channel", List: "channels", Blank: Direct, AnyCase: true, Help: "A group of referrers, such as Instagram."},
}

const utmHelp = "From the visitor's query, or else from the destination's."

// Info returns the dimension's row of the table.
func (d Dimension) Info() DimensionInfo { return dimensionTable[d] }

func (d Dimension) String() string { return dimensionTable[d].Name }

// Value returns the visit's value in a dimension, which is empty if it has none.
func (v *Visit) Value(d Dimension) string {
	switch d {
	case Referrer:
		return ReferrerHost(v.Referrer)
	case Channel:
		return ChannelOf(ReferrerHost(v.Referrer))
	case City:
		return CityName(v.City, v.Country)
	case Source:
		return v.Flags.Source()
	case Outcome:
		return v.Flags.Outcome()
	case UTMSource, UTMMedium, UTMCampaign, UTMTerm, UTMContent:
		return v.UTM[d-UTMSource]
	default:
		return [...]string{
			Country: v.Country, Browser: v.Browser, System: v.System, Device: v.Device, Language: v.Language,
			Variant: v.Variant, Destination: v.Destination, UsedKey: v.Key,
		}[d]
	}
}

// Source returns QRSource or LinkSource.
func (v *Visit) Source() string { return cmp.Or(v.Flags.Source(), LinkSource) }

// ReferrerHost returns a referrer's value in the dimension Referrer.
func ReferrerHost(referrer string) string {
	host := weburl.HostOf(referrer)
	if referrer != "" && (host == "" || len(host) > weburl.MaxHostname) {
		return Other
	}
	return host
}

// ChannelOf returns the value in Channel that follows from one in Referrer.
func ChannelOf(host string) string {
	if host == Other {
		return Other
	}
	return channel.Of(host)
}

// CityName returns a place's value in the dimension City.
func CityName(city, country string) string {
	if city == "" || country == "" {
		return city
	}
	return city + ", " + country
}

// Stored returns the dimension from whose stored values those of d follow.
func (d Dimension) Stored() Dimension {
	if d == Channel {
		return Referrer
	}
	return d
}
