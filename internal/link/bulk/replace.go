package bulk

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"pith/internal/base/fault"
	"pith/internal/base/weburl"
	"pith/internal/link"
	"pith/internal/link/edit"
)

const (
	// maxText is the limit on the text to find and on its replacement, in characters.
	maxText = 4096
	// A preview ends at either bound.
	maxPreview      = 1000
	maxPreviewBytes = 1 << 20
)

// Replacement is one destination of a link, before and after.
type Replacement struct {
	link.Name
	Field, Before, After string
}

// replacer replaces text in destinations.
type replacer struct {
	*job
	find, with string
	validation link.Validation
}

func (j *job) prepareReplace(ctx context.Context) (err error) {
	switch {
	case j.Find == "":
		return fault.Bad("find", "is required")
	case j.Replace == nil:
		return fault.Bad("replace", `is required; to remove the text, give ""`)
	case *j.Replace == j.Find:
		return fault.Bad("replace", "is the same as the text to find")
	}
	if err := cmp.Or(link.CheckLine("find", j.Find, maxText), link.CheckLine("replace", *j.Replace, maxText)); err != nil {
		return err
	}
	r := &replacer{job: j, find: percentEncoded(j.Find), with: *j.Replace}
	change := func(l *link.Link) (link.Verdict, error) { return r.apply(ctx, l) }
	j.choose = r.withText
	j.step = func(l *link.Link) edit.Step {
		step := edit.Step{Link: l, Change: change}
		for _, url := range l.Destinations() {
			step.Added += r.added(url)
		}
		return step
	}
	r.validation, err = j.Validator.Begin(ctx, j.actor)
	return err
}

// percentEncoded spells what is not ASCII as a stored path or query does, since pages show /caf%C3%A9 as /café.
func percentEncoded(text string) string {
	var spelt strings.Builder
	for _, b := range []byte(text) {
		if b < utf8.RuneSelf {
			spelt.WriteByte(b)
		} else {
			fmt.Fprintf(&spelt, "%%%02X", b)
		}
	}
	return spelt.String()
}

// added is how many bytes the replacement adds to url.
func (r *replacer) added(url string) int {
	return strings.Count(url, r.find) * max(0, len(r.with)-len(r.find))
}

// upsetsSlash reports whether a final slash on only one of the texts would run two parts of url together, as in
// new.examplemenu, or double a slash. Either result is a valid URL, so no later check would refuse it.
func (r *replacer) upsetsSlash(url string) bool {
	last, _ := utf8.DecodeLastRuneInString(r.with)
	if !strings.HasSuffix(r.find, "/") {
		return last == '/' && strings.Contains(url, r.find+"/")
	}
	runsOn := func(rest string) bool { return rest != "" && !strings.ContainsAny(rest[:1], "/?#&") }
	return (unicode.IsLetter(last) || unicode.IsDigit(last)) && slices.ContainsFunc(strings.Split(url, r.find)[1:], runsOn)
}

// apply replaces the text in l, and checks the result as any edit is checked.
func (r *replacer) apply(ctx context.Context, l *link.Link) (_ link.Verdict, err error) {
	f := l.RewriteDestinations(func(field, url string) string {
		if len(url)+r.added(url) > weburl.MaxLength { // before it is built, since it could take a hundred megabytes
			err = fault.Bad(field, "would be longer than the limit of %d KiB", weburl.MaxLength>>10)
			return url
		}
		if r.upsetsSlash(url) {
			err = fault.Bad(field, "would lose a slash or get two in a row; end both texts with a slash, or neither")
			return url
		}
		return strings.ReplaceAll(url, r.find, r.with)
	})
	if err == nil {
		f, err = r.validation.Clean(ctx, f.Exempting(l))
	}
	if err != nil {
		return link.Keep, err
	}
	return l.Edit(f, r.Now())
}

// withText returns the links that have the text. It leaves out those that this same replacement has made
// what they are, so that repeating an interrupted one never turns /docs into /docs/v2/v2.
func (r *replacer) withText(ctx context.Context, links []*link.Link) ([]*link.Link, error) {
	hasText := func(url string) bool { return strings.Contains(url, r.find) }
	links = slices.DeleteFunc(links, func(l *link.Link) bool { return l.Deleted() || !l.AnyDestination(hasText) })
	var edited []link.ID
	byID, done := map[link.ID]*link.Link{}, map[link.ID]bool{}
	for _, l := range links {
		if l.Version > 1 {
			edited, byID[l.ID] = append(edited, l.ID), l
		}
	}
	err := r.Store.BeforeReplacing(ctx, edited, func(id link.ID, before *link.Snapshot) {
		if l := before.Link(); l.AnyDestination(hasText) {
			verdict, _ := r.apply(ctx, l) // a refusal means that another replacement was made
			done[id] = verdict == link.Save && slices.Equal(urlsOf(l), urlsOf(byID[id]))
		}
	})
	return slices.DeleteFunc(links, func(l *link.Link) bool { return done[l.ID] }), err
}

func urlsOf(l *link.Link) (urls []string) {
	for _, url := range l.Destinations() {
		urls = append(urls, url)
	}
	return urls
}

// previewReplace is the dry run of a replacement. It tries the change on a copy of every link.
func (j *job) previewReplace(ctx context.Context) error {
	r, size := &j.result, 0
	r.Repoints = true
	for links, err := range j.chunks(ctx, j.Filter) {
		if err != nil {
			return err
		}
		r.Matched += int64(len(links))
		for _, l := range links {
			after := l.Clone()
			if _, err := link.Permitted(j.actor, j.step(l).Change)(after); err != nil {
				r.Skip(l, err)
			} else if len(r.Preview) < maxPreview && size < maxPreviewBytes {
				for _, c := range replacements(l, after) {
					r.Preview, size = append(r.Preview, c), size+len(c.Before)+len(c.After)
				}
			}
		}
	}
	r.Preview = r.Preview[:min(len(r.Preview), maxPreview)]
	return nil
}

// replacements pairs the destinations that differ. A destination that has become empty has After "".
func replacements(before, after *link.Link) (changed []Replacement) {
	now := map[string][]string{}
	for field, url := range after.Destinations() {
		now[field] = append(now[field], url)
	}
	for field, url := range before.Destinations() {
		c := Replacement{Name: before.Name(), Field: field, Before: url}
		if urls := now[field]; len(urls) > 0 {
			c.After, now[field] = urls[0], urls[1:]
		}
		if c.After != c.Before {
			changed = append(changed, c)
		}
	}
	return changed
}
