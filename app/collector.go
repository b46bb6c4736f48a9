package app

import (
	"runtime"
	"runtime/debug"
	rtmetrics "runtime/metrics"
)

// paceCollector sets the garbage collector's pace anew after each of its runs. At
// Go's fixed pace, the usual heap of a few megabytes would be collected every
// hundred calls, and that of thousands of long-polls would be allowed to double.
func paceCollector() {
	const headroom = 32 << 20
	live := []rtmetrics.Sample{{Name: "/gc/heap/live:bytes"}}
	rtmetrics.Read(live)
	debug.SetGCPercent(int(min(max(100*headroom/(1+live[0].Value.Uint64()), 10), 400)))
	runtime.AddCleanup(new([32]byte), func(struct{}) { paceCollector() }, struct{}{})
}
