package cli

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/alecthomas/kong"

	"pith/internal/base/calendar"
	"pith/internal/link"
	"pith/internal/web/api"
)

// fieldFlags set a link's fields, in shorten and in edit. A test fails if a field of link.Table has no flag.
type fieldFlags struct {
	Title          *string  `placeholder:"TEXT" help:"A title."`
	Notes          *string  `placeholder:"TEXT" help:"Notes."`
	Tag            []string `placeholder:"TAG" help:"The link's tags; repeat the flag, or use commas."`
	ExternalID     *string  `name:"external-id" placeholder:"ID" help:"Your own name for the link."`
	Owner          *string  `placeholder:"USER" help:"Whom it belongs to."`
	Team           *string  `placeholder:"TEAM" help:"A team to share it with."`
	RedirectStatus *int     `placeholder:"302" help:"301, 302, 307 or 308."`
	ForwardQuery   *bool    `negatable:"" help:"Pass the visitor's query parameters on."`

	TrackConversions *bool `negatable:""`

	Alias       []string `group:"Controls" placeholder:"KEY" help:"Further keys to add."`
	StartsAt    *string  `group:"Controls" placeholder:"WHEN" help:"A time such as '2030-01-31 18:00' or a date (it opens with that day), here or in --tz; an RFC 3339 time; a span such as 12h or 30d; or now."`
	ExpiresAt   *string  `group:"Controls" placeholder:"WHEN" help:"A time such as '2030-01-31 18:00' or a date (it ends with that day), here or in --tz; an RFC 3339 time; a span such as 12h or 30d; or never."`
	MaxClicks   *string  `group:"Controls" placeholder:"N" help:"How many clicks by people it takes in all, or none."`
	Disabled    *bool    `group:"Controls" negatable:"enabled" help:"Turn the link off, or on again."`
	FallbackURL *string  `group:"Controls" name:"fallback-url" placeholder:"URL" help:"Where visitors go once it is expired, used up or disabled."`
	Password    *string  `group:"Controls" placeholder:"TEXT" help:"What visitors must type; - reads a line from standard input."`
	ForwardPath *bool    `group:"Controls" negatable:""`
	Rule        []string `group:"Controls" sep:"none" placeholder:"'WHEN… URL'" help:"A rule, such as 'system=ios country=DE,AT https://example.de/app'; repeat for more."`
	Rules       *string  `group:"Controls" placeholder:"FILE" help:"A file with all the rules in the API's JSON."`
	Variant     []string `group:"Controls" sep:"none" placeholder:"'NAME WEIGHT URL'" help:"An arm of an A/B split; repeat for more. Name and weight may be left out."`

	OncePerVisitor *bool   `group:"Controls" negatable:""`
	WaitingURL     *string `group:"Controls" name:"waiting-url" placeholder:"URL"`
	Confirm        *bool   `group:"Controls" negatable:""`
	Template       *bool   `group:"Controls" negatable:""`

	CardTitle       *string `group:"Card" placeholder:"TEXT"`
	CardDescription *string `group:"Card" placeholder:"TEXT"`
	CardImage       *string `group:"Card" placeholder:"URL"`

	UTMSource   *string `group:"UTM tags" placeholder:"TEXT" help:"Set utm_source in the destination, and in each rule and variant; an empty value removes it."`
	UTMMedium   *string `group:"UTM tags" placeholder:"TEXT" help:"Likewise for utm_medium."`
	UTMCampaign *string `group:"UTM tags" placeholder:"TEXT" help:"Likewise for utm_campaign."`
	UTMTerm     *string `group:"UTM tags" placeholder:"TEXT" help:"Likewise for utm_term."`
	UTMContent  *string `group:"UTM tags" placeholder:"TEXT" help:"Likewise for utm_content."`
}

// fieldHelp copies help text from link.Table to each field's flag that has none, and from the table of
// dimensions to each filter's flag.
func fieldHelp() kong.Option {
	dashes := strings.NewReplacer("_", "-", ".", "-")
	return kong.PostBuild(func(k *kong.Kong) error {
		return kong.Visit(k.Model, func(node kong.Visitable, next kong.Next) error {
			if flag, ok := node.(*kong.Flag); ok {
				describeFilter(flag)
			}
			for _, field := range &link.Table {
				if flag, ok := node.(*kong.Flag); ok && flag.Help == "" && flag.Name == dashes.Replace(field.Name) {
					flag.Help = field.Help
				}
			}
			return next(nil)
		})
	})
}

