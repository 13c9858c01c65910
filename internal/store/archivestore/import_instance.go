package archivestore

import (
	"context"

	"pith/internal/account"
	"pith/internal/analytics/conversion"
	"pith/internal/analytics/timezone"
	"pith/internal/link"
	"pith/internal/store/accountstore"
	"pith/internal/store/linkstore"
	"pith/internal/store/settingstore"
	"pith/internal/store/sqldb"
	"pith/internal/store/webhookstore"
	"pith/internal/transfer/archive"
)

// addInstance stores the part of an export that is not about links. It skips the teams, hosts and
// credentials that exist already.
func addInstance(ctx context.Context, tx *sqldb.Tx, in *archive.Instance, pending *linkstore.ChangeSet) error {
	for _, d := range in.Domains {
		if err := linkstore.SaveDomain(ctx, tx, d); err != nil {
			return err
		}
	}
	for name, style := range in.QRStyles {
		if err := linkstore.WriteQRStyle(ctx, tx, name, style); err != nil {
			return err
		}
	}
	for list, hosts := range in.Hosts {
		if err := linkstore.AddHosts(ctx, tx, list, hosts); err != nil {
			return err
		}
	}
	if err := setUnlessEmpty(ctx, tx, timezone.SettingName, in.TimeZone); err != nil {
		return err
	}
	if in.Generator != nil {
		if err := addGenerator(ctx, tx, in.Generator, pending); err != nil {
			return err
		}
	}
	if err := addWebhooks(ctx, tx, in); err != nil {
		return err
	}
	return addAccounts(ctx, tx, in)
}

func setUnlessEmpty(ctx context.Context, tx *sqldb.Tx, name, text string) error {
	if text == "" {
		return nil
	}
	return settingstore.Set(ctx, tx, name, text)
}

func addGenerator(ctx context.Context, tx *sqldb.Tx, g *archive.Generator, pending *linkstore.ChangeSet) error {
	pending.Counts = map[link.KeyCount]int64{}
	for _, c := range g.KeyCounts {
		pending.Counts[link.KeyCount{Scheme: c.Scheme, Length: c.Length}] += c.Keys
	}
	if err := settingstore.Raise(ctx, tx, g.Counters); err != nil {
		return err
	}
	if err := setUnlessEmpty(ctx, tx, settingstore.SecretSetting, g.CounterSecret); err != nil {
		return err
	}
	return setUnlessEmpty(ctx, tx, conversion.SecretSetting, g.ClickIDSecret)
}

// addWebhooks starts each endpoint after the file's visits, so that they are not sent to it.
func addWebhooks(ctx context.Context, tx *sqldb.Tx, in *archive.Instance) error {
	lastVisit, err := settingstore.High(ctx, tx.Session, settingstore.VisitCounter)
	if err != nil {
		return err
	}
	endpoints := tableRows{Table: webhookstore.EndpointsTable()}
	for _, e := range in.Webhooks {
		fresh := *e
		fresh.LastVisit = lastVisit
		endpoints.add(webhookstore.EndpointRow(&fresh)...)
	}
	return insertMissing(ctx, tx, endpoints)
}

func addAccounts(ctx context.Context, tx *sqldb.Tx, in *archive.Instance) (err error) {
	teams := tableRows{Table: accountstore.TeamsTable()}
	for _, name := range in.Teams {
		teams.add(name)
	}
	if err := insertMissing(ctx, tx, teams); err != nil {
		return err
	}
	accounts := accountstore.Within(tx.Session)
	if in.FirstToken {
		_, err = accounts.Once(ctx, account.FirstTokenOnce)
	}
	for _, u := range in.Users {
		if err == nil {
			err = accounts.SaveUser(ctx, u)
		}
	}
	for _, c := range in.Credentials {
		if err != nil {
			break
		}
		var known *account.Credential
		if known, err = accounts.Credential(ctx, c.Hash); err == nil && known == nil {
			err = accounts.AddCredential(ctx, c)
		}
	}
	return err
}
