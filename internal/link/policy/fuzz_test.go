package policy_test

import (
	"testing"

	"pith/internal/base/fault"
	"pith/internal/base/weburl"
	"pith/internal/link"
	"pith/internal/link/policy"
)

func FuzzAnEntryIsStableAndBlocksWhatWasPasted(f *testing.F) {
	for _, seed := range []string{
		"*.Example.COM.", " https://bücher.example/Forms/1/* ", "http://0x7f.1/a;b/../c%2Fd", "https://a.example/a/..;/b", "https://[::ffff:192.0.2.1]/É",
		"2001:DB8::1", "192.0.2.0/24", "192.0.2.0/24/", "a.example/%2a%25%ff", "https://a.example:8080/go/", "a.example/a?b", "http.", "https。",
	} {
		f.Add(seed)
	}
	urls, err := weburl.NewPolicy(nil)
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if entry, err := policy.CleanEntry("hosts", text); err != nil && !fault.Is(err, fault.Invalid) {
			t.Fatalf("%q: %v", text, err)
		} else if again, refused := policy.CleanEntry("hosts", entry); err == nil && (again != entry || len(entry) > link.MaxEntry) {
			t.Fatalf("%q is listed as %q, which is read back as %q: %v", text, entry, again, refused)
		}

		if url, err := urls.Normalize(text); err == nil {
			if entry, err := policy.CleanEntry("hosts", url); err == nil {
				blocking := link.NewPolicy()
				if blocking.Add(link.BlockList, entry); !blocking.Bars(url) {
					t.Fatalf("%q is listed as %q, which does not block it", url, entry)
				}
			}
		}

		if base, err := weburl.ParseBase(text); err == nil {
			if key, within := base.Within(base.ShortURL("menu")); key != "menu" || !within {
				t.Fatalf("the base %q does not know its own %s", text, base.ShortURL("menu"))
			}
		}
	})
}
