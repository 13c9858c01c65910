package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
)

// nginxConfig runs a single process, since nginx gets one core.
const nginxConfig = `daemon off; master_process off; pid nginx.pid; error_log stderr error;
events { worker_connections 4096; }
http {
  access_log off; keepalive_requests 1000000000; map_hash_max_size 4194304; map_hash_bucket_size 256;
  client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
  map $uri $destination { include links.map; }
  server { listen %s; if ($destination) { return 302 $destination; } return 404; }
}`

// turn is one round of one workload, for both servers.
type turn struct{ pith, nginx result }

func (r *rig) versus(ctx context.Context) error {
	s, err := r.fill(ctx, r.links)
	if err != nil {
		return err
	}
	var entries strings.Builder
	for n, key := range s.keys {
		fmt.Fprintf(&entries, "/%s %q;\n", key, destination(n))
	}
	if err := r.write("links.map", entries.String()); err != nil {
		return err
	}
	fmt.Fprintln(r.table, "work\tratio\tPith /s\tnginx /s\tp99 ratio\tPith p99 ms\tPith µs CPU\twith folding\tnginx µs CPU\tPith busy\tnginx busy\tPith MiB\tnginx MiB\tfolded after s\tbeside s\t")
	for _, w := range r.workloads {
		var turns []turn
		for round := range r.rounds {
			t, err := r.takeTurns(ctx, s, w)
			if err != nil {
				return fmt.Errorf("%s, round %d: %w", w.name, round+1, err)
			}
			fmt.Fprintf(os.Stderr, "%s, round %d: Pith %.0f/s, nginx %.0f/s\n", w.name, round+1, t.pith.rate, t.nginx.rate)
			turns = append(turns, t)
		}
		r.printMedians(w.name, turns)
	}
	return nil
}

// takeTurns measures nginx and then Pith. Whatever Pith's workload is, nginx serves plain redirects
// for the standard duration.
func (r *rig) takeTurns(ctx context.Context, s store, w workload) (t turn, err error) {
	nginx := &server{}
	if nginx.links, err = freeAddress(); err != nil {
		return t, err
	}
	if err := r.write("nginx.conf", fmt.Sprintf(nginxConfig, nginx.links)); err != nil {
		return t, err
	}
	if err := nginx.start(ctx, "nginx", "-e", "stderr", "-p", r.dir, "-c", "nginx.conf"); err != nil {
		return t, err
	}
	baseline := workload{traffic: w.traffic}
	if !w.traffic.redirects() {
		baseline.traffic = uniform
	}
	t.nginx, err = r.load(ctx, nginx, s, baseline)
	if err = errors.Join(err, nginx.stop()); err != nil {
		return t, err
	}
	if s, err = r.fresh(s); err != nil {
		return t, err
	}
	t.pith, err = r.measurePith(ctx, s, w)
	return t, err
}

// printMedians prints a workload's row. Each ratio is computed within a round, before the median is
// taken.
func (r *rig) printMedians(name string, turns []turn) {
	fmt.Fprint(r.table, name, "\t")
	for _, column := range []struct {
		format string
		of     func(turn) float64
	}{
		{"%.3f", func(t turn) float64 { return t.pith.rate / t.nginx.rate }},
		{"%.0f", func(t turn) float64 { return t.pith.rate }},
		{"%.0f", func(t turn) float64 { return t.nginx.rate }},
		{"%.1f", func(t turn) float64 { return t.pith.p99.Seconds() / t.nginx.p99.Seconds() }},
		{"%.1f", func(t turn) float64 { return t.pith.p99.Seconds() * 1e3 }},
		{"%.1f", func(t turn) float64 { return t.pith.cpuEach.Seconds() * 1e6 }},
		{"%.1f", func(t turn) float64 { return t.pith.cpuFolded.Seconds() * 1e6 }},
		{"%.1f", func(t turn) float64 { return t.nginx.cpuEach.Seconds() * 1e6 }},
		{"%.2f", func(t turn) float64 { return t.pith.busy }},
		{"%.2f", func(t turn) float64 { return t.nginx.busy }},
		{"%.0f", func(t turn) float64 { return t.pith.peakMiB }},
		{"%.0f", func(t turn) float64 { return t.nginx.peakMiB }},
		{"%.0f", func(t turn) float64 { return t.pith.folding.Seconds() }},
		{"%.1f", func(t turn) float64 { return t.pith.beside.Seconds() }},
	} {
		fmt.Fprintf(r.table, column.format+"\t", median(turns, column.of))
	}
	fmt.Fprintln(r.table)
}
