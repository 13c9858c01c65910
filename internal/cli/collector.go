package cli

import (
	"context"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	// heapGrowth is half of Go's own, in percent. Most of a large heap is the cache, and redirects make little garbage.
	heapGrowth = 50
	// busyRoom is how far a small heap may grow under load, which would otherwise be collected every few milliseconds.
	busyRoom = 16 << 20
)

// paceCollector sets the garbage collector's pace each second, until ctx ends.
func paceCollector(ctx context.Context) {
	debug.SetGCPercent(heapGrowth)
	heap := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(heap)
	for percent, tick := heapGrowth, time.Tick(time.Second); ; {
		before := heap[1].Value.Uint64()
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
		metrics.Read(heap)
		if wanted := growth(heap[0].Value.Uint64(), heap[1].Value.Uint64()-before); wanted != percent {
			percent = wanted
			debug.SetGCPercent(percent)
		}
	}
}

// growth is the percentage for a heap of live bytes. It moves in steps, as each change stops the world.
func growth(live, allocatedInASecond uint64) int {
	const smallestHeap = 4 << 20 // Go treats a smaller one as this
	if allocatedInASecond < busyRoom {
		return heapGrowth
	}
	percent := int(100 * busyRoom / max(live, smallestHeap))
	return max(heapGrowth, percent-percent%heapGrowth)
}
