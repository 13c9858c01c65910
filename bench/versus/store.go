package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"pith/internal/web/api"
)

type link struct{ key, url string }

// store is a database whose n-th key leads to destination(n).
type store struct {
	db   string
	keys []string
}

// destination returns link n's URL, which is 100 bytes long.
func destination(n int) string {
	return fmt.Sprintf("https://shop.example.com/products/winter/%012d?utm_source=newsletter&utm_medium=email&ref=abc", n)
}

func (s store) link(n int) link { return link{s.keys[n], destination(n)} }

// fill returns a store with n links. It reuses one from the -keep folder if it can.
func (r *rig) fill(ctx context.Context, n int) (store, error) {
	stem := filepath.Join(cmp.Or(r.keep, r.dir), fmt.Sprint("links-", n))
	s := store{db: cmp.Or(r.db, stem+".db")}
	if kept, err := os.ReadFile(stem + ".keys"); err == nil && r.db == "" {
		s.keys = strings.Fields(string(kept))
		return s, nil
	}
	pith, err := r.startPith(ctx, s.db)
	if err != nil {
		return s, err
	}
	for len(s.keys) < n && err == nil {
		s.keys, err = addBatch(ctx, pith, s.keys, min(1000, n-len(s.keys)))
	}
	if err = errors.Join(err, pith.stop()); err != nil || r.db != "" {
		return s, err
	}
	return s, os.WriteFile(stem+".keys", []byte(strings.Join(s.keys, "\n")), 0o600)
}

// addBatch creates n links. Their keys are long so that no two differ only in case, which nginx's
// map ignores.
func addBatch(ctx context.Context, pith *server, keys []string, n int) ([]string, error) {
	wanted := make([]string, n)
	for i := range wanted {
		wanted[i] = fmt.Sprintf(`{"length":10,"url":%q}`, destination(len(keys)+i))
	}
	made, err := call[api.BatchResults](ctx, pith, http.MethodPost, "/links/batch", `{"links":[`+strings.Join(wanted, ",")+"]}")
	for _, result := range made.Results {
		if result.Error != nil {
			return keys, result.Error
		}
		keys = append(keys, result.Link.Key)
	}
	return keys, err
}

// fresh returns a copy of a SQLite store, so that runs do not affect each other. A PostgreSQL or
// MySQL database is used as it is.
func (r *rig) fresh(s store) (store, error) {
	if r.db != "" {
		return s, nil
	}
	model, err := os.Open(s.db)
	if err != nil {
		return s, err
	}
	defer model.Close()
	file, err := os.Create(r.path("run.db"))
	if err != nil {
		return s, err
	}
	_, err = io.Copy(file, model)
	return store{file.Name(), s.keys}, errors.Join(err, file.Sync(), file.Close())
}
