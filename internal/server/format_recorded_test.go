package server_test

import (
	"crypto/tls"
	"log/slog"
	"maps"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pith/internal/account"
	"pith/internal/server/certs"
	"pith/internal/store/spool"
	"pith/internal/store/sqlstore"
	"pith/internal/testkit/pithtest"
	"pith/internal/testkit/release"
	. "pith/internal/testkit/servertest"
	"pith/internal/web/api"
)

// From format 2 on, the fixtures come with recorded answers. TestWriteFixtures, in package transfer, made them.

func expectDatabase(t *testing.T, e release.Engine) {
	kept, db, spare := e.Recording(t), e.Database(t), e.Database(t)
	t.Run("schema", func(t *testing.T) { expectTheSchemaOfANewDatabase(t, e, spare) })
	t.Run("records", func(t *testing.T) {
		expectKeptRecords(t, release.Export(t, spare, kept.Clock()), string(release.Read(e.ExportFile())), false)
	})
	store := OpenStore(t, db, kept.Clock())
	later := kept.At.Add(time.Hour)
	Same(t, "the first title to fetch", Must(store.TakeTitleJobs(t.Context(), 1, later))[0].Link, Must(store.Target(t.Context(), "queued")).LinkID)

	hook := NewHook(t)
	in := kept.Serve(t, db)
	kept.Expect(t, in)
	expectKeptAccounts(t, in, kept.Secrets)

	seller := NewPerson(in.Client)
	seller.Cookies["pith_session"] = kept.Secrets.Session
	ExpectHTML(t, seller.Post(t, "/-/settings/tokens", kept.Secrets.Form...), http.StatusOK, kept.Secrets.FormToken)
	expectKeptBacklog(t, in, hook)
	expectKeptCertificate(t, store, kept)
	expectKeptSpool(t, in, store, e)
}

func expectExport(t *testing.T, db string, from release.Engine) {
	kept, file := from.Recording(t).Exported(), string(release.Read(from.ExportFile()))
	expectKeptRecords(t, Move(t, db, kept.Clock(), file), file, false)
	in := kept.Serve(t, db)
	kept.Expect(t, in)
	expectKeptAccounts(t, in, kept.Secrets)
}

func expectKeptAccounts(t *testing.T, in *Instance, kept release.Secrets) {
	expectKeptSecrets(t, in, kept)
	ExpectHTML(t, NewPerson(in.Client).Get(t, kept.Share), http.StatusOK, "For the board")
	for code, right := range map[string]bool{Phone{Secret: kept.AppKey, Clock: in.Clock}.Code(): true, kept.RecoveryCode: true, "aaaa-aaaa-aaaa-aaaa": false} {
		ann := NewPerson(in.Client)
		ann.Post(t, ann.SignIn(t, "ann", UserPassword).Location(), "code", code)
		Same(t, "signing in with the code "+code, ann.SignedIn(t), right)
	}
	accounts := account.NewService(account.Options{Store: OpenStore(t, in.DB, in.Clock), Now: in.Clock.Now})
	session, err := accounts.SignInAs(t.Context(), account.Identity{Issuer: "https://id.example", Subject: "42", Email: "changed@example.com"})
	Same(t, "signing in at the provider", err, nil)
	Same(t, "who that is", session.User, "boss")
}

// expectKeptBacklog has the first webhook that waits for conversions send its backlog to a new receiver.
func expectKeptBacklog(t *testing.T, in *Instance, hook *Hook) {
	all := in.Webhooks(t)
	path := "/webhooks/" + all[slices.IndexFunc(all, func(w api.Webhook) bool { return slices.Contains(w.Events, "conversion.created") })].ID
	Call[api.Webhook](t, in.Client, http.MethodPatch, path, Object{"url": hook.URL, "disabled": false})
	Call[struct{}](t, in.Client, http.MethodPost, path+"/retry", nil)
	pithtest.Eventually(t, "the backlog is sent", func() bool {
		in.RunJob(t, "sending webhooks")
		return len(Call[api.Deliveries](t, in.Client, http.MethodGet, path+"/deliveries?state=pending", nil).Deliveries) == 0
	})
	types := map[string]bool{}
	for _, r := range hook.Accepted() {
		types[r.Type] = true
	}
	delete(types, "webhook.test")
	Same(t, "the events", strings.Join(slices.Sorted(maps.Keys(types)), " "), "conversion.created link.broken link.clicked link.created link.deleted link.edited link.recovered")
}

