package archive

import (
	"bufio"
	"context"
	"errors"
	"io"
	"strconv"
	"strings"

	"pith/internal/key/keytext"
	"pith/internal/link"
	"pith/internal/link/services"
	"pith/internal/transfer/scratch"
)

// nginxMap gathers entries on disk. nginx's hash ignores the case of ASCII letters, so keys that
// differ only in that must share an entry, from which a pattern then picks.
type nginxMap struct {
	out      *bufio.Writer
	basePath string
	// entries has a line for each key: the path with its domain, and what it adds to that path's entry.
	entries       *scratch.File
	buffer        *bufio.Writer
	keys, leftOut int
}

// Nginx writes a file for nginx's http block, which answers for those of the links that match f that
// it can answer for as Pith would. It names the others in comments.
func (s *Service) Nginx(ctx context.Context, who Who, f link.Filter, w io.Writer) error {
	actor, err := who(ctx)
	if err == nil {
		_, err = s.Links.FilterFor(ctx, actor, f)
	}
	if err != nil {
		return err
	}
	end, err := s.takeTurn(ctx, actor)
	if err != nil {
		return err
	}
	defer end()
	domains, err := s.Links.Domains(ctx)
	if err != nil {
		return err
	}
	m := &nginxMap{out: bufio.NewWriterSize(w, bufferBytes), basePath: keytext.Decode(s.Base.Path())}
	if m.entries, err = scratch.NewFile(); err != nil {
		return err
	}
	defer m.entries.Close()
	m.buffer = bufio.NewWriter(m.entries)
	m.start(s.Base, domains)
	err = EachLink(ctx, s.Links, who, f, string(link.ByCreation), func(l *link.Link) error {
		if why := s.beyondNginx(l); why != "" {
			m.leaveOut(s.Base.On(l.Domain).ShortURL(l.Key), why)
			return nil
		}
		for _, key := range l.Keys() {
			m.add(l.Domain, key, l.RedirectStatus, nginxTarget(l))
		}
		return nil
	})
	if err == nil {
		err = m.finish()
	}
	if err != nil {
		return err
	}
	return m.out.Flush()
}

// EachLink goes through the links that match f, a page at a time, with the actor's rights as they then are.
func EachLink(ctx context.Context, links *services.Links, who Who, f link.Filter, sort string, visit func(*link.Link) error) error {
	for cursor := ""; ; {
		actor, err := who(ctx)
		if err != nil {
			return err
		}
		var page []*link.Link
		page, cursor, err = links.List(ctx, actor, f, sort, cursor, link.MaxPage)
		for _, l := range page {
			if err == nil {
				err = visit(l)
			}
		}
		if err != nil || cursor == "" {
			return err
		}
	}
}

// beyondNginx says why a link cannot be in the map, if it cannot. A fallback, or a start that is
// past, makes no difference to a link that never ends.
func (s *Service) beyondNginx(l *link.Link) string {
	switch state := l.State(s.Now()); {
	case state != link.Active:
		return "is " + strings.ReplaceAll(string(state), "_", " ")
	case l.Blocked != "":
		return "is blocked"
	case l.Guarded():
		return "has a password or a click limit"
	case l.Varies():
		return "has rules or variants"
	case l.ForwardPath:
		return "forwards paths"
	case !l.ExpiresAt.IsZero():
		return "will expire"
	}
	return ""
}

// These stand in an entry for the visitor's query after a ? and after an &. No key or URL has them.
const (
	queryMark     = "\x01"
	moreQueryMark = "\x02"
)

func nginxTarget(l *link.Link) string {
	if !l.ForwardQuery {
		return l.URL
	}
	end := strings.IndexByte(l.URL+"#", '#')
	if strings.Contains(l.URL[:end], "?") {
		return l.URL[:end] + moreQueryMark + l.URL[end:]
	}
	return l.URL[:end] + queryMark + l.URL[end:]
}

func (m *nginxMap) add(domain, key string, status int, target string) {
	path := m.basePath + "/" + key
	m.keys++
	// An error stays in the buffer, for finish.
	_, _ = m.buffer.WriteString(lowerASCII(domain+path) + "\t" + path + "\t" + strconv.Itoa(status) + target + "\n")
}

func lowerASCII(text string) string {
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r + 'a' - 'A'
		}
		return r
	}, text)
}

func (m *nginxMap) eachEntry(visit func(name, entry string)) error {
	for lines := bufio.NewReader(m.entries.Reader()); ; {
		text, err := lines.ReadString('\n')
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return scratch.Failure(err)
		}
		name, entry, _ := strings.Cut(text[:len(text)-1], "\t")
		visit(name, entry)
	}
}
