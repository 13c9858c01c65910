package sqlstore

import (
	"context"
	"database/sql"
	"maps"
	"slices"

	"pith/internal/account"
	"pith/internal/link"
	"pith/internal/transfer/archive"
)

// The names of the setting and the counter that the server keeps here, and an archive carries.
const (
	SecretSetting = "counter_secret"
	LinkIDCounter = "link_id"
)

// instance gives, for some links, only the domains and teams that they have.
func (d *dump) instance(ctx context.Context) (*archive.Instance, error) {
	in, err := d.readInstance(ctx, d.Filter == nil)
	if err != nil || d.Filter == nil {
		return in, err
	}
	joins, where := d.selection()
	domains, teams := link.Set{}, link.Set{}
	err = d.each(ctx, func(rows *sql.Rows) error {
		var domain string
		var team sql.NullString
		err := rows.Scan(&domain, &team)
		domains[domain], teams[team.String] = true, true
		return err
	}, "SELECT DISTINCT l.domain, l.team"+fromLinks+joins+where.sql(), where.args...)
	in.Domains = slices.DeleteFunc(in.Domains, func(d link.Domain) bool { return !domains[d.Name] })
	in.Teams = slices.DeleteFunc(in.Teams, func(name string) bool { return !teams[name] })
	return in, err
}

func (s session) readInstance(ctx context.Context, whole bool) (in *archive.Instance, err error) {
	in = &archive.Instance{Hosts: map[link.HostList][]string{}}
	people := accounts{s, func(err error) error { return err }}
	in.Domains, err = collect(ctx, s, func(rows *sql.Rows) (d link.Domain, err error) {
		err = rows.Scan(&d.Name, &d.RootURL, &d.NotFoundURL, &d.DefaultKeys)
		return d, err
	}, "SELECT "+domainsTable().columns+" FROM domains ORDER BY name")
	if err == nil {
		in.Teams, err = people.Teams(ctx)
	}
	if err != nil || !whole {
		return in, err
	}
	if in.Users, err = people.Users(ctx); err != nil {
		return nil, err
	}
	for _, kind := range []account.Kind{account.TokenKind, account.InvitationKind} {
		credentials, err := people.Credentials(ctx, kind, "")
		if in.Credentials = append(in.Credentials, credentials...); err != nil {
			return nil, err
		}
	}
	for _, list := range []link.HostList{link.BlockList, link.AllowList} {
		if in.Hosts[list], err = collect(ctx, s, scalar[string], "SELECT host FROM listed_hosts WHERE list = ? ORDER BY host", string(list)); err != nil {
			return nil, err
		}
	}
	if in.Webhooks, err = s.webhooks(ctx, ""); err != nil {
		return nil, err
	}
	shown, err := s.setting(ctx, account.FirstTokenOnce)
	if in.FirstToken = shown != ""; err == nil {
		in.Generator, err = s.readGenerator(ctx)
	}
	return in, err
}

func (s session) readGenerator(ctx context.Context) (g *archive.Generator, err error) {
	g = &archive.Generator{Counters: map[string]int64{}}
	if g.CounterSecret, err = s.setting(ctx, SecretSetting); err != nil {
		return nil, err
	}
	g.KeyCounts, err = collect(ctx, s, func(rows *sql.Rows) (c archive.KeyCount, err error) {
		err = rows.Scan(&c.Scheme, &c.Length, &c.Keys)
		return c, err
	}, "SELECT scheme, key_length, SUM(total) FROM key_counts GROUP BY scheme, key_length ORDER BY scheme, key_length")
	if err != nil {
		return nil, err
	}
	return g, s.each(ctx, func(rows *sql.Rows) error {
		var name string
		var high int64
		err := rows.Scan(&name, &high)
		switch name {
		case accountsCounter:
		case LinkIDCounter:
			g.LastLinkID = high
		case visitCounter:
			g.LastVisitID = high
		default:
			g.Counters[name] = high
		}
		return err
	}, "SELECT name, high FROM counters")
}

// addInstance passes over the teams, hosts and credentials that are here already.
func (tx *transaction) addInstance(ctx context.Context, in *archive.Instance, news *news) (err error) {
	add := func(t table, assignments string, row ...value) {
		ending := tx.ignoreConflicts(t)
		if assignments != "" {
			ending = tx.upsert(t, assignments)
		}
		if err == nil {
			_, err = tx.insert(ctx, t, ending, row)
		}
	}
	for _, d := range in.Domains {
		add(domainsTable(), "root_url = {new.root_url}, not_found_url = {new.not_found_url}, default_keys = {new.default_keys}",
			d.Name, d.RootURL, d.NotFoundURL, d.DefaultKeys)
	}
	for _, name := range in.Teams {
		add(table{"teams", "name", "name"}, "", name)
	}
	if g := in.Generator; g != nil {
		for _, name := range slices.Sorted(maps.Keys(g.Counters)) {
			add(table{"counters", "name", "name, high"}, "high = CASE WHEN {old.high} > {new.high} THEN {old.high} ELSE {new.high} END", name, g.Counters[name])
		}
		if g.CounterSecret != "" {
			add(settingsTable(), "value = {new.value}", SecretSetting, g.CounterSecret)
		}
		news.added = map[link.KeyCount]int64{}
		for _, c := range g.KeyCounts {
			news.added[link.KeyCount{Scheme: c.Scheme, Length: c.Length}] += c.Keys
		}
	}
	for _, e := range in.Webhooks {
		fresh := *e
		if err == nil { // the file's visits are old news
			fresh.LastVisit, err = first(ctx, tx.session, scalar[int64], "SELECT high FROM counters WHERE name = ?", visitCounter)
		}
		add(webhooksTable(), "", webhookRow(&fresh)...)
	}
	var hosts [][]value
	for list, names := range in.Hosts {
		for _, host := range names {
			hosts = append(hosts, []value{string(list), host})
		}
	}
	if t := (table{"listed_hosts", "list, host", "list, host"}); err == nil {
		_, err = tx.insert(ctx, t, tx.ignoreConflicts(t), hosts...)
	}
	if err != nil {
		return err
	}
	return tx.addAccounts(ctx, in)
}

func (tx *transaction) addAccounts(ctx context.Context, in *archive.Instance) (err error) {
	people := &accountsTx{accounts: accounts{tx.session, func(err error) error { return err }}}
	if in.FirstToken {
		_, err = people.Once(ctx, account.FirstTokenOnce)
	}
	for _, u := range in.Users {
		if err == nil {
			err = people.SaveUser(ctx, u)
		}
	}
	for _, c := range in.Credentials {
		if err != nil {
			break
		}
		var known *account.Credential
		if known, err = people.Credential(ctx, c.Hash); err == nil && known == nil {
			err = people.AddCredential(ctx, c)
		}
	}
	return err
}
