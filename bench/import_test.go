//go:build linux

package bench

import (
	"bufio"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"

	"pith/internal/link"
	"pith/internal/web/api"
)

// BenchmarkImport has the real binary import a Bitly export into an empty SQLite database, and then
// one with ten times the rows. It fails if that takes over 15 times the time or twice the memory.
func BenchmarkImport(b *testing.B) {
	binary := filepath.Join(b.TempDir(), "pith")
	if out, err := exec.Command("go", "build", "-o", binary, "pith/cmd/pith").CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, out)
	}
	for b.Loop() {
		small, large := importRows(b, binary, 100_000), importRows(b, binary, 1_000_000)
		for unit, value := range map[string]float64{
			"s/100k": small.seconds, "s/1M": large.seconds, "MiB/100k": small.mebibytes, "MiB/1M": large.mebibytes,
			"x-time": large.seconds / small.seconds, "x-cpu": large.cpu / small.cpu, "x-memory": large.mebibytes / small.mebibytes, "ns/op": 0,
		} {
			b.ReportMetric(value, unit)
		}
		if large.seconds > 15*small.seconds || large.mebibytes > 2*small.mebibytes {
			b.Errorf("100,000 rows took %+v, and a million %+v", small, large)
		}
	}
}

// cost has the greatest resident memory, and the seconds of CPU too, which a busy machine sways less.
type cost struct{ seconds, cpu, mebibytes float64 }

// importRows has keys in no order. A tenth of the rows have a second one, and clicks follow Zipf's law.
func importRows(b *testing.B, binary string, rows int) cost {
	folder := b.TempDir()
	defer os.RemoveAll(folder)
	file, err := os.Create(filepath.Join(folder, "bitly.csv"))
	check(b, err)
	out, random := bufio.NewWriter(file), rand.New(rand.NewPCG(1, 2))
	clicks := rand.NewZipf(random, 1.5, 1, 1e6)
	fmt.Fprintln(out, "Link,Custom Link,Date created,Title,Destination URL,Engagements,Status")
	for i := range rows {
		key, custom := "3K"+strconv.FormatUint(random.Uint64()>>8, 36), ""
		if i%10 == 0 {
			custom = "go.example/offer-" + key[2:]
		}
		created := begin.AddDate(-10, 0, 0).Add(-time.Duration(i) * time.Minute).Format(time.DateTime)
		fmt.Fprintf(out, "bit.ly/%s,%s,%s,Winter offer %d,%s,%d,Active\n", key, custom, created, i, destination(link.ID(i)), clicks.Uint64())
	}
	check(b, out.Flush())
	check(b, file.Close())

	command := exec.Command(binary, "--db", filepath.Join(folder, "pith.db"), "--json", "import", file.Name())
	began := time.Now()
	printed, err := command.Output()
	seconds := time.Since(began).Seconds()
	check(b, err)
	var summary api.ImportSummary
	if check(b, json.Unmarshal(printed, &summary)); summary.Added != int64(rows) {
		b.Fatalf("%d of %d rows came in", summary.Added, rows)
	}
	used := command.ProcessState
	return cost{seconds, (used.UserTime() + used.SystemTime()).Seconds(), float64(used.SysUsage().(*syscall.Rusage).Maxrss) / 1024}
}
