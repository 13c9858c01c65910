package accesslog_test

import (
	"bytes"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"pith/internal/server/accesslog"
)

type writer func([]byte) (int, error)

func (w writer) Write(p []byte) (int, error) { return w(p) }

func TestAStalledLogHoldsUpNobodyAndCountsWhatItDrops(t *testing.T) {
	const requests = 20_000
	var written bytes.Buffer
	free := make(chan struct{})
	l := accesslog.New(writer(func(p []byte) (int, error) {
		<-free
		return written.Write(p)
	}))
	for range requests {
		l.Add(accesslog.Entry{Path: "/a\nb"})
	}
	close(free)
	l.Close(time.Minute)
	if lines := strings.Count(written.String(), "\n"); l.Dropped() == 0 || int64(lines)+l.Dropped() != requests {
		t.Errorf("%d lines written and %d dropped", lines, l.Dropped())
	}
}

func TestAStopDoesNotWaitForAReaderThatNeverReads(t *testing.T) {
	r, w := io.Pipe()
	defer r.Close()
	l := accesslog.New(w)
	l.Add(accesslog.Entry{})
	l.Close(time.Millisecond)
	if n, err := r.Read(make([]byte, 1)); n != 1 {
		t.Errorf("the line was not still waiting: %v", err)
	}
}

func TestLinesThatCannotBeWrittenAreCounted(t *testing.T) {
	l := accesslog.New(writer(func([]byte) (int, error) { return 0, os.ErrPermission }))
	l.Add(accesslog.Entry{})
	l.Add(accesslog.Entry{})
	if l.Close(time.Minute); l.Dropped() != 2 {
		t.Errorf("%d dropped", l.Dropped())
	}
}
