package openid

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"

	"pith/internal/account"
	"pith/internal/store/sqlstore"
)

// standIn answers for any issuer within the process, with the claims that it is given.
type standIn struct {
	*oidctest.Server
	issuer, idToken, userInfo string
}

func (s standIn) RoundTrip(r *http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	w.Header().Set("Content-Type", "application/json")
	switch {
	case strings.HasSuffix(r.URL.Path, "/openid-configuration"):
		fmt.Fprintf(w, `{"issuer":"%[1]s","token_endpoint":"%[1]s/token","userinfo_endpoint":"%[1]s/userinfo","jwks_uri":"%[1]s/keys",
			"id_token_signing_alg_values_supported":["ES256"]}`, s.issuer)
	case r.URL.Path == "/token":
		fmt.Fprintf(w, `{"access_token":"access","token_type":"Bearer","id_token":%q}`, s.idToken)
	case r.URL.Path == "/userinfo" && s.userInfo != "":
		fmt.Fprintf(w, "{%s}", s.userInfo)
	default:
		s.ServeHTTP(w, r)
	}
	return w.Result(), nil
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestWhoGetsInByEachProvidersClaims(t *testing.T) {
	t.Parallel()
	const (
		other    = "https://id.example"
		address  = `"email":"new@corp.example"`
		verified = address + `,"email_verified":true`
	)
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	store := must(sqlstore.Open(t.Context(), sqlstore.Options{Address: filepath.Join(t.TempDir(), "pith.db"), Now: time.Now}))
	defer store.Close()
	accounts := account.NewService(account.Options{
		Store: store, Now: time.Now, Newcomers: account.Newcomers{Role: account.MemberRole, Domains: []string{"corp.example"}},
	})
	for name, email := range map[string]string{"boss": "boss@corp.example", "guest": "guest@elsewhere.example", "gmail": "someone@gmail.com", "named@corp.example": ""} {
		if _, _, err := accounts.AddUser(t.Context(), account.Admin(), name, account.UserFields{Email: &email}); err != nil {
			t.Fatal(err)
		}
	}

	// The cases run in order, and "sub" is the same person in all that have one name.
	for _, c := range []struct {
		sub, issuer, token, userInfo string
		trust                        bool
		refusal                      string
	}{
		{sub: "personal", issuer: googleIssuer, token: verified, refusal: "personal Google account"},
		{sub: "personal", issuer: googleIssuer, token: verified, trust: true, refusal: "personal Google account"},
		{sub: "personal", issuer: googleIssuer, token: `"email":"boss@corp.example","email_verified":true`, refusal: "personal Google account"},
		{sub: "other-company", issuer: googleIssuer, token: verified + `,"hd":"other.example"`, refusal: "--oidc-domain"},
		{sub: "guest", issuer: googleIssuer, token: `"email":"guest@elsewhere.example","email_verified":true`, refusal: "--oidc-trust-email"},
		{sub: "guest", issuer: googleIssuer, token: `"email":"guest@elsewhere.example","email_verified":true`, trust: true},
		{sub: "gmail", issuer: googleIssuer, token: `"email":"someone@gmail.com","email_verified":true`},
		{sub: "workspace", issuer: googleIssuer, token: `"email":"workspace@corp.example","email_verified":true,"hd":"corp.example"`},

		{sub: "okta", issuer: other, token: address, userInfo: `"sub":"okta",` + address + `,"email_verified":false`, refusal: "email_verified as false"},
		{sub: "okta", issuer: other, token: address, userInfo: `"sub":"another",` + verified, refusal: "read Pith's log"},
		{sub: "okta", issuer: other, token: `"email":"boss@corp.example"`, userInfo: `"sub":"okta","email":"me@other.example","email_verified":true`, refusal: "no account for me@"},
		{sub: "okta", issuer: other, token: `"email_verified":true`, userInfo: `"sub":"okta",` + address, refusal: "no email_verified"},
		{sub: "okta-verified", issuer: other, token: `"email":"okta@corp.example"`, userInfo: `"sub":"okta-verified","email":"okta@corp.example","email_verified":true`},
		{sub: "okta-verified", issuer: other, token: address}, // known by now, so UserInfo may be down

		{sub: "entra", issuer: other, token: `"email":"entra@corp.example"`, userInfo: `"sub":"entra"`, refusal: "optional claims email and xms_edov"},
		{sub: "entra", issuer: other, token: `"email":"entra@corp.example","xms_edov":false`, refusal: "xms_edov as false"},
		{sub: "entra", issuer: other, token: `"email":"entra@corp.example","xms_edov":true`},
		{sub: "entra-text", issuer: other, token: `"email":"text@corp.example","xms_edov":"1"`},

		{sub: "authentik", issuer: other, token: `"email":"authentik@corp.example","email_verified":false`, refusal: "scope mapping"},
		{sub: "authentik", issuer: other, token: `"email":"authentik@corp.example","email_verified":false`, trust: true},
		{sub: "nameless", issuer: other, token: `"name":"N"`, userInfo: `"sub":"nameless"`, refusal: "no address at all"},
		{sub: "named", issuer: other, token: `"email":"named@corp.example","email_verified":true`, refusal: "a user here is named"},
	} {
		const secret = "the browser's"
		claims := fmt.Sprintf(`{"iss":%q,"sub":%q,"aud":"pith","exp":%d,"nonce":%q,%s}`, c.issuer, c.sub, time.Now().Add(time.Hour).Unix(), derive(secret, "nonce"), c.token)
		if !json.Valid([]byte(claims)) {
			t.Fatalf("not JSON: %s", claims)
		}
		p := New(Options{Issuer: c.issuer, ClientID: "pith", TrustEmail: c.trust})
		p.client.Transport = standIn{
			Server: &oidctest.Server{PublicKeys: []oidctest.PublicKey{{PublicKey: key.Public(), KeyID: "key", Algorithm: oidc.ES256}}},
			issuer: c.issuer, idToken: oidctest.SignIDToken(key, "key", oidc.ES256, claims), userInfo: c.userInfo,
		}
		id, err := p.Finish(t.Context(), secret, url.Values{"state": {derive(secret, "state")}, "code": {"code"}})
		if err == nil {
			_, err = accounts.SignInAs(t.Context(), id)
		}
		if (err == nil) != (c.refusal == "") || err != nil && !strings.Contains(err.Error(), c.refusal) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}
