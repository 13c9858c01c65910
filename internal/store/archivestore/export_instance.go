package archivestore

import (
	"context"
	"maps"
	"slices"

	"pith/internal/account"
	"pith/internal/analytics/conversion"
	"pith/internal/analytics/timezone"
	"pith/internal/base/fault"
	"pith/internal/link"
	"pith/internal/link/qrstyle"
	"pith/internal/store/accountstore"
	"pith/internal/store/linkstore"
	"pith/internal/store/settingstore"
	"pith/internal/store/sqldb"
	"pith/internal/store/webhookstore"
	"pith/internal/transfer/archive"
)

// instance returns the part of an export that is not about links. A filtered export gets only the domains
// and teams of its links.
func (d *dump) instance(ctx context.Context) (*archive.Instance, error) {
	// A whole export is imported with its owners as they are, and the links of an owner who is no user would be nobody's.
	if d.Filter == nil {
		if err := refuseDuringHandOver(ctx, d.Session); err != nil {
			return nil, err
		}
	}
	in, err := readInstance(ctx, d.Session, d.Filter == nil)
	if err != nil || d.Filter == nil {
		return in, err
	}
	domains, teams, err := d.applyFilter(ctx)
	maps.DeleteFunc(in.QRStyles, func(name string, _ qrstyle.Style) bool { return !domains[name] })
	in.Domains = slices.DeleteFunc(in.Domains, func(d link.Domain) bool { return !domains[d.Name] })
	in.Teams = slices.DeleteFunc(in.Teams, func(name string) bool {
		return !teams[name] && !slices.ContainsFunc(in.Domains, func(d link.Domain) bool { return d.DirectoryTeam == name })
	})
	return in, err
}

func refuseDuringHandOver(ctx context.Context, s sqldb.Session) error {
	open, err := accountstore.Within(s).HandOvers(ctx)
	if len(open) > 0 {
		return fault.New(fault.Conflict, "", "the links of %q are still being handed to %q; try again once a server has finished that, or repeat the command that began it", open[0].Name, open[0].Heir)
	}
	return err
}

func readInstance(ctx context.Context, s sqldb.Session, whole bool) (in *archive.Instance, err error) {
	in = &archive.Instance{Hosts: map[link.HostList][]string{}}
	accounts := accountstore.Within(s)
	in.Domains, err = sqldb.Collect(ctx, s, linkstore.ScanDomain, "SELECT "+linkstore.DomainsTable().Columns+" FROM domains ORDER BY name")
	if err == nil {
		in.Teams, err = accounts.Teams(ctx)
	}
	if err == nil {
		in.QRStyles, err = linkstore.ReadQRStyles(ctx, s)
	}
	if err != nil || !whole {
		return in, err
	}
	if in.Users, err = accounts.Users(ctx); err != nil {
		return nil, err
	}
	for _, kind := range []account.Kind{account.TokenKind, account.InvitationKind, account.ShareKind} {
		credentials, err := accounts.Credentials(ctx, kind, "")
		if in.Credentials = append(in.Credentials, credentials...); err != nil {
			return nil, err
		}
	}
	for _, list := range []link.HostList{link.BlockList, link.AllowList} {
		if in.Hosts[list], err = sqldb.Collect(ctx, s, sqldb.Scalar[string], "SELECT host FROM listed_hosts WHERE list = ? ORDER BY host", string(list)); err != nil {
			return nil, err
		}
	}
	if in.Webhooks, err = webhookstore.List(ctx, s, ""); err != nil {
		return nil, err
	}
	if in.TimeZone, err = settingstore.Get(ctx, s, timezone.SettingName); err != nil {
		return nil, err
	}
	shown, err := settingstore.Get(ctx, s, account.FirstTokenOnce)
	if in.FirstToken = shown != ""; err == nil {
		in.Generator, err = readGenerator(ctx, s)
	}
	return in, err
}

func readGenerator(ctx context.Context, s sqldb.Session) (g *archive.Generator, err error) {
	g = &archive.Generator{}
	if g.CounterSecret, err = settingstore.Get(ctx, s, settingstore.SecretSetting); err != nil {
		return nil, err
	}
	if g.ClickIDSecret, err = settingstore.Get(ctx, s, conversion.SecretSetting); err != nil {
		return nil, err
	}
	counts, err := linkstore.ReadKeyCounts(ctx, s)
	if err != nil {
		return nil, err
	}
	for _, c := range counts {
		g.KeyCounts = append(g.KeyCounts, archive.KeyCount{Scheme: c.Scheme, Length: c.Length, Keys: c.Keys})
	}
	if g.Counters, err = settingstore.Highs(ctx, s); err != nil {
		return nil, err
	}
	g.LastLinkID, g.LastVisitID = g.Counters[settingstore.LinkIDCounter], g.Counters[settingstore.VisitCounter]
	for _, notForKeys := range []string{settingstore.LinkIDCounter, settingstore.VisitCounter, settingstore.AccountsCounter} {
		delete(g.Counters, notForKeys)
	}
	return g, nil
}
