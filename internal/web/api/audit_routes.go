package api

import (
	"context"
	"net/http"
	"reflect"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"pith/internal/account/audit"
	"pith/internal/account/auditlog"
	"pith/internal/analytics/reports"
	"pith/internal/transfer/export"
	"pith/internal/web/wire"
)

// AuditEntry says who did what. Its names are today's: one is null, beside its ID, if its bearer is gone.
type AuditEntry struct {
	ID          string        `json:"id"`
	At          time.Time     `json:"at"`
	Action      string        `json:"action" doc:"GROUP.VERB, such as user.add. Later versions add more."`
	Actor       *string       `json:"actor" doc:"Who did it. Null for a failed sign-in, for Pith itself, and for a deleted user."`
	ActorID     *string       `json:"actor_id" doc:"Stays the same after a rename or a deletion."`
	Via         string        `json:"via" doc:"session, token, admin_token, database, password, openid, invitation or system."`
	Token       *string       `json:"token" doc:"The name of the stored token that the actor used."`
	TokenID     *string       `json:"token_id"`
	User        *string       `json:"user" doc:"The user whom the action concerns."`
	UserID      *string       `json:"user_id"`
	SubjectType *string       `json:"subject_type" doc:"team, domain, host, token, share, webhook, link or change."`
	Subject     *string       `json:"subject" doc:"The name of a team, domain or host, and otherwise an ID."`
	SubjectName *string       `json:"subject_name" doc:"A token's name, or a link's short URL."`
	Count       int64         `json:"count" doc:"How many links, visits, hosts or failures the entry stands for, or 0. It rises while a job runs."`
	Details     []AuditDetail `json:"details" nullable:"false"`
}

// AuditDetail is a further fact of an entry, such as a new role.
type AuditDetail struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// AuditPage is a page of the audit log, newest first.
type AuditPage struct {
	Entries    []AuditEntry `json:"entries" nullable:"false"`
	NextCursor *string      `json:"next_cursor" doc:"Null on the last page."`
}

type auditInput struct {
	Actor   string   `query:"actor" doc:"Only what this user did: a name, or id: and an actor_id."`
	Token   string   `query:"token" doc:"Only what was done with the token that has this ID."`
	Actions []string `query:"action,explode" doc:"Only these actions, or groups of them, such as user.add or user."`
	User    string   `query:"user" doc:"Only what concerns this user: a name, or id: and a user_id."`
	Subject string   `query:"subject" doc:"Only what was done to this team, domain or host, or to what has this ID."`
	Span
	Paging
	Format
}

func (h *handler) auditRoutes() {
	register(h, route{
		method: http.MethodGet, path: "/audit", id: "list-audit", summary: "See who did what",
		description: "For admins. CSV has every entry that matches, whatever the limit.", json: reflect.TypeFor[AuditPage](), media: []string{export.CSV},
	}, func(ctx context.Context, in *auditInput) (*huma.StreamResponse, error) {
		zone, err := reports.Zone(in.Zone)
		if err != nil {
			return nil, err
		}
		f := auditlog.Filter{Actor: in.Actor, Token: in.Token, Actions: in.Actions, User: in.User, Subject: in.Subject, From: in.From, To: in.To, Zone: zone}
		if in.csv() {
			file, err := h.Exports.AuditCSV(ctx, identifyOf(ctx), f)
			return h.download(file), err
		}
		entries, next, err := h.Audit.Entries(ctx, actorOf(ctx), f, in.Cursor, in.Limit)
		show := func(e auditlog.Entry) AuditEntry { return showAuditEntry(e, zone) }
		return jsonReply(AuditPage{wire.List(entries, show), wire.OrNull(next)}), err
	})
}

func showAuditEntry(e auditlog.Entry, zone *time.Location) AuditEntry {
	shown := AuditEntry{
		ID: e.ID.String(), At: e.At.In(zone), Action: string(e.Action), Actor: wire.OrNull(e.ActorName), ActorID: wire.OrNull(string(e.By.User)),
		Via: string(e.By.Via), Token: wire.OrNull(e.TokenName), TokenID: wire.OrNull(e.By.Token), User: wire.OrNull(e.UserName), UserID: wire.OrNull(string(e.User)),
		Subject: wire.OrNull(e.Subject), SubjectName: wire.OrNull(e.SubjectName), Count: e.Count,
		Details: wire.List(e.Details, func(d audit.Detail) AuditDetail { return AuditDetail{d.Name, d.Value} }),
	}
	if e.Subject != "" {
		shown.SubjectType = wire.OrNull(string(e.Action.Subject()))
	}
	return shown
}
