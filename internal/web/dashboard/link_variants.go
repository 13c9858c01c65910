package dashboard

import (
	"net/url"
	"reflect"
	"slices"

	"pith/internal/account"
	"pith/internal/base/fault"
	"pith/internal/link"
)

// destinations returns where visitors go when no rule matches: the variants with a weight above
// zero, or else the link's URL.
func destinations(l *link.Link) (urls []string) {
	for _, v := range l.Variants {
		if v.Weight > 0 && !slices.Contains(urls, v.URL) {
			urls = append(urls, v.URL)
		}
	}
	if len(urls) == 0 {
		return []string{l.URL}
	}
	return urls
}

// editVariants adds the editor's variants to fields. Variants override the destination, so it
// rejects a new destination that no visitor would reach. An edit that leaves a single variant makes
// that variant the destination.
func (f *formReader) editVariants(fields *link.Fields, l *link.Link, opened url.Values) {
	before, after := readDraft(opened).Variants, readDraft(f.form).Variants
	edited, typed := !reflect.DeepEqual(before, after), fields.URL != nil
	leadsTo := func(variants []draftVariant, address string) bool {
		return slices.ContainsFunc(variants, func(v draftVariant) bool { return v.URL == address })
	}
	if edited {
		fields.Variants = new(f.variants(draft{Variants: after}))
	}
	switch {
	case !edited && !typed:
	case !edited && len(l.Variants) != len(before): // someone else changed the variants after the form was opened
		if len(l.Variants) > 0 {
			f.refuse("url", f.t("test.unused"))
		}
	case len(after) == 0:
		if len(before) == 1 { // the url field was showing that variant's URL
			fields.URL = new(f.line("url"))
		}
	case len(after) == 1 && after[0].URL == "":
	case len(after) == 1 && !typed:
		fields.URL, fields.Variants = &after[0].URL, new([]link.Variant{})
	case len(after) == 1 && (leadsTo(before, after[0].URL) || after[0].URL == *fields.URL):
		fields.Variants = new([]link.Variant{})
	case typed && *fields.URL != "" && !leadsTo(after, *fields.URL):
		f.refuse("url", f.t("test.unused"))
	}
}

// Endings lists the destinations to choose from when ending an A/B test: each variant's, and the
// link's own.
func (l shownLink) Endings() []link.Variant {
	if slices.ContainsFunc(l.Variants, func(v link.Variant) bool { return v.URL == l.URL }) {
		return l.Variants
	}
	return append(slices.Clone(l.Variants), link.Variant{URL: l.URL})
}

// endTest removes the variants, and sends every visitor to the destination that was chosen.
func (c *request) endTest() error {
	page, err := c.openLink("", account.Write)
	if err != nil {
		return err
	}
	chosen := c.form.Get("url")
	if !slices.ContainsFunc(page.Endings(), func(v link.Variant) bool { return v.URL == chosen }) {
		return fault.New(fault.Conflict, "", "%s", c.t("test.changed"))
	}
	if _, err := c.Links.Edit(c.ctx, c.user.Actor, page.ID.Ref(), link.Fields{URL: &chosen, Variants: new([]link.Variant{})}); err != nil {
		return err
	}
	return c.done(page.Page, c.t("test.ended", readable(chosen)))
}
