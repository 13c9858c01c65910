package transfer_test

import (
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"pith/internal/account"
	"pith/internal/testkit/pithtest"
	. "pith/internal/testkit/servertest"
	"pith/internal/web/api"
)

// usePeople does everything to accounts and settings that the audit log has an action for.
func (k *keeper) usePeople(t *testing.T, in *Instance) (boss *pithtest.Client) {
	request(t, in.Client, "POST /users", Object{"name": "boss", "role": "admin", "email": "boss@example.com"})
	boss = in.AddToken(t, Object{"user": "boss", "name": "Deploy", "scopes": []string{"admin"}})
	k.boss, k.shop = boss.Token, in.AddToken(t, Object{"user": "seller", "name": "Shop", "scopes": []string{"create"}}).Token
	k.secrets.SigningKey = in.AddToken(t, Object{"user": "seller", "name": "Blog", "signing": true, "scopes": []string{"read"}}).Token
	accounts := account.NewService(account.Options{Store: OpenStore(t, k.db, k.clock), Now: k.clock.Now})
	Must(accounts.SignInAs(t.Context(), account.Identity{Issuer: "https://id.example", Subject: "42", Email: "boss@example.com"}))

	for path, fields := range map[string]Object{
		"/tokens": {"name": "Lost", "scopes": []string{"read"}}, "/shares": {"all": true}, "/webhooks": {"url": "nowhere.test"},
	} {
		request(t, boss, "DELETE "+path+"/"+request(t, boss, "POST "+path, fields), nil)
	}
	for _, path := range []string{"/teams", "/domains"} {
		request(t, boss, "POST "+path, Object{"name": "brief.example"})
		request(t, boss, "DELETE "+path+"/brief.example", nil)
	}
	request(t, boss, "PATCH /hosts/block", Object{"add": []string{"mistake.example"}})
	request(t, boss, "PATCH /hosts/block", Object{"remove": []string{"mistake.example"}})
	in.AddUser(t, "reader", "viewer", "Sales")
	request(t, boss, "POST /users/reader/invitation", nil)
	k.secrets.Invitation = in.AddUser(t, "awaited", "member")

	for _, name := range []string{"leaver", "misspelt"} {
		own := in.Member(t, name)
		own.Create(t, Object{"url": SomeURL + "inherited", "key": name[:3], "aliases": []string{name[:3] + "-dropped"}})
		own.Patch(t, name[:3], Object{"aliases": []string{}})
	}
	request(t, boss, "DELETE /users/leaver?heir=seller", nil)
	request(t, boss, "PATCH /users/misspelt", Object{"name": "spelt"})

	k.useSecondFactor(t, in)
	NewPerson(in.Client).SignIn(t, "former", UserPassword)
	for range 11 {
		NewPerson(in.Client).SignIn(t, "spelt", "guess")
	}
	return boss
}

func (k *keeper) useSecondFactor(t *testing.T, in *Instance) {
	ann := in.Person(t, "ann", "member")
	NewPerson(in.Client).SignIn(t, "ann", UserPassword)
	ann.Post(t, "/-/settings/sign-out-elsewhere")
	ann.AddSecondFactor(t, k.clock)
	ann.Post(t, FactorPage+"/close")
	request(t, in.Client, "DELETE /users/ann/second-factor", nil)
	ann.SignIn(t, "ann", UserPassword)
	phone := ann.AddSecondFactor(t, k.clock)
	ann.Post(t, FactorPage+"/close")
	ann.Post(t, FactorPage, "do", "codes", "current", UserPassword, "code", phone.Next())
	renewed := ann.Scan(t, k.clock).Recovery
	ann.Post(t, FactorPage+"/confirm", "shown", renewed[0])
	ann.Post(t, "/-/sign-out")
	k.secrets.AppKey, k.secrets.RecoveryCode = phone.Secret, renewed[1]
}

// leaveBrowsersOpen leaves a session, a repeated form, and people at each step of a second factor.
func (k *keeper) leaveBrowsersOpen(t *testing.T, in *Instance) {
	in.Person(t, "scanning", "member").Post(t, FactorPage, "current", UserPassword)
	renewing := in.Person(t, "renewing", "member")
	phone := renewing.AddSecondFactor(t, k.clock)
	renewing.Post(t, FactorPage+"/close")
	renewing.Post(t, FactorPage, "do", "codes", "current", UserPassword, "code", phone.Next())
	in.Person(t, "guessed", "member").AddSecondFactor(t, k.clock)
	thief := NewPerson(in.Client)
	for range 5 {
		thief.Post(t, thief.SignIn(t, "guessed", UserPassword).Location(), "code", "000000")
	}

	seller := NewPerson(in.Client)
	seller.Do(t, http.MethodPost, "/-/sign-in", "name=seller&password="+strings.ReplaceAll(UserPassword, " ", "+"), "User-Agent", pithtest.LinuxFirefox, "X-Country", "NZ")
	k.secrets.Session, k.secrets.Form = seller.Cookies["pith_session"], []string{"name", "Twice", "scopes", "read", "nonce", keptNonce}
	// A repeat is noted only while the first request is under way, so several are sent at once.
	form := "name=Twice&scopes=read&nonce=" + keptNonce
	pithtest.Parallel(t, 8, func(int) error {
		_, err := seller.Client.TryDo(http.MethodPost, "/-/settings/tokens", form, "Cookie", seller.Cookie(), "Content-Type", "application/x-www-form-urlencoded")
		return err
	})
	k.secrets.FormToken = regexp.MustCompile(`pith_[a-z2-7]{26}`).FindString(string(seller.Post(t, "/-/settings/tokens", k.secrets.Form...).Body))
	Same(t, "that the form has made a token", k.secrets.FormToken != "", true)
}

func (k *keeper) share(t *testing.T, in *Instance, boss *pithtest.Client) {
	board := Call[api.SharedReport](t, boss, http.MethodPost, "/shares", Object{"name": "For the board", "link_id": in.Get(t, "spring").ID, "expires_at": k.clock.In(90 * Day)})
	k.secrets.Share = strings.TrimPrefix(board.URL, "http://sho.rt")
	request(t, boss, "POST /shares", Object{"filter": Object{
		"q": "menu", "key": "menu", "url": SomeURL + "menu", "domain": SecondDomain, "tag": []string{"a", "b"}, "external_id": "x-1", "owner": "seller", "team": "Sales",
		"state": "active", "health": "ok", "clicked": true, "blocked": false, "created_after": k.clock.In(-9 * Day), "created_before": k.clock.In(time.Hour),
	}})
	request(t, in.AddToken(t, Object{"user": "seller", "domain": SecondDomain}), "POST /shares", Object{"all": true})
}
