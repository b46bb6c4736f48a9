package ucp

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"sync/atomic"
	"time"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"

	"purser/app/provider/ucp/wire"
)

const (
	// An event stream may be resumed, so the HTTP client's own timeout does not bound a call.
	mcpTimeout = 30 * time.Second
	// discoveryFailed is UCP's JSON-RPC code for a platform profile that the merchant could not use.
	discoveryFailed = -32001
	notInitialized  = -32002
)

// statusWatcher notes the last HTTP status, which UCP makes the first word on an error and the MCP library drops.
type statusWatcher struct {
	next http.RoundTripper
	last atomic.Int32
}

func (w *statusWatcher) RoundTrip(request *http.Request) (*http.Response, error) {
	w.last.Store(0)
	response, err := w.next.RoundTrip(request)
	if err == nil {
		w.last.Store(int32(response.StatusCode))
	}
	return response, err
}

// sendMCP calls a tool at once, as UCP's examples and its other clients do. Only a
// server that turns the call away for want of a session is given MCP's handshake.
func sendMCP(ctx context.Context, httpClient *http.Client, endpoint *url.URL, op wire.Operation, arguments wire.Arguments) (json.RawMessage, error) {
	ctx, cancel := context.WithTimeout(ctx, mcpTimeout)
	defer cancel()
	watched, watcher := *httpClient, &statusWatcher{next: httpClient.Transport}
	if watcher.next == nil {
		watcher.next = http.DefaultTransport
	}
	watched.Transport = watcher
	stream, err := transport.NewStreamableHTTP(endpoint.String(), transport.WithHTTPBasicClient(&watched), transport.WithHTTPLogger(slog.New(slog.DiscardHandler)))
	if err != nil {
		return nil, cleanError{err}
	}
	defer stream.Close()

	request := transport.JSONRPCRequest{
		JSONRPC: mcp.JSONRPC_VERSION, ID: mcp.NewRequestId(op.Name), Method: string(mcp.MethodToolsCall),
		Params: mcp.CallToolParams{Name: op.Name, Arguments: arguments}, Header: headers(arguments.Meta),
	}
	response, err := stream.SendRequest(ctx, request)
	status := int(watcher.last.Load())
	if wantsSession(status, response) && initialize(ctx, stream) == nil {
		response, err = stream.SendRequest(ctx, request)
		status = int(watcher.last.Load())
	}
	switch {
	case err == nil && response != nil && response.Error != nil:
		return nil, rpcFailure(status, response.Error)
	case status >= http.StatusMultipleChoices:
		return nil, httpFailure(status, nil)
	case err != nil:
		return nil, unreached(err)
	case response == nil, response.ID.String() != request.ID.String():
		return nil, nonsense("it answers no request of the wallet's")
	}
	return toolResult(response.Result)
}

// wantsSession knows how MCP's SDKs refuse a call that came with no handshake.
func wantsSession(status int, response *transport.JSONRPCResponse) bool {
	if status == http.StatusOK && response != nil && response.Error != nil {
		return slices.Contains([]int{0, mcp.INVALID_REQUEST, notInitialized}, response.Error.Code)
	}
	return status == http.StatusBadRequest || status == http.StatusNotFound
}

func initialize(ctx context.Context, stream transport.Interface) error {
	session := client.NewClient(stream)
	if err := session.Start(ctx); err != nil {
		return err
	}
	_, err := session.Initialize(ctx, mcp.InitializeRequest{Params: mcp.InitializeParams{
		ProtocolVersion: mcp.LATEST_LEGACY_PROTOCOL_VERSION, ClientInfo: mcp.Implementation{Name: userAgent, Version: wire.Current},
	}})
	return err
}

func rpcFailure(status int, sent *mcp.JSONRPCErrorDetails) error {
	data, _ := json.Marshal(sent.Data)
	definite := status >= http.StatusBadRequest || slices.Contains([]int{discoveryFailed, mcp.INVALID_PARAMS, mcp.METHOD_NOT_FOUND}, sent.Code)
	if !definite || isPassing(status) {
		return fmt.Errorf("the merchant answered HTTP %d with JSON-RPC error %d: %s", status, sent.Code, clean(sent.Message, maxNoticeRunes))
	}
	return problem(data, wire.Problem{Code: Rejected, Content: sent.Message})
}

func toolResult(raw json.RawMessage) (json.RawMessage, error) {
	var result struct {
		Structured json.RawMessage `json:"structuredContent"`
		IsError    bool            `json:"isError"`
	}
	if err := json.Unmarshal(raw, &result); err != nil || result.Structured == nil {
		return nil, nonsense("it has no structured content: " + string(raw))
	}
	if result.IsError && failure(result.Structured) == nil {
		return nil, nonsense("it is marked as an error, and is not one")
	}
	return result.Structured, nil
}
