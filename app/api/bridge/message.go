package bridge

import (
	"bytes"
	"encoding/json"
	"fmt"

	protocol "github.com/mark3labs/mcp-go/mcp"

	"purser/app/base/fault"
	"purser/app/base/weburl"
)

// message is any JSON-RPC message. Its parts stay as they were written.
type message struct {
	JSONRPC string             `json:"jsonrpc"`
	ID      json.RawMessage    `json:"id,omitempty"`
	Method  protocol.MCPMethod `json:"method,omitempty"`
	Params  json.RawMessage    `json:"params,omitempty"`
	Result  json.RawMessage    `json:"result,omitempty"`
	Error   json.RawMessage    `json:"error,omitempty"`
}

var noID = json.RawMessage("null")

func (m *message) isRequest() bool { return m.Method != "" && m.ID != nil }

func (m *message) isAnswer() bool {
	return m.JSONRPC == protocol.JSONRPC_VERSION && (m.Result != nil || m.Error != nil)
}

// params is the little of a call's parameters that the bridge reads.
type params struct {
	RequestID json.RawMessage `json:"requestId"`
	Meta      struct {
		Version string `json:"io.modelcontextprotocol/protocolVersion"`
	} `json:"_meta"`
}

func (m *message) params() (p params) {
	_ = json.Unmarshal(m.Params, &p) // the server says what is wrong with them
	return p
}

// Each failure tells the agent whether the server may have acted on the call.

func notSent(cause error) error {
	return fault.New("not_sent", "This call was not carried out, and nothing changed: %v", cause)
}

func unknown(cause error) error {
	return fault.New("result_unknown", "The wallet may have received this call, but no answer came, so its result is unknown. "+
		"Read what you began before you retry; do not start a new purchase. The cause: %v", cause)
}

// failure is the answer that the bridge gives in the server's place.
func failure(id json.RawMessage, code int, err error) message {
	type data struct {
		Code    fault.Code `json:"code"`
		Message string     `json:"message"`
	}
	refusal, ok := fault.From(err)
	if !ok {
		return failure(id, code, unknown(err))
	}
	if id == nil {
		id = noID
	}
	details, _ := json.Marshal(protocol.JSONRPCErrorDetails{Code: code, Message: refusal.Message, Data: data{refusal.Code, refusal.Message}})
	return message{JSONRPC: protocol.JSONRPC_VERSION, ID: id, Error: details}
}

// statusError quotes an HTTP answer that is not what was asked for.
func statusError(status string, body []byte) error {
	return fmt.Errorf("the server answered %s: %.500s", status, bytes.TrimSpace(body))
}

func unreachable(site weburl.Site, err error) error {
	return fmt.Errorf("no wallet answers at %s; start it, or check the address (%w)", site, err)
}
