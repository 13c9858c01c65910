package server

import (
	"net/http"

	"pith/internal/analytics/click"
	"pith/internal/web/compat"
	"pith/internal/web/compat/kutt"
	"pith/internal/web/compat/shlink"
	"pith/internal/web/compat/yourls"
)

// compatibles are the APIs of other shorteners.
type compatibles struct{ shlink, yourls, kutt http.Handler }

func (s *Server) newCompatibles(reports click.Reports) compatibles {
	o := compat.Options{
		Links: s.links, Accounts: s.accounts, Reports: reports, Logbook: click.Logbook{Store: s.store},
		From: s.from, Ready: s.resolver.Sync, Base: s.base, Log: s.Log,
	}
	return compatibles{shlink.New(o), yourls.New(o), kutt.New(o)}
}

// at returns the one that serves a path with a first segment, or nil.
func (c compatibles) at(path, first string) http.Handler {
	switch {
	case first == "rest":
		return c.shlink
	case path == yourls.Path:
		return c.yourls
	case kutt.Serves(path):
		return c.kutt
	}
	return nil
}
