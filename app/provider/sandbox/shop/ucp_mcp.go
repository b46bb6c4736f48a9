package shop

import (
	"context"
	"encoding/json"
	"log/slog"
	"net/http"
	"reflect"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"purser/app/provider/ucp/wire"
)

// mcpHandler is built on first use, as most wallets never need it.
func (s *Shop) mcpHandler(version string) http.HandlerFunc {
	transport := sync.OnceValue(func() http.Handler {
		library := server.NewMCPServer("sandbox-shop", version, server.WithToolCapabilities(false))
		for _, op := range s.operations() {
			library.AddTool(op.describe(), s.toolHandler(version, op))
		}
		// The Host is checked for the whole site.
		return server.NewStreamableHTTPServer(library, server.WithStateLess(true), server.WithDisableStreaming(true),
			server.WithDisableLocalhostProtection(true), server.WithStreamableHTTPLogger(slog.New(slog.DiscardHandler)))
	})
	return func(w http.ResponseWriter, r *http.Request) {
		// There are no sessions, and a made-up id must not tie two callers together.
		r.Header.Del(server.HeaderKeySessionID)
		w.Header().Set("Cache-Control", "no-store")
		transport().ServeHTTP(w, r)
	}
}

func (s *Shop) toolHandler(version string, op operation) server.ToolHandlerFunc {
	return func(ctx context.Context, call mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		var arguments wire.Arguments
		if err := call.BindArguments(&arguments); err != nil {
			return nil, server.NewHandlerError(badRequest("The arguments cannot be read: " + tidy(err.Error())))
		}
		if arguments.Meta.IdempotencyKey == "" && (op.Operation == wire.CompleteCheckout || op.Operation == wire.CancelCheckout) {
			return nil, server.NewHandlerError(badRequest("This call needs an idempotency-key in meta."))
		}
		result, rejected := s.serve(ctx, op, request{op.Operation, arguments.Meta, version, arguments.ID, *arguments.Body(op.Operation)})
		if rejected != nil {
			return nil, server.NewHandlerError(rejected)
		}
		return mcp.NewToolResultStructuredOnly(result), nil
	}
}

// JSONRPCError implements server.JSONRPCErrorProvider.
func (r *rejection) JSONRPCError() mcp.JSONRPCError {
	return mcp.JSONRPCError{Error: mcp.JSONRPCErrorDetails{Code: r.rpcCode, Message: r.Content, Data: r.Problem}}
}

func (op operation) describe() mcp.Tool {
	input := &jsonschema.Schema{Type: "object", Required: []string{"meta"}, Properties: map[string]*jsonschema.Schema{"meta": schemaOf(reflect.TypeFor[wire.Meta]())}}
	if op.TakesID() {
		input.Required, input.Properties["id"] = append(input.Required, "id"), &jsonschema.Schema{Type: "string"}
	}
	if op.input != nil {
		input.Required, input.Properties[op.Argument] = append(input.Required, op.Argument), schemaOf(op.input)
	}
	raw, err := json.Marshal(input)
	if err != nil {
		panic(err)
	}
	tool := mcp.NewToolWithRawSchema(op.Name, op.summary, raw)
	tool.Annotations = mcp.ToolAnnotation{ReadOnlyHint: new(!op.Keyed), DestructiveHint: new(op.Operation == wire.CompleteCheckout)}
	return tool
}

// schemaOf describes a wire type. Its objects are open, as UCP's are.
func schemaOf(t reflect.Type) *jsonschema.Schema {
	schema, err := jsonschema.ForType(t, &jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
		// Only answers have options.
		reflect.TypeFor[wire.Option](): {Type: "object"},
	}})
	if err != nil {
		panic(err)
	}
	var open func(*jsonschema.Schema)
	open = func(schema *jsonschema.Schema) {
		schema.AdditionalProperties = nil
		for _, property := range schema.Properties {
			open(property)
		}
		if schema.Items != nil {
			open(schema.Items)
		}
	}
	open(schema)
	return schema
}
