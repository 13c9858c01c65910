package account_test

import (
	"context"
	"path/filepath"
	"testing"
	"time"

	"pith/internal/account"
	"pith/internal/store/sqlstore"
)

// counted is the real store, with a feed that the test moves.
type counted struct {
	*sqlstore.Store
	account.Reader
	reads   int
	epoch   uint64
	current bool
}

func (c *counted) Accounts() account.Reader      { return c }
func (c *counted) AccountsEpoch() (uint64, bool) { return c.epoch, c.current }
func (c *counted) Sync(context.Context) error    { return nil }

func (c *counted) Credential(ctx context.Context, hash account.Hash) (*account.Credential, error) {
	c.reads++
	return c.Reader.Credential(ctx, hash)
}

func (c *counted) Users(ctx context.Context) ([]*account.User, error) {
	c.reads++
	return c.Reader.Users(ctx)
}

func newCounted(t *testing.T) (*counted, *account.Service) {
	store, err := sqlstore.Open(t.Context(), sqlstore.Options{Address: filepath.Join(t.TempDir(), "pith.db"), Now: time.Now})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { store.Close() })
	c := &counted{Store: store, Reader: store.Accounts(), current: true}
	return c, account.NewService(account.Options{Store: c, Feed: c, Now: time.Now})
}

func TestTokenIsReadOnlyWhenTheFeedCannotVouchForIt(t *testing.T) {
	c, s := newCounted(t)
	token, err := s.FirstToken(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	for _, step := range []struct {
		when    string
		epoch   uint64
		current bool
		reads   int
	}{{"at first", 0, true, 1}, {"later", 0, true, 0}, {"after a change", 1, true, 1}, {"while the feed is late", 1, false, 10}} {
		c.reads, c.epoch, c.current = 0, step.epoch, step.current
		for range 10 {
			if _, err := s.Authenticate(t.Context(), token); err != nil {
				t.Fatal(err)
			}
		}
		if c.reads != step.reads {
			t.Errorf("%s: %d reads for 10 checks, want %d", step.when, c.reads, step.reads)
		}
	}
}