func (f fieldFlags) fields(in *invocation) (fields api.Fields, err error) {
	fields = api.Fields{
		Title: given(f.Title), Notes: given(f.Notes), ExternalID: given(f.ExternalID), RedirectStatus: given(f.RedirectStatus),
		ForwardQuery: given(f.ForwardQuery), Disabled: given(f.Disabled), FallbackURL: given(f.FallbackURL), ForwardPath: given(f.ForwardPath),
		Owner: given(f.Owner), Team: given(f.Team), TrackConversions: given(f.TrackConversions),
		OncePerVisitor: given(f.OncePerVisitor), WaitingURL: given(f.WaitingURL), Confirm: given(f.Confirm), Template: given(f.Template),
		Card: givenObject(api.CardFields{Title: given(f.CardTitle), Description: given(f.CardDescription), Image: given(f.CardImage)}),
		UTM: givenObject(api.UTMFields{
			Source: given(f.UTMSource), Medium: given(f.UTMMedium), Campaign: given(f.UTMCampaign), Term: given(f.UTMTerm), Content: given(f.UTMContent),
		}),
	}
	return fields, errors.Join(
		setList(in, &fields.Tags, "tag", f.Tag, asIs),
		setList(in, &fields.Rules, "rule", f.Rule, in.parseRule),
		setList(in, &fields.Variants, "variant", f.Variant, parseVariant),
		set(&fields.StartsAt, "starts-at", f.StartsAt, func(text string) (*string, error) { return parseWhen(text, "now", calendar.StartOfDay, in.localNow()) }),
		set(&fields.ExpiresAt, "expires-at", f.ExpiresAt, func(text string) (*string, error) { return parseWhen(text, "never", calendar.EndOfDay, in.localNow()) }),
		set(&fields.MaxClicks, "max-clicks", f.MaxClicks, parseLimit),
		set(&fields.Password, "password", f.Password, in.password),
		set(&fields.Rules, "rules", f.Rules, func(path string) (*[]api.Rule, error) {
			if in.typed("rule") {
				return nil, errors.New("cannot go with --rule")
			}
			return in.readRules(path)
		}),
	)
}

func asIs(text string) (string, error) { return text, nil }

func given[T any](value *T) api.Optional[T] {
	if value == nil {
		return api.Optional[T]{}
	}
	return api.Set(value)
}

// givenObject leaves out an object of which no member was given.
func givenObject[T comparable](object T) api.Optional[T] {
	if object == *new(T) {
		return api.Optional[T]{}
	}
	return api.Set(&object)
}

// set fills a field from a flag that was given.
func set[T any](field *api.Optional[T], flag string, text *string, parse func(string) (*T, error)) error {
	if text == nil {
		return nil
	}
	value, err := parse(*text)
	if err != nil {
		return fmt.Errorf("--%s: %w", flag, err)
	}
	*field = api.Set(value)
	return nil
}

// setList fills a field from a flag that may be repeated. An empty value clears it.
func setList[T any](in *invocation, field *api.Optional[[]T], flag string, texts []string, parse func(string) (T, error)) error {
	if !in.typed(flag) {
		return nil
	}
	return set(field, flag, new(""), func(string) (*[]T, error) {
		list := []T{}
		for _, text := range slices.DeleteFunc(texts, func(text string) bool { return text == "" }) {
			item, err := parse(text)
			if err != nil {
				return nil, err
			}
			list = append(list, item)
		}
		return &list, nil
	})
}

func parseLimit(text string) (*int64, error) {
	if text == "none" || text == "" {
		return nil, nil
	}
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil || n < 1 {
		return nil, errors.New("must be 1 or more, or none")
	}
	return &n, nil
}

func (in *invocation) password(text string) (*string, error) {
	if text != "-" {
		return &text, nil
	}
	line, err := in.firstLine()
	switch {
	case err != nil:
		return nil, err
	case line == "" || !utf8.ValidString(line):
		return nil, errors.New("standard input must start with a line of UTF-8 text")
	}
	return &line, nil
}
