package mcp_test

import (
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"runtime/pprof"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"purser/app/api/mcp"
	. "purser/app/apptest"
	"purser/app/drive"
)

type listedTool struct {
	Name, Description         string
	InputSchema, OutputSchema *jsonschema.Schema
	Annotations               struct{ ReadOnlyHint, DestructiveHint bool }
}

func listTools(t *testing.T, agent *Agent) []listedTool {
	t.Helper()
	var list struct{ Tools []listedTool }
	Must(t, agent.Request(t.Context(), "tools/list", nil, &list))
	return list.Tools
}

func names(tools []listedTool, keep func(listedTool) bool) (names []string) {
	for _, tool := range tools {
		if keep(tool) {
			names = append(names, tool.Name)
		}
	}
	return slices.Sorted(slices.Values(names))
}

func TestScopesFilterTheListAndAreCheckedAgainOnEachCall(t *testing.T) {
	t.Parallel()
	owner := Start(t).SetUp("USD")
	op := owner.Connect(nil).Prepare(1_00)
	reader := owner.Connect(nil, "refund:read")
	Equal(t, "tools", names(listTools(t, reader), func(listedTool) bool { return true }), []string{"get_operation", "get_refund", "get_skill_manifest"})

	var none json.RawMessage
	for scope, errs := range map[string][]error{
		"wallet:read": {reader.Try("get_wallet_balance", nil)},
		"payment:execute": {
			reader.Try("execute_payment", drive.ThreeIDs(op)),
			reader.Try("get_operation", drive.Args{"operationId": op.OperationID}),
			reader.Request(t.Context(), "resources/read", drive.Args{"uri": "clink://operations/" + op.OperationID}, &none),
			reader.Request(t.Context(), "resources/subscribe", drive.Args{"uri": "clink://operations/" + op.OperationID}, &none),
		},
	} {
		for _, err := range errs {
			refused := Status(t, err)
			Equal(t, "the status", refused.Status, http.StatusForbidden)
			Contains(t, refused.Challenge, `error="insufficient_scope"`, `scope="`+scope+`"`, "resource_metadata=")
			Contains(t, refused.Body, "insufficient_scope")
		}
	}
}

func TestToolDefinitions(t *testing.T) {
	t.Parallel()
	tools := listTools(t, Start(t).SetUp("USD").Connect(nil))
	Equal(t, "destructive tools", names(tools, func(tool listedTool) bool { return tool.Annotations.DestructiveHint }),
		[]string{"complete_checkout", "create_travel_order", "execute_payment", "execute_refund", "get_credential"})

	var closed func(path string, schema *jsonschema.Schema)
	closed = func(path string, schema *jsonschema.Schema) {
		if schema.Type == "" || schema.Type == "object" && schema.AdditionalProperties == nil && !strings.HasSuffix(path, ".extra") {
			t.Errorf("%s is open, or has no single type", path)
		}
		for name, property := range schema.Properties {
			closed(path+"."+name, property)
		}
		if schema.Items != nil {
			closed(path, schema.Items)
		}
	}
	size := 0
	for _, tool := range tools {
		closed(tool.Name, tool.InputSchema)
		verb, _, _ := strings.Cut(tool.Name, "_")
		reads := slices.Contains([]string{"get", "list", "search", "wait"}, verb) && tool.Name != "get_credential"
		Equal(t, tool.Name+" readOnlyHint", tool.Annotations.ReadOnlyHint, reads)

		output, err := tool.OutputSchema.Resolve(nil)
		Must(t, err)
		Must(t, output.Validate(map[string]any{"error": map[string]any{"code": "not_found", "message": "No."}}))
		input, err := json.Marshal(tool.InputSchema)
		Must(t, err)
		size += len(tool.Name) + len(tool.Description) + len(input)
	}
	t.Logf("names, descriptions and input schemas of %d tools: %d bytes", len(tools), size)
	if size > 24_000 {
		t.Errorf("the model pays for %d bytes of tools on every turn", size)
	}
}

