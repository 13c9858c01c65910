// This program uses Pith through a client that oapi-codegen has generated with its default settings.
// Its arguments are the server's address and a token.
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"time"
)

// expect ends the program unless the call succeeded.
func expect(r *http.Response, err error) {
	if err != nil {
		log.Fatal(err)
	}
	defer r.Body.Close()
	if body, _ := io.ReadAll(r.Body); r.StatusCode >= 300 {
		log.Fatalf("%s %s: %s", r.Request.Method, r.Request.URL.Path, body)
	}
}

func main() {
	ctx := context.Background()
	c, err := NewClientWithResponses(os.Args[1], WithRequestEditorFn(func(_ context.Context, r *http.Request) error {
		r.Header.Set("Authorization", "Bearer "+os.Args[2])
		return nil
	}))
	if err != nil {
		log.Fatal(err)
	}
	url := new("https://example.com/")
	expect(c.CreateLink(ctx, nil, NewLink{
		Key: new("menu"), Url: url, Password: new("open sesame"), MaxClicks: new(int64(7)), Tags: &[]string{"print"},
		ExpiresAt: new(time.Date(2099, 1, 1, 0, 0, 0, 0, time.UTC)),
	}))
	expect(c.CreateLinks(ctx, nil, Batch{Links: []NewLink{{Key: new("jobs"), Url: url, Variants: &[]Variant{{Url: *url}}}}}))
	expect(c.EditLink(ctx, "menu", nil, Changes{Title: new("Menu")}))
	expect(c.ChangeLinks(ctx, Bulk{Action: "edit", Filter: &Filter{Key: new("menu")}, Changes: &Changes{Notes: new("In print")}}))

	expect(c.AddUser(ctx, NewUser{Name: "ann", Email: new("ann@example.com"), Role: new("viewer")}))
	expect(c.EditUser(ctx, "ann", nil, UserChanges{Disabled: new(true)}))
	expect(c.EditDomain(ctx, "127.0.0.1", DomainChanges{RootUrl: url}))
	expect(c.EditDomain(ctx, "127.0.0.1", DomainChanges{NotFoundUrl: url}))

	page, err := c.ListLinksWithResponse(ctx, nil)
	if err != nil {
		log.Fatal(err)
	}
	for _, l := range page.JSON200.Links {
		fmt.Println(l.Key)
	}
}
