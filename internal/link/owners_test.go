package link_test

import (
	"testing"

	"pith/internal/account"
	"pith/internal/base/fault"
	"pith/internal/base/weburl"
	"pith/internal/key/keygen"
	"pith/internal/link"
	"pith/internal/link/create"
	"pith/internal/link/services"
	"pith/internal/store/sqlstore"
	. "pith/internal/testkit/servertest"
)

// owners calls the rules directly, on the real store.
type owners struct {
	*services.Links
	t *testing.T
}

func newOwners(t *testing.T) owners {
	now := NewClock().Now
	store := Must(sqlstore.Open(t.Context(), sqlstore.Options{Address: NewDatabase(t), Now: now}))
	keys := Must(keygen.New(keygen.Options{
		Strategy: keygen.Random, Alphabet: "base62", Length: 7, MaxLength: 7, MaxDensity: 1, CounterOrder: "plain",
	}, store))
	ids := keygen.NewSequence(store, "link_id", 1)
	t.Cleanup(func() {
		keys.Close()
		ids.Close()
		store.Close()
	})
	return owners{t: t, Links: services.New(services.Options{
		Store: store, Index: link.NoIndex{Store: store}, Keys: keys, IDs: ids, Now: now,
		URLs: Must(weburl.NewPolicy(nil)), Base: Must(weburl.ParseBase("https://sho.example")),
	})}
}

func actorNamed(name string) account.Actor {
	if name == account.Operator {
		return account.Admin()
	}
	return account.Actor{Owner: name, Role: account.MemberRole, Scopes: account.MemberRole.Scopes()}
}

func (o owners) create(owner string, r create.Request, once create.Idempotency) create.Created {
	r.URL = new(SomeURL)
	return Must(o.Create(o.t.Context(), actorNamed(owner), []create.Request{r}, once))[0]
}

// takes reports whether owner gets the custom key.
func (o owners) takes(owner, key string) bool {
	o.t.Helper()
	err := o.create(owner, create.Request{Key: key}, create.Idempotency{}).Err
	if err != nil && !fault.Is(err, fault.Conflict) {
		o.t.Fatalf("%s asks for %q: %v", owner, key, err)
	}
	return err == nil
}

func TestNobodyCapturesVisitsMeantForAnotherOwner(t *testing.T) {
	t.Parallel()
	o := newOwners(t)
	for _, key := range []string{"menu", "café", "docs/api", "Upper", "gone"} {
		Same(t, key, o.takes("ann", key), true)
	}
	Same(t, "deleting", o.Delete(t.Context(), account.Admin(), link.Ref{Name: "gone"}), nil)
	generated := o.create("ann", create.Request{}, create.Idempotency{}).Link.Key

	for _, key := range []string{"Menu", "MENU", "menu_", "menu~", "Menu_", "CAFÉ", "Docs/API", "Upper_", "upper", "Gone", generated + "_"} {
		if o.takes("bob", key) || o.takes("admin", key) {
			t.Errorf("another owner got %q", key)
		}
	}
	// No visit to these reaches a link of Ann's.
	for _, key := range []string{"menus", "menu-", "menu/x", "docs", "cafe"} {
		Same(t, "Bob gets "+key, o.takes("bob", key), true)
	}
	Same(t, "Ann shadows her own link", o.takes("ann", "Menu"), true)
}

func TestDeletedCustomKeyIsOnlyForItsOwnerOrAnAdmin(t *testing.T) {
	t.Parallel()
	o := newOwners(t)
	for _, heir := range []string{"ann", "admin"} {
		Same(t, "creating", o.takes("ann", heir), true)
		Same(t, "deleting", o.Delete(t.Context(), actorNamed("ann"), link.Ref{Name: heir}), nil)
		Same(t, "Bob gets it", o.takes("bob", heir), false)
		Same(t, heir+" gets it", o.takes(heir, heir), true)
	}
}

func TestOwnersNeverGetEachOthersLinks(t *testing.T) {
	t.Parallel()
	o := newOwners(t)
	for name, c := range map[string]struct {
		request create.Request
		once    create.Idempotency
	}{
		"reuse":       {request: create.Request{Reuse: true}},
		"hash":        {request: create.Request{Strategy: keygen.Hash}},
		"idempotency": {once: create.Idempotency{Key: "k", Request: []byte("the same")}},
	} {
		for _, owner := range []string{"ann", "bob", "admin"} {
			first := o.create(owner, c.request, c.once).Link
			Same(t, name+": owner", first.Owner, owner)
			Same(t, name+": asked again", o.create(owner, c.request, c.once).Link.ID, first.ID)
		}
	}
}