func TestTextAndStructureCarryTheSameFacts(t *testing.T) {
	t.Parallel()
	agent := Start(t).SetUp("USD").Connect(drive.Fields{"search_only": "on"})
	for _, tool := range []string{"get_wallet_connection", "get_wallet_balance"} {
		var result struct {
			Content           []struct{ Text string }
			StructuredContent json.RawMessage
		}
		Must(t, agent.Request(t.Context(), "tools/call", drive.Args{"name": tool}, &result))
		Equal(t, tool, result.Content[0].Text, string(result.StructuredContent))
		Contains(t, result.Content[0].Text, "/bind")
	}
}

func TestAnotherWalletsOperationLooksMissing(t *testing.T) {
	t.Parallel()
	s := Start(t)
	admin := s.SetUp("USD")
	other := s.Invite(admin, "Second", "USD")
	theirs, agent := admin.Connect(nil).Pay(1_00), other.Connect(nil)
	missing := theirs
	missing.OperationID = "op_0"

	for _, ask := range []func(op mcp.Envelope) error{
		func(op mcp.Envelope) error {
			return agent.Try("get_operation", drive.Args{"operationId": op.OperationID})
		},
		func(op mcp.Envelope) error { return agent.Try("execute_payment", drive.ThreeIDs(op)) },
		func(op mcp.Envelope) error {
			return agent.Request(t.Context(), "resources/read", drive.Args{"uri": "clink://operations/" + op.OperationID}, new(any))
		},
		func(op mcp.Envelope) error {
			return agent.Request(t.Context(), "resources/subscribe", drive.Args{"uri": "clink://operations/" + op.OperationID}, new(any))
		},
	} {
		Equal(t, "the refusal", ask(theirs), ask(missing))
		Contains(t, ask(theirs).Error(), "not_found")
	}
	Equal(t, "the approval page", other.Get(Link(t, theirs)).Status, http.StatusNotFound)
}

func TestEveryCallAndReadIsAudited(t *testing.T) {
	t.Parallel()
	s := Start(t)
	agent := s.SetUp("USD").Connect(AutoPay("5", "", ""), "payment:execute", "payment:autopay")
	op := agent.Pay(1_00)
	_ = agent.Try("get_wallet_balance", nil)
	_ = agent.Try("prepare_payment", drive.Args{"amount": "a lot"})
	_ = agent.Try("steal", nil)
	for _, uri := range []string{"clink://skill/rules", "clink://operations/op_0", "file:///nothing"} {
		_ = agent.Request(t.Context(), "resources/read", drive.Args{"uri": uri}, new(any))
	}
	Equal(t, "the log", strings.Split(Query[string](s,
		`SELECT group_concat(action || ' ' || subject || ' ' || outcome, ',' ORDER BY id) FROM audit WHERE connection_id <> wallet_id`), ","),
		[]string{
			"prepare_payment " + op.OperationID + " ok",
			"execute_payment " + op.OperationID + " ok",
			"get_wallet_balance  insufficient_scope",
			"prepare_payment  invalid_argument",
			"tools/call steal not_found",
			"resources/read clink://skill/rules ok",
			"resources/read clink://operations/{operationId} not_found",
			"resources/read  not_found",
		})
}

// waitOn starts a long-poll, and returns once the server has had time to take it up.
func waitOn(t *testing.T, agent *Agent, op mcp.Envelope) <-chan mcp.Envelope {
	t.Helper()
	answer := make(chan mcp.Envelope, 1)
	go func() {
		got, err := drive.Call[mcp.Envelope](t.Context(), agent.Agent, "get_operation", drive.Args{"operationId": op.OperationID, "maxWaitSeconds": 60})
		if err != nil {
			t.Error(err)
		}
		answer <- got
	}()
	Eventually(t, "the poll is waiting", func() bool {
		var stacks strings.Builder
		_ = pprof.Lookup("goroutine").WriteTo(&stacks, 1)
		return strings.Contains(stacks.String(), "operation.Await")
	})
	return answer
}

