package cli

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestALogGetsAPlainLineOfProgressNowAndThen(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		bar := newProgressBar(&out)
		bar.show("Reading", 1, 100) // too soon
		for _, step := range [][2]int64{{0, 100}, {50, 100}, {120, 100}, {1234, 0}} {
			time.Sleep(logEvery)
			bar.show("Reading", step[0], step[1])
		}
		bar.clear()
		want := `Reading     0% [..............................]
Reading    50% [==============>...............]
Reading   100% [==============================]
/ Reading   (1234)
`
		if out.String() != want {
			t.Errorf("got\n%s\nwant\n%s", &out, want)
		}
	})
}

func TestAMessageOnATerminalErasesTheBar(t *testing.T) {
	t.Parallel()
	var out strings.Builder
	bar := &progressBar{out: &out, terminal: true}
	bar.show("Importing", 50, 100)
	bar.say("a remark")
	writes := strings.Split(out.String(), "\r")
	drawn, blank, last := writes[len(writes)-3], writes[len(writes)-2], writes[len(writes)-1]
	if !strings.Contains(drawn, "50%") || strings.TrimSpace(blank) != "" || len(blank) < len(drawn) || last != "a remark\n" {
		t.Errorf("got %q", &out)
	}
}
