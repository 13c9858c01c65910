// Command versus measures the real binary on one core, with wrk on another. It needs Linux, nginx,
// wrk and taskset, and sends traffic only to the servers that it starts on loopback.
//
//	versus [flags]        against nginx answering from a static map
//	versus [flags] scale  a store with ten times the links against one with -links
//	versus [flags] soak   a steady mix of work, sampled ten times
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"
	"time"
)

// rig is the folder and the settings that all runs share.
type rig struct {
	dir, binary        string
	db, keep, profiles string
	workloads          []workload
	links, rounds      int
	span               time.Duration
	table              *tabwriter.Writer
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx)
	if stop(); err != nil {
		fmt.Fprintln(os.Stderr, "versus:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context) (err error) {
	r := &rig{table: tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', tabwriter.AlignRight)}
	var names []string
	for _, w := range workloads() {
		names = append(names, w.name)
	}
	chosen := flag.String("work", strings.Join(names, ","), "what to measure against nginx")
	flag.IntVar(&r.rounds, "rounds", 5, "turns for each server")
	flag.IntVar(&r.links, "links", 100_000, "links in the store")
	flag.DurationVar(&r.span, "time", 10*time.Second, "length of a run; the sustained one takes 6 times as long, and a soak 60 times")
	flag.StringVar(&r.db, "db", "", "an empty PostgreSQL or MySQL database, in place of SQLite; pin its server to core "+serverCore)
	flag.StringVar(&r.keep, "keep", "", "a folder that keeps SQLite's stores for the next time")
	flag.StringVar(&r.profiles, "profiles", "", "a folder for a CPU profile of each work")
	flag.Parse()
	for name := range strings.SplitSeq(*chosen, ",") {
		if !slices.Contains(names, name) {
			return fmt.Errorf("-work: %q is not one of %s", name, strings.Join(names, ", "))
		}
		r.workloads = append(r.workloads, workloads()[slices.Index(names, name)])
	}
	measure := map[string]func(context.Context) error{"": r.versus, "scale": r.scale, "soak": r.soak}[flag.Arg(0)]
	if measure == nil || flag.NArg() > 1 || flag.NArg() == 1 && r.db != "" || r.rounds < 1 || r.links < 1 || r.span < time.Second {
		return errors.New("takes flags, and then scale, soak or nothing; -db is only for the last")
	}

	for _, dir := range []string{r.keep, r.profiles} {
		if dir != "" {
			if err := os.MkdirAll(dir, 0o750); err != nil {
				return err
			}
		}
	}
	if r.dir, err = os.MkdirTemp("", "versus"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, r.table.Flush(), os.RemoveAll(r.dir)) }()
	if err := r.install(ctx); err != nil {
		return err
	}
	if err := r.write("requests.lua", script); err != nil {
		return err
	}
	return measure(ctx)
}

// install builds Pith with the release flags, and copies the binary as an installer would. Run from
// the linker's own output file, Linux would count more of it as resident.
func (r *rig) install(ctx context.Context) error {
	build := exec.CommandContext(ctx, "go", "build", "-ldflags=-s -w", "-o", r.path("built"), "pith/cmd/pith")
	build.Env, r.binary = append(os.Environ(), "CGO_ENABLED=0"), r.path("pith")
	if output, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("building Pith: %w\n%s", err, output)
	}
	return exec.CommandContext(ctx, "install", r.path("built"), r.binary).Run()
}

func (r *rig) path(name string) string { return filepath.Join(r.dir, name) }

func (r *rig) write(name, text string) error { return os.WriteFile(r.path(name), []byte(text), 0o600) }

func median[T any](items []T, of func(T) float64) float64 {
	var values []float64
	for _, item := range items {
		values = append(values, of(item))
	}
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}
