package e2e

import (
	"bufio"
	"bytes"
	"flag"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"purser/app/apptest"
	"purser/app/base/store"
	"purser/app/core/link"
	"purser/app/core/operation"
)

var largeHistory = flag.Int("payments", 1_000_000, "how many payments the benchmark's large database has")

// BenchmarkHistory alternates between a small database and a large one.
func BenchmarkHistory(b *testing.B) {
	small, large := newTour(b, withHistory(b, 1000)), newTour(b, withHistory(b, *largeHistory))
	for range 41 {
		small.run()
		large.run()
	}
	report("Median", "1,000 payments", fmt.Sprint(*largeHistory, " payments"), "Flat")
	for _, step := range small.steps {
		was, is := median(small.samples[step]), median(large.samples[step])
		report(step, was, is, is <= max(was*12/10, was+time.Millisecond))
	}
	report("One sweep's queries", small.sweepTime(b), large.sweepTime(b))
	report("Start to first answer", small.restartTime(small.agent), large.restartTime(large.agent))

	report("Beside a paying agent", "1,000 payments", fmt.Sprint(*largeHistory, " payments"))
	report("Nothing else", small.whilePaying(b, idle), large.whilePaying(b, idle))
	report("CSV export", small.whilePaying(b, export), large.whilePaying(b, export))
	report("purser backup", small.whilePaying(b, backup), large.whilePaying(b, backup))
	report("purser verify", small.whilePaying(b, verify), large.whilePaying(b, verify))
}

// sweepTime is that of the queries that find due work.
func (h history) sweepTime(b *testing.B) time.Duration {
	var samples []time.Duration
	apptest.Must(b, store.Inspect(h.database, nil, func(tx *store.Tx) error {
		for range 41 {
			samples = append(samples, timed(func() {
				for kind := range operation.ReadScopes {
					_, err := operation.Due(tx, kind, 128)
					apptest.Must(b, err)
				}
				_, err := link.Due(tx, 128)
				apptest.Must(b, err)
			}))
		}
		return nil
	}))
	return median(samples)
}

// job is long work, which returns the most memory that it used, in KB.
type job func(*testing.B, history) (kilobytes int)

// whilePaying describes how long a job took, and what an agent that paid every 10 ms meanwhile saw.
func (h history) whilePaying(b *testing.B, work job) string {
	var samples []time.Duration
	var payer sync.WaitGroup
	var done atomic.Bool
	payer.Go(func() {
		for ; samples == nil || !done.Load(); time.Sleep(10 * time.Millisecond) {
			samples = append(samples, timed(func() {
				if err := payOneCent(b.Context(), h.agent.Agent); err != nil {
					b.Error(err)
				}
			}))
		}
	})
	var kilobytes int
	took := timed(func() {
		defer payer.Wait()
		defer done.Store(true)
		kilobytes = work(b, h)
	})
	return fmt.Sprintf("%.1f s, %d MB; payment p99 %.0f ms", took.Seconds(), kilobytes/1024, percentile(samples, 99).Seconds()*1000)
}

func idle(b *testing.B, h history) int {
	time.Sleep(5 * time.Second)
	return memory(b, h.cmd.Process.Pid, "VmHWM")
}

func export(b *testing.B, h history) int {
	request, err := http.NewRequestWithContext(b.Context(), http.MethodGet, h.URL+"/app/statement.csv", nil)
	apptest.Must(b, err)
	response, err := h.owner.HTTP.Do(request)
	apptest.Must(b, err)
	defer response.Body.Close()
	lines, seeded := bufio.NewScanner(response.Body), 0
	for lines.Scan() {
		seeded += bytes.Count(lines.Bytes(), []byte(seededDescription))
	}
	apptest.Must(b, lines.Err())
	apptest.Equal(b, "seeded payments in the export", seeded, h.seeded)
	return memory(b, h.cmd.Process.Pid, "VmHWM")
}

func backup(b *testing.B, h history) int {
	return h.peak(b, "backup", filepath.Join(b.TempDir(), "backup.db"))
}

func verify(b *testing.B, h history) int { return h.peak(b, "verify") }

// peak runs a command, and watches its memory.
func (h history) peak(b *testing.B, args ...string) (kilobytes int) {
	cmd := command(b, h.settings, args...)
	var output strings.Builder
	cmd.Stdout, cmd.Stderr = &output, &output
	apptest.Must(b, cmd.Start())
	for highWater := 1; highWater > 0; time.Sleep(10 * time.Millisecond) {
		highWater = memory(b, cmd.Process.Pid, "VmHWM")
		kilobytes = max(kilobytes, highWater)
	}
	if err := cmd.Wait(); err != nil {
		b.Fatalf("%v: %s", err, &output)
	}
	return kilobytes
}
