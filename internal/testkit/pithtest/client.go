package pithtest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"

	"pith/internal/web/api"
)

// Client calls one server. The methods that take a TB fail the test, and so belong to its own
// goroutine; those named Try return an error instead, and are safe in any.
type Client struct {
	// Base is where the server listens, with its base path and without a slash at the end.
	Base  string
	Token string

	host, basePath string
	visitor        map[string]string
	dialer         *net.Dialer
	transport      *http.Transport
	idle           chan *visitorConn
}

// NewClient returns a client that keeps up to Clients connections open, until Close.
func NewClient(base, token string) *Client { return newClient(base, token, &net.Dialer{}) }

func newClient(base, token string, dialer *net.Dialer) *Client {
	address := strings.TrimPrefix(base, "http://")
	host, _, _ := strings.Cut(address, "/")
	return &Client{
		Base: base, Token: token, host: host, basePath: address[len(host):], dialer: dialer,
		transport: &http.Transport{DialContext: dialer.DialContext, MaxIdleConnsPerHost: Clients, ResponseHeaderTimeout: Patience},
		visitor:   map[string]string{"Host": host, "User-Agent": WindowsChrome},
		idle:      make(chan *visitorConn, Clients),
	}
}

// From returns a new client whose connections come from the given loopback address.
func (c *Client) From(ip string) *Client {
	return newClient(c.Base, c.Token, &net.Dialer{LocalAddr: &net.TCPAddr{IP: net.ParseIP(ip)}}).VisitingAt(c.host)
}

// VisitingAt returns a client that shares c's connections, and sends its visits to another address.
func (c *Client) VisitingAt(address string) *Client {
	other := *c
	other.host = address
	return &other
}

// WithToken returns a client that shares c's connections and sends another token, or none.
func (c *Client) WithToken(token string) *Client {
	other := *c
	other.Token = token
	return &other
}

// Close closes the idle connections. The client can still be used.
func (c *Client) Close() {
	c.transport.CloseIdleConnections()
	for conn := c.idleConn(); conn != nil; conn = c.idleConn() {
		conn.Close()
	}
}

// Response is a whole answer.
type Response struct {
	Status int
	Header http.Header
	Body   []byte
}

// Location is the header as it was sent.
func (r Response) Location() string { return r.Header.Get("Location") }

// Problem is the body as an API error, or the zero Problem.
func (r Response) Problem() (p api.Problem) {
	_ = json.Unmarshal(r.Body, &p) // the zero Problem fails any comparison
	return p
}

func (r Response) String() string {
	if location := r.Location(); location != "" {
		return fmt.Sprintf("%d to %.300s %.300s", r.Status, location, r.Body)
	}
	if strings.HasPrefix(r.Header.Get("Content-Type"), "text/html") {
		return fmt.Sprintf("%d with a page", r.Status)
	}
	return fmt.Sprintf("%d %.300s", r.Status, bytes.TrimSpace(r.Body))
}

func readResponse(r *http.Response) (Response, error) {
	defer r.Body.Close()
	body, err := io.ReadAll(r.Body)
	return Response{Status: r.StatusCode, Header: r.Header, Body: body}, err
}

// TryDo sends a request with the token to a path under Base, and follows no redirect. A string is
// sent as it is, and any other body but nil as JSON. Headers are names and values in turn.
func (c *Client) TryDo(method, path string, body any, headers ...string) (Response, error) {
	text, isText := body.(string)
	if body != nil && !isText {
		encoded, err := json.Marshal(body)
		if err != nil {
			return Response{}, err
		}
		text = string(encoded)
	}
	request, err := http.NewRequest(method, c.Base+path, strings.NewReader(text))
	if err != nil {
		return Response{}, err
	}
	if c.Token != "" {
		request.Header.Set("Authorization", "Bearer "+c.Token)
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := c.transport.RoundTrip(request)
	if err != nil {
		return Response{}, fmt.Errorf("%s %.200s: %w", method, path, err)
	}
	return readResponse(response)
}

// Do is TryDo for the test's goroutine.
func (c *Client) Do(t TB, method, path string, body any, headers ...string) Response {
	t.Helper()
	r, err := c.TryDo(method, path, body, headers...)
	check(t, err)
	return r
}

// LinkPath is the API's path for a key, or for id: and an ID.
func LinkPath(key string) string { return api.Prefix + "/links/" + url.PathEscape(key) }

func check(t TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}
