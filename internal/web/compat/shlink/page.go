package shlink

import (
	"bufio"
	"iter"
	"math"
	"net/http"
	"strconv"

	"pith/internal/base/fault"
	"pith/internal/link"
	"pith/internal/web/compat"
)

// everything is the page size that means no limit.
const everything = -1

type paging struct{ page, size int64 }

func (c *call) paging(defaultSize int64) (p paging, err error) {
	number := func(name string, usual int64) int64 {
		if c.query.Get(name) == "" {
			return usual
		}
		n, bad := strconv.ParseInt(c.query.Get(name), 10, 32)
		if bad != nil || n == 0 || n < 0 && name == "page" {
			err = fault.Bad(name, "must be a whole number from 1 to %d", math.MaxInt32)
		}
		return max(n, everything)
	}
	p = paging{number("page", 1), number("itemsPerPage", defaultSize)}
	return p, err
}

func (p paging) window() link.Window {
	switch {
	case p.size != everything:
		return link.Window{Skip: (p.page - 1) * p.size, Limit: p.size}
	case p.page == 1:
		return link.Window{Limit: math.MaxInt64}
	}
	return link.Window{}
}

type pagination struct {
	CurrentPage        int64 `json:"currentPage"`
	PagesCount         int64 `json:"pagesCount"`
	ItemsPerPage       int64 `json:"itemsPerPage"`
	ItemsInCurrentPage int64 `json:"itemsInCurrentPage"`
	TotalItems         int64 `json:"totalItems"`
}

// sendPage streams the items, since a client may ask for every visit in one page.
func sendPage[T, Shown any](c *call, name string, p paging, total int64, items iter.Seq2[T, error], show func(T) Shown) error {
	summary := pagination{CurrentPage: p.page, PagesCount: 1, ItemsPerPage: p.size, TotalItems: total}
	if p.size == everything {
		summary.ItemsPerPage = max(1, total)
	}
	summary.PagesCount = max(1, (total+summary.ItemsPerPage-1)/summary.ItemsPerPage)

	c.W.Header().Set("Content-Type", compat.JSONType)
	out, separator := bufio.NewWriter(c.W), ""
	_, _ = out.WriteString(`{"` + name + `":{"data":[`) // a bufio.Writer keeps its first error
	for item, err := range items {
		if err != nil && summary.ItemsInCurrentPage == 0 {
			return err
		} else if err != nil {
			_ = c.Fault(err)            // for the log
			panic(http.ErrAbortHandler) // so that a truncated list does not look complete
		}
		if _, gone := out.WriteString(separator + compat.Encode(show(item))); gone != nil {
			break
		}
		separator = ","
		summary.ItemsInCurrentPage++
	}
	_, _ = out.WriteString(`],"pagination":` + compat.Encode(summary) + "}}")
	_ = out.Flush() // fails only if the client has gone
	return nil
}

// within yields the items of all that fall inside w.
func within[T any](all []T, w link.Window) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for i := w.Skip; i < int64(len(all)) && i-w.Skip < w.Limit && yield(all[i], nil); {
			i++
		}
	}
}
