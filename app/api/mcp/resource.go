package mcp

import (
	"context"
	"strings"

	protocol "github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"purser/app/base/fault"
	"purser/app/core/audit"
	"purser/app/core/identity"
)

const maxSubscriptions = 50

var errNoResource = fault.New(fault.NotFound, "There is no such resource.")

// Resource is one resource, or a template of them if its URI ends in a {variable}.
type Resource struct {
	URI, Name, Description, MIMEType string
	Access

	read func(ctx context.Context, caller identity.Caller, variable string) (string, error)
}

func (r Resource) match(uri string) (variable string, ok bool) {
	prefix, _, isTemplate := strings.Cut(r.URI, "{")
	variable, ok = strings.CutPrefix(uri, prefix)
	return variable, ok && isTemplate == (variable != "")
}

func (s *Server) register(library *server.MCPServer, r Resource) {
	read := func(ctx context.Context, request protocol.ReadResourceRequest) ([]protocol.ResourceContents, error) {
		text, err := s.read(ctx, protocol.MethodResourcesRead, request.Params.URI)
		if err != nil {
			return nil, server.NewHandlerError(s.rpcRefusal(ctx, nil, request.Params.URI, err))
		}
		return []protocol.ResourceContents{protocol.TextResourceContents{URI: request.Params.URI, MIMEType: r.MIMEType, Text: text}}, nil
	}
	if strings.Contains(r.URI, "{") {
		library.AddResourceTemplate(protocol.NewResourceTemplate(r.URI, r.Name,
			protocol.WithTemplateDescription(r.Description), protocol.WithTemplateMIMEType(r.MIMEType)), read)
		return
	}
	library.AddResource(protocol.NewResource(r.URI, r.Name, protocol.WithResourceDescription(r.Description), protocol.WithMIMEType(r.MIMEType)), read)
}

func (s *Server) read(ctx context.Context, method protocol.MCPMethod, uri string) (text string, err error) {
	ex := exchangeOf(ctx)
	for _, r := range s.resources {
		if variable, ok := r.match(uri); ok {
			err = s.perform(ex, string(method), r.Access, func(ctx context.Context) (err error) {
				audit.About(ctx, r.URI)
				text, err = r.read(ctx, ex.caller, variable)
				return err
			})
			return text, err
		}
	}
	return "", s.perform(ex, string(method), Access{Walletless: true}, func(context.Context) error { return errNoResource })
}

// checkSubscribe refuses what a read would refuse, so that subscribing cannot
// probe for ids. The library itself accepts any URI.
func (s *Server) checkSubscribe(ctx context.Context, id any, request *protocol.SubscribeRequest) {
	if _, err := s.read(ctx, protocol.MethodResourcesSubscribe, request.Params.URI); err != nil {
		exchangeOf(ctx).answer(s.rpcRefusal(ctx, id, request.Params.URI, err).response)
	}
}

// checkListen does the same for the newer protocol. Nothing is ever pushed, so
// the acknowledgement promises nothing and the stream ends at once.
func (s *Server) checkListen(ctx context.Context, id any, request *protocol.SubscriptionsListenRequest) {
	uris := request.Params.Notifications.ResourceSubscriptions
	request.Params.Notifications.ResourceSubscriptions = nil
	if len(uris) > maxSubscriptions {
		tooMany := fault.New(fault.Invalid, "resourceSubscriptions must have at most %d items.", maxSubscriptions)
		exchangeOf(ctx).answer(s.rpcRefusal(ctx, id, "", tooMany).response)
		return
	}
	for _, uri := range uris {
		if _, err := s.read(ctx, protocol.MethodSubscriptionsListen, uri); err != nil {
			exchangeOf(ctx).answer(s.rpcRefusal(ctx, id, uri, err).response)
			return
		}
	}
}

// rpcError is a refusal as a JSON-RPC error, for methods that have no isError.
type rpcError struct{ response protocol.JSONRPCError }

func (e rpcError) Error() string                       { return e.response.Error.Message }
func (e rpcError) JSONRPCError() protocol.JSONRPCError { return e.response }

func (s *Server) rpcRefusal(ctx context.Context, id any, uri string, err error) rpcError {
	refusal, code := s.refusal(ctx, err), protocol.INVALID_PARAMS
	switch {
	case refusal.Code == fault.Internal:
		code = protocol.INTERNAL_ERROR
	case refusal.Code == fault.NotFound && !protocol.IsModernProtocol(server.RequestProtocolVersion(ctx)):
		code = protocol.RESOURCE_NOT_FOUND
	}
	message := strings.TrimSpace(refusal.Message + " " + refusal.LinkURL)
	data := struct {
		Refusal
		URI string `json:"uri,omitempty"`
	}{refusal, uri}
	return rpcError{protocol.NewJSONRPCError(protocol.NewRequestId(id), code, message, data)}
}
