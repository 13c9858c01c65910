// Package title fetches the titles that links were made without.
package title

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"mime"
	"net/http"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"pith/internal/account"
	"pith/internal/base/fault"
	"pith/internal/base/outbound"
	"pith/internal/base/panics"
	"pith/internal/link"
	"pith/internal/link/edit"
	"pith/internal/link/find"
)

const (
	fetchTimeout = 10 * time.Second
	// maxPage is counted after decompression.
	maxPage    = 1 << 20
	atOnce     = 8
	maxTries   = 3
	retryAfter = 10 * time.Minute
)

// Queue holds the links that lack a title.
type Queue interface {
	// TakeTitleJobs returns some that are due, which no other process gets before until.
	TakeTitleJobs(ctx context.Context, limit int, until time.Time) ([]link.TitleJob, error)
	EndTitleJob(ctx context.Context, j link.TitleJob) error
}

// Fetcher works through the queue. Any number of processes may each run one.
type Fetcher struct {
	Queue  Queue
	Finder *find.Finder
	Editor *edit.Editor
	Client *outbound.Client
	Now    func() time.Time
	Log    *slog.Logger
}

// Fetch returns when nothing is due. Its errors are the database's.
func (f Fetcher) Fetch(ctx context.Context) error {
	for {
		if end, bounded := ctx.Deadline(); bounded && time.Until(end) < 2*fetchTimeout {
			return nil // a fetch that was cut off would wait for retryAfter
		}
		jobs, err := f.Queue.TakeTitleJobs(ctx, atOnce, f.Now().Add(retryAfter))
		if len(jobs) == 0 {
			return err
		}
		var group errgroup.Group
		for _, j := range jobs {
			group.Go(func() error { return panics.Catch(func() error { return f.do(ctx, j) }) })
		}
		if err := group.Wait(); err != nil {
			return err
		}
	}
}

func (f Fetcher) do(ctx context.Context, j link.TitleJob) error {
	url, err := f.destination(ctx, j.Link)
	if err != nil {
		return err
	}
	if url != "" && j.Tries <= maxTries {
		title, again, cause := f.titleAt(ctx, url)
		if cause != nil {
			f.Log.Debug("could not fetch a title", "link", j.Link, "error", cause)
		}
		if again && j.Tries < maxTries {
			return nil
		}
		if title != "" {
			if err := f.setTitle(ctx, j.Link, url, title); err != nil {
				return err
			}
		}
	}
	return f.Queue.EndTitleJob(ctx, j)
}

// titleAt returns "" if there is no title, whether a later try might find one, and what went wrong.
func (f Fetcher) titleAt(ctx context.Context, url string) (title string, again bool, cause error) {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	url, _, _ = strings.Cut(url, "#")
	page, err := f.Client.Get(ctx, url, "text/html,application/xhtml+xml")
	if err != nil {
		_, refused := errors.AsType[outbound.RefusedError](err)
		return "", !refused, err
	}
	defer page.Body.Close()
	kind, _, _ := mime.ParseMediaType(page.ContentType)
	if page.Status != http.StatusOK || kind != "" && kind != "text/html" && kind != "application/xhtml+xml" {
		return "", page.Status == http.StatusTooManyRequests || page.Status >= http.StatusInternalServerError,
			fmt.Errorf("the page answered %d with type %q", page.Status, kind)
	}
	// What came before a break or the deadline may be enough.
	body, err := io.ReadAll(io.LimitReader(page.Body, maxPage))
	title = Of(body, page.ContentType)
	if title != "" {
		return title, false, nil
	}
	return "", err != nil, err
}

// destination returns the URL to request a link's title from, or "" if there is to be no request.
func (f Fetcher) destination(ctx context.Context, id link.ID) (string, error) {
	l, err := f.Finder.Get(ctx, account.Admin(), id.Ref())
	if fault.Is(err, fault.NotFound) {
		return "", nil
	}
	if err != nil || !l.WantsTitle() || l.Blocked != "" {
		return "", err
	}
	return l.URL, nil
}

// setTitle gives a link the title of the page at url, if it still leads there and still has none.
func (f Fetcher) setTitle(ctx context.Context, id link.ID, url, title string) error {
	if err := link.CheckLine("title", title, link.MaxTitle); err != nil {
		return err
	}
	_, err := f.Editor.Modify(ctx, []link.ID{id}, link.Edit{Actor: link.TitleFetcher, Action: link.EditAction}, func(l *link.Link) link.Verdict {
		if l.URL != url || !l.WantsTitle() {
			return link.Keep
		}
		l.Title = title
		return link.Save
	})
	return err
}
