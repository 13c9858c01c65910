package pithtest

import (
	"bufio"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/url"
	"time"
)

// User agents. A client visits as the first unless told otherwise.
const (
	WindowsChrome = "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36"
	IPhoneSafari  = "Mozilla/5.0 (iPhone; CPU iPhone OS 18_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/18.5 Mobile/15E148 Safari/604.1"
	AndroidChrome = "Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Mobile Safari/537.36"
	LinuxFirefox  = "Mozilla/5.0 (X11; Linux x86_64; rv:142.0) Gecko/20100101 Firefox/142.0"
	SlackPreview  = "Slackbot-LinkExpanding 1.0 (+https://api.slack.com/robots)"
)

// visitorConn carries requests that we write ourselves, since net/http would tidy their paths.
type visitorConn struct {
	net.Conn
	reader *bufio.Reader
	usedAt time.Time
}

// idleLimit is below the server's default --idle-timeout, since a visit that finds its connection closed is not repeated.
const idleLimit = time.Minute

func (c *Client) idleConn() *visitorConn {
	for {
		select {
		case conn := <-c.idle:
			if time.Since(conn.usedAt) < idleLimit {
				return conn
			}
			conn.Close()
		default:
			return nil
		}
	}
}

// TryVisitWith asks for Base + "/" + path, byte for byte and without a token. It follows no
// redirect and never repeats a request, so that clicks can be counted exactly.
func (c *Client) TryVisitWith(method, path string) (Response, error) {
	return c.visit(method, path, "")
}

// Submit posts a form to path, as a visitor. Fields are names and values in turn.
func (c *Client) Submit(t TB, path string, fields ...string) Response {
	t.Helper()
	form := url.Values{}
	for i := 0; i < len(fields); i += 2 {
		form.Set(fields[i], fields[i+1])
	}
	return c.PostTo(t, path, "application/x-www-form-urlencoded", form.Encode())
}

// PostTo is a visit with a body.
func (c *Client) PostTo(t TB, path, mediaType, body string) Response {
	t.Helper()
	r, err := c.As("Content-Type", mediaType).visit(http.MethodPost, path, body)
	check(t, err)
	return r
}

// As returns a client that shares c's connections, and whose visits have further headers: names
// and values in turn. An empty value leaves a header out.
func (c *Client) As(headers ...string) *Client {
	other := *c
	other.visitor = maps.Clone(c.visitor)
	for i := 0; i < len(headers); i += 2 {
		other.visitor[headers[i]] = headers[i+1]
	}
	return &other
}

func (c *Client) visit(method, path, body string) (Response, error) {
	conn := c.idleConn()
	if conn == nil {
		dialled, err := c.dialer.Dial("tcp", c.host)
		if err != nil {
			return Response{}, err
		}
		conn = &visitorConn{Conn: dialled, reader: bufio.NewReader(dialled)}
	}
	r, reusable, err := conn.exchange(method, c.basePath+"/"+path, c.visitor, body)
	if err != nil {
		conn.Close()
		return r, fmt.Errorf("%s /%.200s: %w", method, path, err)
	}
	if reusable {
		select {
		case c.idle <- conn:
			return r, nil
		default:
		}
	}
	return r, conn.Close()
}

func (c *visitorConn) exchange(method, target string, headers map[string]string, body string) (r Response, reusable bool, err error) {
	c.usedAt = time.Now()
	if err := c.SetDeadline(c.usedAt.Add(Patience)); err != nil {
		return r, false, err
	}
	request := fmt.Appendf(nil, "%s %s HTTP/1.1\r\n", method, target)
	for name, value := range headers {
		if value != "" && (body == "" || name != "Content-Length") {
			request = fmt.Appendf(request, "%s: %s\r\n", name, value)
		}
	}
	if body != "" {
		request = fmt.Appendf(request, "Content-Length: %d\r\n", len(body))
	}
	if _, err := c.Write(fmt.Append(request, "\r\n", body)); err != nil {
		return r, false, err
	}
	response, err := http.ReadResponse(c.reader, &http.Request{Method: method})
	if err != nil {
		return r, false, err
	}
	r, err = readResponse(response)
	return r, !response.Close, err
}

// TryVisit is TryVisitWith for GET.
func (c *Client) TryVisit(path string) (Response, error) { return c.TryVisitWith(http.MethodGet, path) }

// VisitWith is TryVisitWith for the test's goroutine.
func (c *Client) VisitWith(t TB, method, path string) Response {
	t.Helper()
	r, err := c.TryVisitWith(method, path)
	check(t, err)
	return r
}

// Visit is TryVisit for the test's goroutine.
func (c *Client) Visit(t TB, path string) Response {
	t.Helper()
	return c.VisitWith(t, http.MethodGet, path)
}

// TryExpect visits path, and returns an error unless it gets the status and the location.
func (c *Client) TryExpect(path string, status int, location string) error {
	r, err := c.TryVisit(path)
	if err == nil && (r.Status != status || r.Location() != location) {
		err = fmt.Errorf("GET /%.200s: got %v, want %d %.300s", path, r, status, location)
	}
	return err
}

// ExpectRedirect fails the test unless a visit to path gets a 302 to location.
func (c *Client) ExpectRedirect(t TB, path, location string) {
	t.Helper()
	check(t, c.TryExpect(path, http.StatusFound, location))
}

// ExpectStatus fails the test unless a visit to path gets the status and no location.
func (c *Client) ExpectStatus(t TB, path string, status int) {
	t.Helper()
	check(t, c.TryExpect(path, status, ""))
}