func TestAWaitIsWokenByTheOwnerAndNotByAnotherCallersCancel(t *testing.T) {
	owner := Start(t).SetUp("USD")
	agent, other := owner.Connect(nil), owner.Connect(nil)
	op := agent.Pay(1_00)
	answer := waitOn(t, agent, op)
	_, err := other.Send(t.Context(), []byte(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}`))
	Must(t, err)
	owner.Do(Link(t, op), "Approve", nil)
	Equal(t, "the answer", State(<-answer), "SUCCEEDED payment_succeeded")
}

func TestAStopAnswersWaitingPolls(t *testing.T) {
	s := Start(t)
	agent := s.SetUp("USD").Connect(nil)
	answer := waitOn(t, agent, agent.Pay(1_00))
	s.Stop()
	got := <-answer
	Equal(t, "the state", State(got), "REDIRECT_USER auto_pay_off")
	Equal(t, "the last message", got.Messages[1].Code, "unchanged")
}

func TestAWaitThatRunsOutSaysSo(t *testing.T) {
	t.Parallel()
	agent := Start(t, "LIMITS_MAX_WAIT=30ms").SetUp("USD").Connect(nil)
	args := drive.Args{"operationId": agent.Pay(1_00).OperationID, "maxWaitSeconds": 60}
	Contains(t, agent.Op("get_operation", args).Messages[1].Text, "Nothing changed")
	args["maxWaitSeconds"] = 61
	agent.Refused("invalid_argument", "get_operation", args)
}

func TestOriginAndHostAreChecked(t *testing.T) {
	t.Parallel()
	s := Start(t)
	agent := s.SetUp("USD").Connect(nil)
	for _, tc := range []struct {
		host, origin string
		status       int
		says         string
	}{
		{"", "", http.StatusOK, "result"},
		{s.Address, "http://" + s.Address, http.StatusOK, "result"},
		{"", "https://elsewhere.example", http.StatusForbidden, "other sites"},
		{"", "http://localhost:1", http.StatusForbidden, "other sites"},
		{"", "null", http.StatusForbidden, "other sites"},
		{"rebound.example", "", http.StatusForbidden, "set public_url"},
	} {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, agent.Endpoint, strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"ping"}`))
		Must(t, err)
		request.Host = cmp.Or(tc.host, request.Host)
		request.Header = http.Header{"Content-Type": {"application/json"}, "Authorization": {"bearer " + agent.Token}, "Origin": {tc.origin}}
		response, err := agent.HTTP.Do(request)
		Must(t, err)
		body, _ := io.ReadAll(response.Body)
		response.Body.Close()
		Equal(t, tc.host+" from "+tc.origin, response.StatusCode, tc.status)
		Contains(t, string(body), tc.says)
	}
}

func TestTheRulesHaveOneSource(t *testing.T) {
	t.Parallel()
	s := Start(t)
	agent := s.SetUp("USD").Connect(nil, "events:read")
	manifest := Call[mcp.Manifest](agent, "get_skill_manifest", drive.Args{"include_rules": true})
	var read struct{ Contents []struct{ Text string } }
	Must(t, agent.Request(t.Context(), "resources/read", drive.Args{"uri": manifest.RulesResource}, &read))
	Contains(t, manifest.Rules, "never pays twice")
	Equal(t, "the resource", read.Contents[0].Text, manifest.Rules)
	Contains(t, s.Stranger().Get("/SKILL.md").Body, manifest.Rules, "version: "+manifest.CurrentVersion, s.URL+"/mcp")

	for version, status := range map[string]string{
		"": "unknown", "latest": "unknown", "0.9": "unsupported", manifest.MinSupportedVersion: "outdated", manifest.CurrentVersion: "up_to_date",
	} {
		got := Call[mcp.Manifest](agent, "get_skill_manifest", drive.Args{"skill_version": version})
		Equal(t, "the status of "+version, got.Status+got.Rules, status)
	}
}
