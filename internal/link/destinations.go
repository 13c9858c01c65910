package link

import "slices"

// isMain reports whether a field of Destinations is where an active link leads, unlike the fallback and the waiting URL.
func isMain(field string) bool { return field == "url" || field == "rules" || field == "variants" }

// RewriteDestinations returns the edit that passes each of l's Destinations through rewrite. It sets only the
// fields that would change, is not cleaned, and leaves l as it is.
func (l *Link) RewriteDestinations(rewrite func(field, url string) string) (f Fields) {
	for _, field := range &Table {
		if kind, _ := field.Kind.(Text); field.Is(Destination) && kind.Of(l) != "" {
			if url := rewrite(field.Name, kind.Of(l)); url != kind.Of(l) {
				kind.Give(&f, &url)
			}
		}
	}
	for i, rule := range l.Rules {
		if url := rewrite("rules", rule.URL); url != rule.URL {
			copyOnce(&f.Rules, l.Rules)[i].URL = url
		}
	}
	for i, variant := range l.Variants {
		if url := rewrite("variants", variant.URL); url != variant.URL {
			copyOnce(&f.Variants, l.Variants)[i].URL = url
		}
	}
	return f
}

// rewriteInPlace makes the edit that RewriteDestinations returns.
func (l *Link) rewriteInPlace(rewrite func(field, url string) string) {
	f := l.RewriteDestinations(rewrite)
	for i := range Table {
		Table[i].Kind.toLink(&f, l)
	}
	assign(&l.Rules, f.Rules)
	assign(&l.Variants, f.Variants)
}

// copyOnce gives an edit its own copy of a link's list, which other links and the redirect's cache may share.
func copyOnce[T any](edited **[]T, list []T) []T {
	if *edited == nil {
		*edited = new(slices.Clone(list))
	}
	return **edited
}

// Repoints reports whether an edit with f may change one of a link's destinations.
func (f *Fields) Repoints() bool {
	return f.Rules != nil || f.Variants != nil || f.UTM != UTM{} || f.SpreadUTM || slices.ContainsFunc(Table[:], func(field Field) bool {
		return field.Is(Destination) && field.Kind.(Text).Given(f) != nil
	})
}
