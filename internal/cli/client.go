package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	json "github.com/goccy/go-json"

	"pith/internal/base/fault"
	"pith/internal/server"
	"pith/internal/store/engine"
	"pith/internal/web/api"
)

// client calls the API.
type client struct {
	ctx       context.Context
	transport http.RoundTripper
	base      string
	token     string
	domains   []api.Domain // cached by allDomains
	// upgradeBackup is the file that a purge would delete. It is known only for a local database.
	upgradeBackup string
}

// access says whether a command may create the database.
type access bool

const (
	existing access = false
	creating access = true
)

// withClient runs work against the server, or else against the database.
func (in *invocation) withClient(mode access, work func(*client) error) error {
	setHeapGrowth(commandGrowth)
	if in.isRemote() {
		c, err := in.remote()
		if err != nil {
			return err
		}
		return work(c)
	}
	local, err := server.OpenLocal(in.ctx, &in.Options, bool(mode), in.keepChosen())
	if errors.Is(err, server.ErrNoDatabase) {
		return fmt.Errorf("%w; name one with --db, or a server with --server", err)
	} else if err != nil {
		return err
	}
	if local.Created() {
		fmt.Fprintf(in.stderr, "pith: made a new database at %s, which no server is using yet; if you meant a running one, name it with --db or --server\n",
			printable(engine.Locate(in.DB)))
	}
	ctx, cancel := context.WithCancel(in.ctx)
	transport := &inProcess{handler: local}
	err = work(&client{ctx: ctx, transport: transport, base: "http://local", upgradeBackup: local.UpgradeBackup()})
	cancel()
	transport.running.Wait()
	return errors.Join(err, local.Close())
}

// isRemote reports whether to use a server. --db on the command line overrides PITH_SERVER.
func (in *invocation) isRemote() bool {
	return in.Server != "" && (in.typed("server") || !in.typed("db"))
}

func (in *invocation) remote() (*client, error) {
	for _, flag := range in.parsed.Model.Flags {
		if in.typed(flag.Name) && (flag.Group != nil || flag.Name == "db" || flag.Name == "public-url" || flag.Name == "dashboard-url") {
			return nil, fmt.Errorf("--%s cannot go with --server, which has its own", flag.Name)
		}
	}
	if u, err := url.Parse(in.Server); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("--server must be a URL, such as https://sho.rt or http://127.0.0.1:8080")
	}
	if in.Token == "" {
		return nil, errors.New("--server needs --token, or PITH_TOKEN")
	}
	return &client{ctx: in.ctx, transport: http.DefaultTransport, base: strings.TrimRight(in.Server, "/"), token: in.Token}, nil
}

// isNotFound reports whether the API answered that something does not exist.
func isNotFound(err error) bool {
	problem, ok := errors.AsType[*api.Problem](err)
	return ok && problem.Code == fault.NotFound
}

// none is the type of an absent request or response body.
type none struct{}

// get calls a route that takes no body.
func get[Out any](c *client, route string) (Out, error) {
	return exchange[Out](c, http.MethodGet, route, nil)
}

// send calls a route with a JSON body.
func send[Out, In any](c *client, method, path string, in In) (out Out, err error) {
	body, err := json.Marshal(in)
	if err != nil {
		return out, err
	}
	return exchange[Out](c, method, path, bytes.NewReader(body))
}

func exchange[Out any](c *client, method, route string, body io.Reader) (out Out, err error) {
	answer, err := c.do(method, route, body)
	if err != nil {
		return out, err
	}
	defer answer.Body.Close()
	if _, empty := any(out).(none); empty && method == http.MethodDelete {
		if answer.StatusCode != http.StatusNoContent {
			err = c.notPith(strconv.Quote(answer.Status))
		}
		return out, err
	}
	text, err := io.ReadAll(answer.Body)
	if err != nil {
		return out, fmt.Errorf("the answer broke off (%w); the request may have been carried out, so check before you repeat it", err)
	}
	if json.Unmarshal(text, &out) != nil {
		return out, c.notPith("something that is not JSON")
	}
	return out, nil
}

// copy writes the body of a route's answer to w.
func (c *client) copy(w io.Writer, route string) error {
	_, err := c.copyWithHeader(w, route)
	return err
}

// copyWithHeader is copy for a caller that also needs the answer's headers.
func (c *client) copyWithHeader(w io.Writer, route string) (http.Header, error) {
	resp, err := c.do(http.MethodGet, route, nil)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	if _, err = io.Copy(w, resp.Body); err != nil {
		return nil, fmt.Errorf("the output is not complete: %w", err)
	}
	return resp.Header, nil
}

// open sends a request and returns the response body. An API error is returned as an *api.Problem.
func (c *client) open(method, route string, body io.Reader) (io.ReadCloser, error) {
	resp, err := c.do(method, route, body)
	if err != nil {
		return nil, err
	}
	return resp.Body, nil
}

func (c *client) do(method, route string, body io.Reader) (*http.Response, error) {
	return c.doAs(method, route, "application/json", body)
}

func (c *client) doAs(method, route, contentType string, body io.Reader) (*http.Response, error) {
	req, err := http.NewRequestWithContext(c.ctx, method, c.base+api.Prefix+route, body)
	if err != nil {
		return nil, err
	}
	req.Header.Set("Authorization", "Bearer "+c.token)
	req.Header.Set("Content-Type", contentType)
	// No redirect is followed: it could turn a DELETE into a GET that looks like success.
	resp, err := c.transport.RoundTrip(req)
	if err != nil {
		return nil, fmt.Errorf("no answer from %s: %w", req.URL.Host, err)
	}
	if resp.StatusCode < http.StatusMultipleChoices {
		return resp, nil
	}
	defer resp.Body.Close()
	if problem := (&api.Problem{}); json.NewDecoder(resp.Body).Decode(problem) == nil && problem.Detail != "" {
		return nil, problem
	}
	return nil, c.notPith(strconv.Quote(resp.Status))
}

func (c *client) notPith(answer string) error {
	return fmt.Errorf("the server answered %s, which is not from Pith's API; check --server, and its base path", answer)
}