// expectKeptCertificate only shakes hands, which asks no authority, and works after the certificate has expired.
func expectKeptCertificate(t *testing.T, store *sqlstore.Store, kept release.Recording) {
	hosts := func() []string { return []string{"short.test"} }
	m := certs.NewManager(certs.Options{
		Directory: kept.Secrets.Authority, Store: store, Hosts: hosts, Optional: hosts, TLSAddr: &net.TCPAddr{}, Now: kept.Clock().Now, Log: slog.New(slog.DiscardHandler),
	})
	defer m.Close()
	near, far := net.Pipe()
	defer near.Close()
	go func() {
		defer far.Close()
		_ = tls.Server(far, m.TLSConfig()).Handshake() // the client reports a failure
	}()
	client := tls.Client(near, &tls.Config{ServerName: hosts()[0], InsecureSkipVerify: true})
	Same(t, "the handshake", client.Handshake(), nil)
	Same(t, "the certificate's names", client.ConnectionState().PeerCertificates[0].DNSNames, hosts())
}

func expectKeptSpool(t *testing.T, in *Instance, store *sqlstore.Store, e release.Engine) {
	dir := t.TempDir()
	Same(t, "copying", os.CopyFS(filepath.Join(dir, "0"), os.DirFS(e.File(e.Name+"-spool"))), nil)
	left := Must(spool.Open(dir, 1<<20))
	defer left.Close()
	left.Attach(store)
	Same(t, "draining the spool", left.Drain(t.Context()), nil)
	in.AwaitClicks(t)
	Same(t, "the spooled clicks", in.Stats(t, "spooled", "city=Graz,%20AT&utm_source=outage").Clicks, 3)
}

// alwaysBlank names what a SQLite database of format 2 cannot use, and why.
var alwaysBlank = map[string]string{
	"schema_progress": "has a row only during an upgrade, which package schema interrupts at every step",
	"key_counts.lane": "is 0 where there is only one writer",
}

func TestTheFixtureOfFormat2UsesEveryColumn(t *testing.T) {
	t.Parallel()
	e := release.SQLite().InFormat(2)
	db := e.Open(t, e.Database(t))
	for _, table := range TablesOf(t, db) {
		for _, column := range ColumnsOf(t, db, table) {
			if alwaysBlank[table]+alwaysBlank[table+"."+column] == "" && !HasValue(t, db, " FROM "+table+" WHERE TRUE", column) {
				t.Errorf("%s.%s has a value in no row", table, column)
			}
		}
	}
	for column, values := range map[string]string{
		"kind FROM visit_rollups":                        "-2,-1,0,1,2,3",
		"state FROM visit_days":                          "0,1,2",
		"kind FROM search_queue":                         "0,1",
		"unfiltered = zeroblob(32) FROM search_segments": "0,1",
		"origin FROM links":                              "counter,custom,hash,random",
		"health FROM links WHERE health IS NOT NULL":     "broken,failing,ok,unknown",
		"action FROM link_history":                       "delete,edit,inherit,recycle,rename_owner,replace,restore,undo",
		"action FROM bulk_changes":                       "apply,delete,edit,import,replace,restore,undo",
		"kind FROM credentials":                          "confirmed,invitation,new app,new codes,session,share,sign-in,token",
		"state FROM webhook_deliveries":                  "delivered,failed,pending",
	} {
		if got := strings.Join(QueryTexts(t, db, "SELECT DISTINCT "+column+" ORDER BY 1"), ","); got != values {
			t.Errorf("%s has %s, want %s", column, got, values)
		}
	}
}
