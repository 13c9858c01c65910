package archive

import (
	"slices"
	"strings"

	"pith/internal/account"
	"pith/internal/base/fault"
	"pith/internal/link"
	"pith/internal/webhook"
)

// additions returns the parts of the file's Instance to add to the existing instance, here, and
// notes for the user. Unless the restore is exact, it adds nothing that would change how existing
// links redirect, or who can access existing accounts.
func (in *Instance) additions(here *Instance, exact bool) (add *Instance, notes []*fault.Phrase) {
	if !exact {
		in = in.joiningTeams(here.Teams)
	}
	add = &Instance{Teams: in.Teams, QRStyles: in.newQRStyles(here, exact)}
	for _, d := range in.Domains {
		i := slices.IndexFunc(here.Domains, func(other link.Domain) bool { return other.Name == d.Name })
		var own link.Domain
		if i >= 0 {
			own = here.Domains[i]
		}
		d.History, own.History = own.History.Then(d.History), link.DomainHistory{}
		if i < 0 && d.Name != "" || exact && own.IsBare() {
			add.Domains = append(add.Domains, d)
		}
	}
	switch g := in.Generator; {
	case exact:
		add.Generator, add.Hosts, add.FirstToken, add.TimeZone = g, in.Hosts, in.FirstToken, in.TimeZone
		if g != nil && len(g.Counters) > 0 && g.CounterSecret != here.Generator.CounterSecret {
			notes = append(notes, fault.Phrasef("A server that is running takes up the counter's secret at its next start. It issues no key twice meanwhile."))
		}
	case g != nil:
		add.Generator = &Generator{Counters: g.Counters}
		notes = append(notes, fault.Phrasef("This instance has made links before, so the file's were added under new IDs. It keeps its own counter secret, "+
			"time zone, host lists and domain settings, and takes tokens only for the users that are new to it."))
	}
	switch {
	case len(in.Webhooks) == 0:
	case exact && len(here.Webhooks) == 0:
		add.Webhooks = in.Webhooks
		if slices.ContainsFunc(in.Webhooks, func(e *webhook.Endpoint) bool { return !e.Disabled }) {
			notes = append(notes, fault.Phrasef("The file's webhooks come with it, and hear of this instance's links and clicks. If it is only a copy, disable them with pith webhook edit."))
		}
	default:
		notes = append(notes, fault.Phrasef("The file's webhooks are left out, since they would hear of this instance's own links, or beside its own webhooks."))
	}
	return add, append(notes, in.addAccounts(add, here, exact)...)
}

// namesFirstDomain reports whether the first domain has a history, by which its links keep a host of their own
// when --public-url names an added domain.
func (in *Instance) namesFirstDomain() bool {
	domains := link.Domains{"": {}}
	for _, d := range in.Domains {
		domains[d.Name] = &d
	}
	history := domains[""].History
	return len(history.Defaults) > 0 || slices.ContainsFunc(history.Hosts, func(host string) bool { return domains[host] == nil })
}

func (in *Instance) addAccounts(add, here *Instance, exact bool) (notes []*fault.Phrase) {
	users, emails, subjects, added := map[string]*account.User{}, link.Set{}, link.Set{}, link.Set{}
	for _, u := range here.Users {
		users[u.Name], emails[u.Email], subjects[u.Subject] = u, u.Email != "", u.Subject != ""
	}
	var kept, bare, namesakes []string
	for _, u := range in.Users {
		if old := users[u.Name]; old != nil || u.Name == account.Operator && !exact {
			if old == nil || !old.CreatedAt.Equal(u.CreatedAt) {
				kept = append(kept, u.Name)
			}
			continue
		}
		if emails[u.Email] || users[u.Email] != nil || subjects[u.Subject] {
			u = new(*u)
			u.Email, u.Subject, bare = "", "", append(bare, u.Name)
		}
		if emails[u.Name] {
			namesakes = append(namesakes, u.Name)
		}
		add.Users, added[u.Name] = append(add.Users, u), true
	}
	hasShares := false
	for _, c := range in.Credentials {
		isShare := c.Kind == account.ShareKind
		if hasShares = hasShares || isShare; added[c.User] && !isShare || exact && c.Kind != account.InvitationKind {
			add.Credentials = append(add.Credentials, c)
		}
	}
	if hasShares && exact {
		notes = append(notes, fault.Phrasef("The file's shared reports come with it, even any that were ended after the export. Check them with pith share list."))
	} else if hasShares {
		notes = append(notes, fault.Phrasef("The file's shared reports are left out, since they could show this instance's own links."))
	}
	if len(kept) > 0 {
		notes = append(notes, fault.Phrasef("These names have accounts here already, which stay as they are and own the file's links of that name: %s.", some(kept)))
	}
	if len(bare) > 0 {
		notes = append(notes, fault.Phrasef("These users come without their e-mail address and single sign-on, which another user here has: %s.", some(bare)))
	}
	if len(namesakes) > 0 {
		notes = append(notes, fault.Phrasef("These users' names are the e-mail addresses of other users here; at sign-in the password tells them apart: %s.", some(namesakes)))
	}
	return notes
}

func some(names []string) *fault.Phrase {
	const most = 20
	if len(names) > most {
		return fault.Phrasef("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return fault.List(names)
}
