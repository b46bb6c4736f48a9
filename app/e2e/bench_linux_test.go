package e2e

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"purser/app/apptest"
	"purser/app/drive"
)

// The benchmarks print the figures of docs/performance.md. They read /proc, so they need Linux.

// report prints one row of a Markdown table.
func report(cells ...any) {
	for _, cell := range cells {
		if duration, ok := cell.(time.Duration); ok {
			cell = fmt.Sprintf("%.2f ms", duration.Seconds()*1000)
		}
		fmt.Print("| ", cell, " ")
	}
	fmt.Println("|")
}

func percentile[T cmp.Ordered](samples []T, percent int) T {
	return slices.Sorted(slices.Values(samples))[(len(samples)-1)*percent/100]
}

func median[T cmp.Ordered](samples []T) T { return percentile(samples, 50) }

func timed(fn func()) time.Duration {
	start := time.Now()
	fn()
	return time.Since(start)
}

// toolCall is a request as it goes on the wire, so that the load generator spends little on it.
func toolCall(tool, arguments string) []byte {
	return fmt.Appendf(nil, `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"arguments":%s}}`, tool, arguments)
}

// expect sends a request, and checks that its answer holds want.
func expect(ctx context.Context, agent *drive.Agent, request []byte, want string) ([]byte, error) {
	answer, err := agent.Send(ctx, request)
	if err == nil && !bytes.Contains(answer, []byte(want)) {
		err = fmt.Errorf("%s is missing from %s", want, answer)
	}
	return answer, err
}

// memory returns a line of the process's status, such as VmRSS, in KB. It is zero once the process has ended.
func memory(b *testing.B, pid int, field string) (kilobytes int) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	apptest.Must(b, err)
	_, rest, _ := strings.Cut(string(status), field+":")
	_, _ = fmt.Sscan(rest, &kilobytes)
	return kilobytes
}

// cpuTime returns how much the process has used, to the 10 ms that Linux counts in.
func cpuTime(b *testing.B, pid int) time.Duration {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	apptest.Must(b, err)
	var user, system time.Duration
	_, err = fmt.Sscan(strings.Join(strings.Fields(string(stat))[13:15], " "), &user, &system)
	apptest.Must(b, err)
	return (user + system) * 10 * time.Millisecond
}

func (p *process) mustVerify() {
	if output, err := p.run("verify"); err != nil {
		p.T.Fatal(output)
	}
}

// restartTime is the median time from starting the program to its first answer to an agent.
func (p *process) restartTime(agent *apptest.Agent) time.Duration {
	var samples []time.Duration
	for range 9 {
		apptest.Must(p.T, p.stop())
		p.cmd = command(p.T, p.settings, "serve")
		samples = append(samples, timed(func() {
			apptest.Must(p.T, p.cmd.Start())
			for deadline := time.Now().Add(time.Minute); agent.Try("get_wallet_balance", nil) != nil && time.Now().Before(deadline); {
				time.Sleep(time.Millisecond)
			}
		}))
		agent.Balance()
	}
	return median(samples)
}

func BenchmarkFootprint(b *testing.B) {
	p := serve(b)
	_, err := p.run("healthcheck")
	apptest.Must(b, err)
	pid := p.cmd.Process.Pid
	report("Resident after start", fmt.Sprintf("%.1f MB, of which %.1f MB is not the binary's own pages",
		float64(memory(b, pid, "VmRSS"))/1024, float64(memory(b, pid, "RssAnon"))/1024))

	var list struct {
		Tools []struct {
			Name, Description string
			InputSchema       json.RawMessage
		}
	}
	apptest.Must(b, p.SetUp("USD").Connect(nil).Request(b.Context(), "tools/list", nil, &list))
	size := 0
	for _, tool := range list.Tools {
		size += len(tool.Name) + len(tool.Description) + len(tool.InputSchema)
	}
	report("Names, descriptions and input schemas", fmt.Sprintf("%d bytes for %d tools", size, len(list.Tools)))
}
