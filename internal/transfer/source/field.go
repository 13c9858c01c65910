package source

import (
	"slices"
	"strings"

	"pith/internal/transfer/cell"
)

// field is what a column can mean.
type field uint8

const (
	fieldURL field = iota
	fieldKey
	fieldShortURL
	fieldCustomURL
	fieldAliases
	fieldDomain
	fieldTitle
	fieldNotes
	fieldTags
	fieldExternalID
	fieldOwner
	fieldTeam
	fieldCreatedAt
	fieldStartsAt
	fieldExpiresAt
	fieldClicks
	fieldMaxClicks
	fieldDisabled
	fieldTakenDown
	fieldStatus
	fieldPassword
	fieldRedirectStatus
	fieldForwardQuery
	fieldForwardPath
	fieldFallbackURL
	fieldRules
	fieldVariants
	fieldIOSURL
	fieldAndroidURL
	fieldCountryURLs
	fieldRegex

	// The rest belong to visits, and no table has them.
	fieldVisitedAt
	fieldReferrer
	fieldUserAgent
	fieldAddress
	fieldCountry
	fieldCity
	fieldBot
	fieldCount
)

var dateFields = [...]field{fieldCreatedAt, fieldStartsAt, fieldExpiresAt}

// columnNames holds each field's own name, and then the other names of its column as cell.Word has
// them. Of two columns, the one named earlier wins. A name that ends in * is a prefix.
var columnNames = [fieldVisitedAt][]string{
	fieldURL:            {"url", entryValue, "longurl", "destinationurl", "destination", "originalurl", "targeturl", "target", "longlink", "originallink", "url", "long", "fullurl", "targetlink", "destinationlink", "dest", "redirecturl", "redirectto", "redirect", "to", "original", "href"},
	fieldKey:            {"key", "key", "shortcode", "keyword", "slashtag", "slug", "customslug", "backhalf", "short", "shortkey", "shortpath", "shortname", "shortcut", "path", "originalpath", entryName, "alias", "customalias", "address", "from", "source", "code"},
	fieldShortURL:       {"short_url", "shorturl", "shortlink", "bitlink", "shortenedurl", "golink", "link"},
	fieldCustomURL:      {"custom_url", "customurl", "customlink", "custombitlink", "custombitlinks", "keywordlink"},
	fieldAliases:        {"aliases", "aliases", "links"},
	fieldDomain:         {"domain", "domain", "domainname", "domainfullname"},
	fieldTitle:          {"title", "title"},
	fieldNotes:          {"notes", "notes", "note", "comment", "comments", "description"},
	fieldTags:           {"tags", "tags", "tag"},
	fieldExternalID:     {"external_id", "externalid"},
	fieldOwner:          {"owner"},
	fieldTeam:           {"team"},
	fieldCreatedAt:      {"created_at", "createdat", "datecreated", "created", "createddate", "createdon", "creationdate", "timestamp", "createdatutc", "datecreatedutc", "date"},
	fieldStartsAt:       {"starts_at", "startsat", "validsince", "metavalidsince"},
	fieldExpiresAt:      {"expires_at", "expiresat", "validuntil", "metavaliduntil", "expiration", "expirationdate", "expirytime", "expirydate", "expiry", "expires", "expirein", "expireat", "expiredat", "expiredate", "expireson", "expirationtime", "expire", "validto"},
	fieldClicks:         {"clicks", "clicksforalltime", "clicks", "totalclicks", "visitssummarynonbots", "visits", "visitcount", "visitscount", "clickcount", "hits", "engagementsmaxhistory*", "engagements*"},
	fieldMaxClicks:      {"max_clicks", "maxclicks", "maxvisits", "metamaxvisits", "clickslimit"},
	fieldDisabled:       {"disabled", "disabled", "isdisabled", "banned", "deleted", "isdeleted"},
	fieldTakenDown:      {"taken_down"},
	fieldStatus:         {"status", "status", "active", "isactive", "enabled", "isenabled"},
	fieldPassword:       {"has_password", "haspassword", "password", "secretkey"},
	fieldRedirectStatus: {"redirect_status", "redirectstatus", "redirecttype", "redirectcode", "statuscode"},
	fieldForwardQuery:   {"forward_query", "forwardquery", "redirectwithquery", "preservequerystring"},
	fieldForwardPath:    {"forward_path", "forwardpath"},
	fieldFallbackURL:    {"fallback_url", "fallbackurl", "expiredurl", "expireurl", "expiresurl", "expiryurl", "expirationurl"},
	fieldRules:          {"rules", "rules"},
	fieldVariants:       {"variants", "variants"},
	fieldIOSURL:         {"ios_url", "iosurl", "iphoneurl", "ios", "apple"},
	fieldAndroidURL:     {"android_url", "androidurl", "android", "google"},
	fieldCountryURLs:    {"country_urls", "countryurls", "geo"},
	fieldRegex:          {"regex", "regex"},
}

// isVague reports whether a name for the keys is as often used for something else.
func isVague(word string) bool {
	return slices.Contains([]string{"address", "from", "source", "code"}, word)
}

// ownNames mean a field only in Pith's own CSV. Elsewhere they hold no account of this instance, or a place.
var ownNames = map[string]field{"owner": fieldOwner, "team": fieldTeam, "state": fieldStatus, "takendown": fieldTakenDown}

func (f field) String() string { return columnNames[f][0] }

// Fields returns the names that a column can be mapped to.
func Fields() []string {
	names := make([]string, len(columnNames))
	for f := range names {
		names[f] = field(f).String()
	}
	return names
}

func fieldNamed(name string) (field, bool) {
	i := slices.IndexFunc(columnNames[:], func(names []string) bool { return cell.Word(names[0]) == cell.Word(name) })
	return field(max(i, 0)), i >= 0
}

// meaning is a field that a column's name stands for. A lower rank is a better claim to it.
type meaning struct {
	field field
	rank  int
	known bool
}

func (m meaning) is(f field) bool { return m.known && m.field == f }

// meaningOf takes a name from cell.Word.
func (s *settings) meaningOf(word string) meaning {
	for f := range fieldVisitedAt {
		if column := s.mapped[f]; column != "" && word != "" && cell.Word(column) == word {
			return meaning{field: f, known: true}
		}
	}
	m := usualMeanings[word]
	for _, prefix := range namePrefixes {
		if !m.known && strings.HasPrefix(word, prefix) {
			m = usualMeanings[prefix+"*"]
		}
	}
	if _, mapped := s.mapped[m.field]; mapped {
		return meaning{}
	}
	return m
}

// usualMeanings and namePrefixes are an index of columnNames.
var usualMeanings, namePrefixes = indexNames()

func indexNames() (meanings map[string]meaning, prefixes []string) {
	meanings = map[string]meaning{}
	for f, names := range columnNames {
		for rank, name := range names[1:] {
			meanings[name] = meaning{field(f), rank + 1, true}
			if prefix, ok := strings.CutSuffix(name, "*"); ok {
				prefixes = append(prefixes, prefix)
			}
		}
	}
	return meanings, prefixes
}
