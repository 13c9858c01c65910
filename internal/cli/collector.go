package cli

import (
	"context"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	// heapGrowth is the GC percentage, half of Go's default. A large heap is mostly the cache, and
	// redirects make little garbage.
	heapGrowth = 50
	// busyRoom is how many bytes a small heap may grow by under load. Without it, the heap would be
	// collected every few milliseconds.
	busyRoom = 16 << 20
)

// paceCollector adjusts the GC percentage every second, until ctx ends.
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

// growth returns the GC percentage for a heap of live bytes. It rounds to multiples of heapGrowth,
// since each change stops the world.
func growth(live, allocatedInASecond uint64) int {
	const smallestHeap = 4 << 20 // Go's minimum heap target
	if allocatedInASecond < busyRoom {
		return heapGrowth
	}
	percent := int(100 * busyRoom / max(live, smallestHeap))
	return max(heapGrowth, percent-percent%heapGrowth)
}
