package server

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
	"time"

	"pith/internal/store/engine"
	"pith/internal/store/redis"
)

// contestedFor is how long a signpost stays contested after another database's node last wrote it.
const contestedFor = time.Minute

var errContested = errors.New("the nodes of two databases use this Redis with the same --db and --public-url, so neither can start without its database; " +
	"give each its own --public-url")

// signpostName leaves out the database's user and password, which may differ between nodes.
func signpostName(o Options) string {
	sum := sha256.Sum256([]byte(engine.Locate(o.DB) + "\n" + o.PublicURL))
	return hex.EncodeToString(sum[:16])
}

func (s *Server) writeSignpost(ctx context.Context) (err error) {
	rs := &s.replica
	defer func() { rs.signposted.Store(err == nil) }()
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	old, err := s.redis.Signpost(ctx, rs.name)
	if err != nil {
		return err
	}
	if rs.written && old.Instance != "" && old.Instance != s.instance {
		rs.contestedAt = time.Now()
	}
	post := redis.Signpost{Instance: s.instance, ClickIDSecret: s.clickIDs.Secret(), Contested: time.Since(rs.contestedAt) < contestedFor}
	if s.publicDomain != "" {
		post.FirstHost = s.base.Host()
	}
	if err := s.redis.SetSignpost(ctx, rs.name, post); err != nil {
		return err
	}
	if rs.written = true; post.Contested {
		return errContested
	}
	return nil
}

var errNoSignpost = errors.New("no node with this --db and --public-url has run with --redis-holds all since Redis was last empty")

func (s *Server) readSignpost(ctx context.Context, config *redis.Config) (redis.Signpost, error) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	client := redis.New(config, "")
	defer client.Close()
	switch post, err := client.Signpost(ctx, s.replica.name); {
	case err != nil:
		return post, fmt.Errorf("reading Redis: %w", err)
	case post.Instance == "" || strings.ContainsAny(post.Instance, `./\`): // it names a folder
		return post, errNoSignpost
	case post.Contested:
		return post, errContested
	default:
		return post, nil
	}
}
