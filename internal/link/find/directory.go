package find

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"pith/internal/account"
	"pith/internal/base/fault"
	"pith/internal/link"
)

// Directories returns the stored names of the domains whose directories the actor may read, the default one first.
func (s *Finder) Directories(ctx context.Context, actor account.Actor) (names []string, err error) {
	domains, err := s.Index.Domains(ctx)
	for name, d := range domains {
		if d.HasMember(actor) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	if err == nil && slices.Contains(names, domains.Default()) {
		names = link.Amend([]string{domains.Default()}, names, nil)
	}
	return names, err
}

// directoryFor returns the stored name of a directory that the actor may read. With no name, that is the first.
func (s *Finder) directoryFor(ctx context.Context, actor account.Actor, raw string) (string, error) {
	if err := actor.Need(account.Read); err != nil {
		return "", err
	}
	name, err := s.Domains.DomainOfKey(ctx, actor, raw, "")
	if err != nil {
		return "", err
	}
	switch names, err := s.Directories(ctx, actor); {
	case err != nil || slices.Contains(names, name):
		return name, err
	case raw == "" && len(names) > 0:
		return names[0], nil
	}
	return "", fault.New(fault.Forbidden, "domain", "%s is not a directory that you are a member of; an admin can change that in the domain's settings", s.Domains.HostOf(name))
}

// listed reports whether the actor may read l in a directory.
func (s *Finder) listed(ctx context.Context, actor account.Actor, l *link.Link) (bool, error) {
	if l == nil || l.Deleted() {
		return false, nil
	}
	domains, err := s.Index.Domains(ctx)
	return domains[l.Domain].HasMember(actor), err
}

// errOutOfReach is the error for a link that is missing or is not the actor's. Only those who can read it in a
// directory learn which.
func (s *Finder) errOutOfReach(ctx context.Context, actor account.Actor, ref link.Ref, l *link.Link) error {
	if listed, err := s.listed(ctx, actor, l); err != nil || !listed {
		return cmp.Or(err, ref.NotFound())
	}
	return fault.New(fault.Forbidden, "", "the link %.140q belongs to %s; the directory lets you read it, but not change it or see its visits", ref.KeyIn(l), l.Owner)
}

// Read is Get that also returns the links of the actor's directories, as link.ListedFor shows them.
func (s *Finder) Read(ctx context.Context, actor account.Actor, ref link.Ref) (*link.Link, error) {
	l, err := s.lookUp(ctx, actor, account.Read, ref, NotDeleted)
	if err != nil {
		return nil, err
	}
	if listed, err := s.listed(ctx, actor, l); err != nil {
		return nil, err
	} else if !listed {
		return s.reach(ctx, actor, ref, l, NotDeleted)
	}
	err = link.MarkBlocked(ctx, s.Index, l)
	return l.ListedFor(actor, s.Now()), err
}

// DirectoryQuery asks for a page of a directory. Sort, Cursor and Rows are as in List, but the default order is by key.
type DirectoryQuery struct {
	Domain, Search string
	Sort, Cursor   string
	Rows           int
}

// Directory returns a page of a directory's links, whoever owns them, and the cursor of the next page if there is one.
func (s *Finder) Directory(ctx context.Context, actor account.Actor, d DirectoryQuery) (links []*link.Link, next string, err error) {
	domain, err := s.directoryFor(ctx, actor, d.Domain)
	if err = cmp.Or(err, link.CheckPage(d.Rows)); err != nil {
		return nil, "", err
	}
	q := link.Query{Limit: d.Rows + 1, Now: s.Now()}
	if q.Filter, err = (link.Filter{Domain: &domain, Search: d.Search}).Clean(); err != nil {
		return nil, "", err
	}
	if q.Sort, q.After, err = parsePosition(cmp.Or(d.Sort, string(link.ByKey)), d.Cursor); err != nil {
		return nil, "", err
	}
	found, err := s.listFor(ctx, actor, q)
	if err != nil {
		return nil, "", err
	}
	return pageOf(ctx, actor, found, q.Sort, d.Rows)
}

// listFor is Store.List for a member of the directory. The store's search also looks through what is concealed,
// so such a link counts only if its keys match. Otherwise searching would spell out its destination, and so
// would a short page or a cursor.
func (s *Finder) listFor(ctx context.Context, actor account.Actor, q link.Query) (shown []*link.Link, err error) {
	wanted, words := q.Limit, q.Filter.Words()
	for {
		found, err := s.Store.List(ctx, q)
		if err = cmp.Or(err, link.MarkBlocked(ctx, s.Index, found...)); err != nil {
			return nil, err
		}
		for _, l := range found {
			if l = l.ListedFor(actor, q.Now); !l.Concealed() || keysHold(l, words) {
				shown = append(shown, l)
			}
		}
		if !isFull(found, q.Limit) || isFull(shown, wanted) {
			return shown[:min(len(shown), wanted)], nil
		}
		q.After, q.Limit = q.Sort.PositionOf(found[len(found)-1]), link.MaxPage
	}
}

// isFull reports whether a list has reached a limit in rows, or the limit in bytes.
func isFull(links []*link.Link, rows int) bool {
	fitting, _ := link.CutPage(links, rows)
	return len(links) >= rows || len(fitting) < len(links)
}

func keysHold(l *link.Link, words []string) bool {
	keys := link.FoldCase(strings.Join(l.Keys(), " "))
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(keys, word) })
}
