package e2e

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"purser/app/apptest"
	"purser/app/drive"
)

const (
	loadClients = 64
	loadRounds  = 5
	loadTime    = 3 * time.Second
)

// rate is how often a second the clients together finish work.
func rate(b *testing.B, work func() error) (perSecond float64, total int64) {
	var done atomic.Int64
	took := timed(func() {
		deadline := time.Now().Add(loadTime)
		apptest.AtOnce(loadClients, func(int) {
			for ; time.Now().Before(deadline); done.Add(1) {
				if err := work(); err != nil {
					b.Error(err)
					return
				}
			}
		})
	})
	return float64(done.Load()) / took.Seconds(), done.Load()
}

func startCeiling(b *testing.B) *drive.Agent {
	program := filepath.Join(b.TempDir(), "ceiling")
	if output, err := exec.CommandContext(b.Context(), "go", "build", "-o", program, "./ceiling").CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, output)
	}
	cmd := exec.CommandContext(b.Context(), program)
	output, err := cmd.StdoutPipe()
	apptest.Must(b, cmp.Or(err, cmd.Start()))
	b.Cleanup(func() { _ = cmd.Wait() })
	var address string
	_, err = fmt.Fscanln(output, &address)
	apptest.Must(b, err)
	return &drive.Agent{Endpoint: "http://" + address, HTTP: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: loadClients}}}
}

func fsyncTime(b *testing.B) time.Duration {
	file, err := os.Create(filepath.Join(b.TempDir(), "fsync"))
	apptest.Must(b, err)
	defer file.Close()
	var samples []time.Duration
	for range 200 {
		_, err := file.Write(make([]byte, 4096))
		samples = append(samples, timed(func() { apptest.Must(b, cmp.Or(err, file.Sync())) }))
	}
	return median(samples)
}

var preparePayment = toolCall("prepare_payment", `{"merchantId":"sandbox-shop","amount":1,"currency":"USD"}`)

// payOneCent prepares and executes a payment.
func payOneCent(ctx context.Context, agent *drive.Agent) error {
	prepared, err := expect(ctx, agent, preparePayment, `"type":"CONFIRM"`)
	if err != nil {
		return err
	}
	value := func(name string) []byte {
		_, rest, _ := bytes.Cut(prepared, []byte(`"`+name+`":`))
		return rest[:bytes.IndexAny(rest, ",}")]
	}
	ids := fmt.Sprintf(`{"operationId":%s,"actionId":%s,"expectedRevision":%s}`, value("operation_id"), value("action_id"), value("expected_revision"))
	_, err = expect(ctx, agent, toolCall("execute_payment", ids), `"status":"SUCCEEDED"`)
	return err
}

func BenchmarkThroughput(b *testing.B) {
	p, bare, ctx := serve(b, "SANDBOX_LATENCY=0s"), startCeiling(b), b.Context()
	agent := p.SetUp("USD").Connect(apptest.AutoPay("10000", "1", "10000"))
	nothing, read := toolCall("nothing", "{}"), toolCall("get_wallet_balance", "{}")
	var ceilings, reads, payments []float64
	left := int64(10_000_00)
	for range loadRounds {
		perSecond, _ := rate(b, func() error {
			_, err := expect(ctx, bare, nothing, `"text":"done"`)
			return err
		})
		ceilings = append(ceilings, perSecond)
		balance := fmt.Sprintf(`"available":%d,`, left)
		perSecond, _ = rate(b, func() error {
			_, err := expect(ctx, agent.Agent, read, balance)
			return err
		})
		reads = append(reads, perSecond)
		perSecond, paid := rate(b, func() error { return payOneCent(ctx, agent.Agent) })
		payments, left = append(payments, perSecond), left-paid
	}
	agent.HasMoney(left, 0)
	p.mustVerify()

	ceiling := median(ceilings)
	share := func(rates []float64) string {
		return fmt.Sprintf("%.0f a second, %.0f%% of the ceiling", median(rates), 100*median(rates)/ceiling)
	}
	report("The disk's fsync", fsyncTime(b))
	report("The ceiling", fmt.Sprintf("%.0f a second (%.0f to %.0f)", ceiling, slices.Min(ceilings), slices.Max(ceilings)))
	report("Audited reads", share(reads))
	report("Settled payments", share(payments))
}
