package drive

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"

	"purser/app/api/mcp"
)

// Agent calls the MCP endpoint with plain JSON-RPC.
type Agent struct {
	Endpoint string
	Token    string
	HTTP     *http.Client
}

// Args are a tool's arguments, as loose as a model's.
type Args map[string]any

// Refusal is a tool's isError result, or a JSON-RPC error's data.
type Refusal struct {
	Code    string `json:"code"`
	Message string `json:"message"`
	LinkURL string `json:"link_url"`
}

func (r *Refusal) Error() string { return r.Code + ": " + r.Message }

// StatusError is an answer other than 200.
type StatusError struct {
	Status    int
	Challenge string
	Body      string
}

func (e *StatusError) Error() string { return fmt.Sprintf("HTTP %d: %s", e.Status, e.Body) }

// Request makes one JSON-RPC request, and decodes its result.
func (a *Agent) Request(ctx context.Context, method string, params Args, result any) error {
	message, err := json.Marshal(Args{"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
	if err != nil {
		return err
	}
	body, err := a.Send(ctx, message)
	if err != nil {
		return err
	}
	var answer struct {
		Result json.RawMessage
		Error  *struct {
			Code    int
			Message string
			Data    *Refusal
		}
	}
	switch err := json.Unmarshal(body, &answer); {
	case err != nil:
		return err
	case answer.Error == nil:
		return json.Unmarshal(answer.Result, result)
	case answer.Error.Data != nil:
		return answer.Error.Data
	}
	return fmt.Errorf("JSON-RPC error %d: %s", answer.Error.Code, answer.Error.Message)
}

// Send posts a message as it is.
func (a *Agent) Send(ctx context.Context, message []byte) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, a.Endpoint, bytes.NewReader(message))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json, text/event-stream")
	if a.Token != "" {
		request.Header.Set("Authorization", "Bearer "+a.Token)
	}
	response, err := a.HTTP.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode/100 != 2 {
		err = &StatusError{response.StatusCode, response.Header.Get("WWW-Authenticate"), string(body)}
	}
	return body, err
}

// Call calls a tool, and decodes its structured result. A refusal comes back as a *Refusal.
func Call[Result any](ctx context.Context, a *Agent, tool string, args Args) (Result, error) {
	var result Result
	var answer struct {
		StructuredContent json.RawMessage
		IsError           bool
	}
	if err := a.Request(ctx, "tools/call", Args{"name": tool, "arguments": args}, &answer); err != nil {
		return result, err
	}
	if answer.IsError {
		var refused struct{ Error Refusal }
		if err := json.Unmarshal(answer.StructuredContent, &refused); err != nil {
			return result, err
		}
		return result, &refused.Error
	}
	err := json.Unmarshal(answer.StructuredContent, &result)
	return result, err
}

// ThreeIDs are the arguments that continue an Operation at its next action.
func ThreeIDs(op mcp.Envelope) Args {
	return Args{"operationId": op.OperationID, "actionId": op.NextAction.ID, "expectedRevision": op.NextAction.ExpectedRevision}
}
