package mcp_test

import (
	"maps"
	"net/http"
	"strings"
	"testing"

	"purser/app/api/mcp"
	. "purser/app/apptest"
	"purser/app/drive"
)

func TestPastALimitACallIsRefusedWithTheLimit(t *testing.T) {
	t.Parallel()
	s := Start(t, "LIMITS_OPEN_OPERATIONS=3", "LIMITS_OPEN_ORDERS=3", "LIMITS_WAITERS=1", "METRICS_LISTEN=127.0.0.1:0")
	agent := s.SetUp("USD").Connect(nil)
	payment := func(extra drive.Args) drive.Args {
		args := drive.Args{"merchantId": "sandbox-shop", "amount": 1, "currency": "USD"}
		maps.Copy(args, extra)
		return args
	}

	Contains(t, agent.Refused("invalid_argument", "prepare_payment", payment(drive.Args{"description": strings.Repeat("a", 501)})).Message, "500 characters")
	Contains(t, agent.Refused("invalid_argument", "prepare_payment", payment(drive.Args{"amount": 1e15})).Message, "999999999999999")
	Contains(t, agent.Refused("invalid_argument", "create_checkout", drive.Args{"merchant": "sandbox-shop", "items": make([]any, 51)}).Message, "1 to 50 items")
	large := Status(t, agent.Try("prepare_payment", payment(drive.Args{"description": strings.Repeat("a", mcp.MaxRequestBytes)})))
	Equal(t, "a large request", large.Status, http.StatusRequestEntityTooLarge)
	_, err := agent.Send(t.Context(), []byte(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":`+strings.Repeat("[", 100_000)))
	Equal(t, "a deep request", Status(t, err).Status, http.StatusBadRequest)

	waiting := agent.Pay(1_00)
	agent.Prepare(1)
	agent.Prepare(1)
	Contains(t, agent.Refused("too_many_open_operations", "prepare_payment", payment(nil)).Message, "3 unfinished")

	wait := drive.Args{"operationId": waiting.OperationID, "maxWaitSeconds": 60}
	go func() { _ = agent.Try("get_operation", wait) }()
	Eventually(t, "one call waits", func() bool { return strings.Contains(s.Metrics(), "purser_waiters 1\n") })
	agent.Refused("too_many_waiters", "get_operation", wait)
	agent.Read(waiting)
	Contains(t, s.Metrics(), `purser_calls_total{action="get_operation",outcome="too_many_waiters"} 1`, `purser_call_seconds_count{action="execute_payment"} 1`)
	Equal(t, "metrics on the wallet's own address", s.Stranger().Get("/metrics").Status, http.StatusNotFound)
}
