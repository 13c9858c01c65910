package server

import (
	"net/http"
	"time"

	"pith/internal/visitor/proxy"
	"pith/internal/web/fastpath"
)

// sampleFast is serveVisit for a visit that the status checks measure.
func (rt *router) sampleFast(w *fastpath.Response, r *fastpath.Request, path string) {
	began := time.Since(rt.made)
	rt.visits.ServeFast(w, r, path)
	took, forwardedFor := time.Since(rt.made)-began, r.Values(proxy.ForwardedFor)
	rt.vitals.sampler.Observe(w.Status, took, rt.proxies.Origin(r.Peer, r.Host, forwardedFor, r.Header), len(forwardedFor) > 0 || r.Header(proxy.RealIP) != "")
}

// serveSampled answers a visit through net/http. A POST is never measured, since it may wait for a password's hash.
func (rt *router) serveSampled(w http.ResponseWriter, r *http.Request, path string) {
	if r.Method == http.MethodPost || !rt.vitals.sampler.Takes() {
		rt.visits.Serve(w, r, path)
		return
	}
	began := time.Since(rt.made)
	answered := rt.visits.Serve(w, r, path)
	rt.vitals.sampler.Observe(answered, time.Since(rt.made)-began, rt.proxies.OriginOf(r), len(r.Header[proxy.ForwardedFor]) > 0 || r.Header.Get(proxy.RealIP) != "")
}
