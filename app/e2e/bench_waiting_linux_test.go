package e2e

import (
	"cmp"
	"fmt"
	"net/http/httptrace"
	"slices"
	"sync"
	"testing"
	"time"

	"purser/app/api/mcp"
	"purser/app/apptest"
)

func waitFor(op mcp.Envelope) []byte {
	return toolCall("get_operation", fmt.Sprintf(`{"operationId":%q,"maxWaitSeconds":60}`, op.OperationID))
}

// BenchmarkWaking times from the moment that the owner's browser sends a
// rejection. The commit cannot be seen from outside, and comes later than that.
func BenchmarkWaking(b *testing.B) {
	p, ctx := serve(b), b.Context()
	owner := p.SetUp("USD")
	agent := owner.Connect(nil)
	var reads, wakes []time.Duration
	for range 1000 {
		op := agent.Pay(1_00)
		action, form, err := owner.Get(apptest.Link(b, op)).Form("Reject")
		apptest.Must(b, err)
		answered := make(chan time.Time, 1)
		go func() {
			if _, err := expect(ctx, agent.Agent, waitFor(op), "approval_rejected"); err != nil {
				b.Error(err)
			}
			answered <- time.Now()
		}()
		time.Sleep(5 * time.Millisecond) // for the wait to begin
		sent := time.Now()
		_, err = owner.Post(ctx, action, form)
		apptest.Must(b, err)
		wakes = append(wakes, (<-answered).Sub(sent))

		time.Sleep(5 * time.Millisecond)
		reads = append(reads, timed(func() {
			_, err := expect(ctx, agent.Agent, toolCall("get_wallet_balance", "{}"), `"available":1000000,`)
			apptest.Must(b, err)
		}))
	}
	p.mustVerify()
	report("Serial audited read, median and p99", median(reads), percentile(reads, 99))
	report("Owner's click to agent's answer, median and p99", median(wakes), percentile(wakes, 99),
		fmt.Sprintf("%.1f times the read's p99", float64(percentile(wakes, 99))/float64(percentile(reads, 99))))
}

// BenchmarkWaiters has each poll wait on an approval of its own.
func BenchmarkWaiters(b *testing.B) {
	const waiters = 10_000
	p := serve(b, "LIMITS_OPEN_ORDERS=10000", "LIMITS_OPEN_OPERATIONS=10000")
	owner := p.SetUp("USD")
	agent := owner.Connect(nil)
	ops := make([]mcp.Envelope, waiters)
	for i := range ops {
		ops[i] = agent.Pay(1_00)
	}
	rejectAll, form, err := owner.Get("/app").Form("Reject all")
	apptest.Must(b, cmp.Or(err, p.stop()))
	p.start() // so that no memory is already in hand
	agent.Balance()
	pid := p.cmd.Process.Pid
	before := memory(b, pid, "VmRSS")

	var sent, answered sync.WaitGroup
	ctx := httptrace.WithClientTrace(b.Context(), &httptrace.ClientTrace{WroteRequest: func(httptrace.WroteRequestInfo) { sent.Done() }})
	for some := range slices.Chunk(ops, 100) {
		sent.Add(len(some))
		for _, op := range some {
			answered.Go(func() {
				if _, err := expect(ctx, agent.Agent, waitFor(op), "approval_rejected"); err != nil {
					b.Error(err)
				}
			})
		}
		sent.Wait()
		agent.Balance() // so that they do not all arrive at once
	}
	time.Sleep(2 * time.Second)
	cpu := cpuTime(b, pid)
	time.Sleep(10 * time.Second)
	report("10,000 waiters", fmt.Sprintf("%d KB each; %v of CPU in 10 s", (memory(b, pid, "VmRSS")-before)/waiters, cpuTime(b, pid)-cpu))
	report("Answering them all", timed(func() {
		_, err := owner.Post(b.Context(), rejectAll, form)
		apptest.Must(b, err)
		answered.Wait()
	}))
	p.mustVerify()
}
