package i18n_test

import (
	"testing"
	"testing/fstest"

	"pith/internal/web/i18n"
)

func files() fstest.MapFS {
	return fstest.MapFS{
		"text/en/a.json": {Data: []byte(`{"a.pair": "{{.Arg0}} and {{.Arg1}}"}`)},
		"text/en/b.json": {Data: []byte(`{"b.links": {"one": "{{.Count}} link", "other": "{{.Count}} links"}}`)},
		"text/ru/b.json": {Data: []byte(`{"b.links": {"one": "{{.Count}} ссылка", "few": "{{.Count}} ссылки", "many": "{{.Count}} ссылок"}}`)},
		"text/zh/b.json": {Data: []byte(`{"b.links": {"other": "{{.Count}} 个链接"}}`)},
	}
}

func load(t *testing.T) i18n.Set {
	t.Helper()
	set, err := i18n.Load(files(), "text")
	if err != nil {
		t.Fatal(err)
	}
	return set
}

func TestCountsTakeTheirLanguagesForm(t *testing.T) {
	set := load(t)
	for _, c := range []struct {
		language string
		n        int64
		want     string
	}{
		{"en", 0, "0 links"}, {"en", 1, "1 link"}, {"en", 10_000_001, "10,000,001 links"}, {"zh", 1, "1 个链接"},
		{"ru", 1, "1 ссылка"}, {"ru", 3, "3 ссылки"}, {"ru", 5, "5 ссылок"}, {"ru", 11, "11 ссылок"}, {"ru", 21, "21 ссылка"}, {"ru", 112, "112 ссылок"},
	} {
		if got, err := set[c.language].Count("b.links", c.n); got != c.want || err != nil {
			t.Errorf("got %q, %v; want %q", got, err, c.want)
		}
	}
}

func TestArgumentsAreNotFilledAgain(t *testing.T) {
	if got, err := load(t)["en"].Text("a.pair", "{{.Arg1}}", "{{.Arg0}}"); got != "{{.Arg1}} and {{.Arg0}}" || err != nil {
		t.Fatalf("got %q, %v", got, err)
	}
}

func TestMissingAndRepeatedKeysAreErrors(t *testing.T) {
	if _, err := load(t)["en"].Text("a.none"); err == nil {
		t.Error("a missing key is no error")
	}
	if _, err := load(t)["en"].Text("a.pair", "one"); err == nil {
		t.Error("a missing argument is no error")
	}
	twice := files()
	twice["text/en/c.json"] = twice["text/en/a.json"]
	if _, err := i18n.Load(twice, "text"); err == nil {
		t.Error("a key in two files is no error")
	}
}

func TestTheBestLanguageThatThereIsWins(t *testing.T) {
	set := load(t)
	for header, want := range map[string]string{
		"": "en", "*": "en", "de": "en", "RU": "ru", "zh-Hant-TW,en;q=0.9": "zh", "uk-UA,uk;q=0.9,ru;q=0.8,en;q=0.7": "ru",
		"en;q=0.2, zh ; q=0.5": "zh", "ru;q=0": "en", "ru;q=x,zh;q=0.1": "zh", "ru;q=NaN": "en", "zh,ru": "zh", "rue": "en", ",;,\xff": "en",
	} {
		if got := set.For(header).Language; got != want {
			t.Errorf("%q: got %s, want %s", header, got, want)
		}
	}
	if n := testing.AllocsPerRun(10, func() { set.For("de-DE,de;q=0.9,ru;q=0.8,en;q=0.7") }); n > 0 {
		t.Errorf("choosing allocates %v times", n)
	}
}
