package pithtest

import (
	"encoding/json"
	"fmt"
	"net/http"

	"pith/internal/web/api"
)

// JSON is a request's body. Tests spell out field names, so that a renamed one fails them.
type JSON = map[string]any

// TryCall sends a request to a path under Base, and decodes an answer in the 200s.
func TryCall[T any](c *Client, method, path string, body any, headers ...string) (result T, err error) {
	r, err := c.TryDo(method, path, body, headers...)
	switch {
	case err != nil || r.Status == http.StatusNoContent:
	case r.Status/100 != 2:
		err = fmt.Errorf("%s %.200s: %v", method, path, r)
	default:
		err = json.Unmarshal(r.Body, &result)
	}
	return result, err
}

// Call is TryCall for the test's goroutine.
func Call[T any](t TB, c *Client, method, path string, body any, headers ...string) T {
	t.Helper()
	result, err := TryCall[T](c, method, path, body, headers...)
	check(t, err)
	return result
}

// TryCreate returns a new or reused link.
func (c *Client) TryCreate(fields JSON, headers ...string) (api.Link, error) {
	return TryCall[api.Link](c, http.MethodPost, api.Prefix+"/links", fields, headers...)
}

// Create is TryCreate for the test's goroutine.
func (c *Client) Create(t TB, fields JSON, headers ...string) api.Link {
	t.Helper()
	l, err := c.TryCreate(fields, headers...)
	check(t, err)
	return l
}

// TryBatch returns one result for each link asked for.
func (c *Client) TryBatch(links []JSON, headers ...string) ([]api.BatchResult, error) {
	batch, err := TryCall[api.BatchResults](c, http.MethodPost, api.Prefix+"/links/batch", JSON{"links": links}, headers...)
	if err == nil && len(batch.Results) != len(links) {
		err = fmt.Errorf("a batch of %d links got %d results", len(links), len(batch.Results))
	}
	return batch.Results, err
}

// Batch is TryBatch for the test's goroutine.
func (c *Client) Batch(t TB, links []JSON, headers ...string) []api.BatchResult {
	t.Helper()
	results, err := c.TryBatch(links, headers...)
	check(t, err)
	return results
}

// CreateMany creates n links in batches, and fails the test if any is refused.
func (c *Client) CreateMany(t TB, n int, fields func(i int) JSON) []api.Link {
	t.Helper()
	const batchSize = 1000
	links := make([]api.Link, 0, n)
	for len(links) < n {
		batch := make([]JSON, min(batchSize, n-len(links)))
		for i := range batch {
			batch[i] = fields(len(links) + i)
		}
		for _, r := range c.Batch(t, batch) {
			if r.Error != nil {
				t.Fatalf("link %d of %d: %v", len(links), n, r.Error)
			}
			links = append(links, *r.Link)
		}
	}
	return links
}

// Get reads a link by its key, or by id: and its ID.
func (c *Client) Get(t TB, key string) api.Link {
	t.Helper()
	return Call[api.Link](t, c, http.MethodGet, LinkPath(key), nil)
}

// TryPatch edits a link.
func (c *Client) TryPatch(key string, changes JSON) (api.Link, error) {
	return TryCall[api.Link](c, http.MethodPatch, LinkPath(key), changes)
}

// Patch is TryPatch for the test's goroutine.
func (c *Client) Patch(t TB, key string, changes JSON) api.Link {
	t.Helper()
	l, err := c.TryPatch(key, changes)
	check(t, err)
	return l
}

// TryDelete deletes a link.
func (c *Client) TryDelete(key string) error {
	_, err := TryCall[struct{}](c, http.MethodDelete, LinkPath(key), nil)
	return err
}

// Delete is TryDelete for the test's goroutine.
func (c *Client) Delete(t TB, key string) {
	t.Helper()
	check(t, c.TryDelete(key))
}

// List follows the cursor through every page of a list with the given query string.
func (c *Client) List(t TB, query string) (links []api.Link) {
	t.Helper()
	for cursor := ""; ; {
		page := Call[api.Page](t, c, http.MethodGet, api.Prefix+"/links?"+query+cursor, nil)
		for _, l := range page.Links {
			links = append(links, *l)
		}
		if page.NextCursor == nil {
			return links
		}
		if cursor == "&cursor="+*page.NextCursor {
			t.Fatalf("the list %q does not get past %s", query, cursor)
		}
		cursor = "&cursor=" + *page.NextCursor
	}
}

// Bulk changes links by filter.
func (c *Client) Bulk(t TB, request JSON) api.BulkResult {
	t.Helper()
	return Call[api.BulkResult](t, c, http.MethodPost, api.Prefix+"/links/bulk", request)
}

// Stats reads a link's clicks with the given query string.
func (c *Client) Stats(t TB, key, query string) api.Stats {
	t.Helper()
	return Call[api.Stats](t, c, http.MethodGet, LinkPath(key)+"/stats?"+query, nil)
}

// Status reads the node's figures.
func (c *Client) Status(t TB) api.Status {
	t.Helper()
	return Call[api.Status](t, c, http.MethodGet, api.Prefix+"/status", nil)
}

// Sync returns once the node has seen every change that was committed before the call.
func (c *Client) Sync(t TB) {
	t.Helper()
	c.ExpectStatus(t, "-/ready", http.StatusOK)
}

// AwaitFilter waits until the node's Bloom filter has loaded.
func (c *Client) AwaitFilter(t TB) {
	t.Helper()
	Eventually(t, "the filter has loaded", func() bool { return c.Status(t).Filter != "loading" })
}

// AwaitClicks waits until reports show every click that the node has accepted.
func (c *Client) AwaitClicks(t TB) {
	t.Helper()
	Eventually(t, "the clicks are counted", func() bool {
		clicks := c.Status(t).Clicks
		return clicks.Queued == 0 && clicks.Backlog != nil && *clicks.Backlog == 0
	})
}
