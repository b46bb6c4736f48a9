package mcp

import (
	"bytes"
	"context"
	"encoding/json"
	"reflect"
	"slices"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"
	protocol "github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"purser/app/api/mcp/args"
	"purser/app/core/identity"
	"purser/app/core/spend"
)

// Effect is what calling a tool can do.
type Effect int

// The effects. Only a tool that can start a payment or a refund is marked destructive.
const (
	Reads Effect = iota
	Writes
	MovesMoney
)

func (e Effect) String() string {
	return [...]string{Reads: "Read-only.", Writes: "Moves no money.", MovesMoney: "Can move money."}[e]
}

// Tool is one definition, from which the schemas, the scope check, the
// annotations, the audit row and the reference page all follow.
type Tool struct {
	Name, Title, Description string
	Access
	Effect Effect
	// Idempotent is set for a write whose repeat does nothing more.
	Idempotent bool
	// OpenWorld is set for a tool that reaches merchants outside the wallet.
	OpenWorld bool
	// Widget is the URI of the resource that shows its result, if one does.
	Widget string

	Input *args.Shape
	// describe is put off until a client first lists the tools, as it is most of the work of a start.
	describe func() protocol.Tool
	run      func(ctx context.Context, caller identity.Caller, arguments []byte) (any, error)
}

// none is the input of a tool that takes no arguments.
type none struct{}

// define completes a tool with its handler, whose types give its schemas.
func define[In, Out any](tool Tool, handle func(context.Context, identity.Caller, In) (Out, error)) Tool {
	tool.Input = args.For[In]()
	tool.describe = sync.OnceValue(func() protocol.Tool { return tool.listing(outputSchema[Out]()) })
	tool.run = func(ctx context.Context, caller identity.Caller, arguments []byte) (any, error) {
		var in In
		if err := tool.Input.Decode(arguments, &in); err != nil {
			return nil, err
		}
		return handle(ctx, caller, in)
	}
	return tool
}

func (t Tool) listing(output *jsonschema.Schema) protocol.Tool {
	var meta *protocol.Meta
	if t.Widget != "" {
		meta = &protocol.Meta{AdditionalFields: map[string]any{"ui": map[string]string{"resourceUri": t.Widget}}}
	}
	return protocol.Tool{
		Meta: meta,
		Name: t.Name, Title: t.Title, Description: t.Description,
		RawInputSchema: must(json.Marshal(t.Input.Schema())), RawOutputSchema: must(json.Marshal(output)),
		Annotations: protocol.ToolAnnotation{
			ReadOnlyHint: new(t.Effect == Reads), DestructiveHint: new(t.Effect == MovesMoney),
			IdempotentHint: new(t.Effect == Reads || t.Idempotent), OpenWorldHint: new(t.OpenWorld),
		},
	}
}

type refused struct {
	Error Refusal `json:"error"`
}

func (s *Server) toolHandler(tool Tool) server.ToolHandlerFunc {
	return func(ctx context.Context, request protocol.CallToolRequest) (*protocol.CallToolResult, error) {
		ex := exchangeOf(ctx)
		var result any
		err := s.perform(ex, tool.Name, tool.Access, func(ctx context.Context) (err error) {
			result, err = tool.run(ctx, ex.caller, request.Params.RawArguments)
			return err
		})
		if err != nil {
			result = refused{s.refusal(ex.request.Context(), err)}
		}
		// Some hosts show the model only the text, others only the structure, so they are the same.
		encoded := encode(result)
		return &protocol.CallToolResult{
			Content: []protocol.Content{protocol.NewTextContent(string(encoded))}, RawStructuredContent: encoded, IsError: err != nil,
		}, nil
	}
}

// encode writes JSON for a model to read, so a link's & stays an &.
func encode(view any) []byte {
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(view); err != nil {
		panic(err) // views are plain structs
	}
	return bytes.TrimSpace(buffer.Bytes())
}

// outputSchema describes Out or a refusal, as some clients check refusals against it too.
func outputSchema[Out any]() *jsonschema.Schema {
	options := &jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[json.RawMessage](): {Type: "object"},
		reflect.TypeFor[spend.Verdict]():   {AnyOf: []*jsonschema.Schema{{Type: "boolean"}, {Type: "string"}, {Type: "null"}}},
	}}
	schema := must(jsonschema.For[Out](options))
	schema.Properties["error"], schema.Required = must(jsonschema.For[Refusal](nil)), nil
	loosen(schema)
	return schema
}

// loosen lets results gain fields, and gives each property one type: views
// leave out what is unset rather than send null.
func loosen(schema *jsonschema.Schema) {
	if schema == nil {
		return
	}
	if types := slices.DeleteFunc(schema.Types, func(name string) bool { return name == "null" }); len(types) == 1 {
		schema.Type, schema.Types = types[0], nil
	}
	schema.AdditionalProperties = nil
	loosen(schema.Items)
	for _, property := range schema.Properties {
		loosen(property)
	}
}

// must is for errors that only a mistake in a definition can cause.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
