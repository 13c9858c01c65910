package server

import (
	"net/http"
	"strings"
	"testing"

	"github.com/valyala/fasthttp"
)

func TestCountingOnTheRedirectListenerAllocatesNothing(t *testing.T) {
	rt := &router{Server: &Server{}, basePath: "/go"}
	rt.serve.MetricsToken = "any"
	if err := rt.openMonitor(); err != nil {
		t.Fatal(err)
	}
	serve := rt.observeFast(func(ctx *fasthttp.RequestCtx) { ctx.SetStatusCode(http.StatusFound) })
	for _, target := range []string{"/go/menu?a=b", "/go/" + strings.Repeat("long", 50), "/-/health"} {
		var ctx fasthttp.RequestCtx
		ctx.Request.SetRequestURI(target)
		if n := testing.AllocsPerRun(100, func() { serve(&ctx) }); n != 0 {
			t.Errorf("%v allocations for %s", n, target)
		}
	}
}
