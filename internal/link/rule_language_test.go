package link

import "testing"

func TestAnUnknownLanguageIsRefusedUnlessTheLinkHasItOrIsImported(t *testing.T) {
	t.Parallel()
	on := func(tag string) Condition { return Condition{Type: "language", Values: []string{tag}} }
	for tag, known := range map[string]bool{"jp": false, "cn": false, "dk-DK": false, "ja": true, "pt_BR": true, "iw": true, "fil": true, "zh-Hant": true} {
		if _, err := on(tag).clean(nil); (err == nil) != known {
			t.Errorf("%s: got the error %v", tag, err)
		}
	}
	stored := &Link{}
	stored.Rules = []Rule{{When: []Condition{on("jp")}}}
	for name, f := range map[string]Fields{"edit": Fields{}.Exempting(stored), "import": Fields{Rules: &stored.Rules}.ExemptingURLs(nil)} {
		if _, err := on("JP").clean(f.exempt.languages()); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}
