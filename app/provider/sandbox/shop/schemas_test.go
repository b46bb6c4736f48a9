package shop_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/uuid"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"purser/app/apptest"
	"purser/app/provider/ucp/wire"
)

// published is one release's schemas and service definitions.
type published struct {
	t      *testing.T
	folder string
	// compilers has one for answers, under "", and one for each kind of request.
	compilers map[string]*jsonschema.Compiler
}

const publishedAt = "https://ucp.dev/"

func loadPublished(t *testing.T, version string) *published {
	t.Helper()
	root := os.Getenv("UCP_SCHEMAS")
	if root == "" {
		apptest.Lacking(t, "UCP's schemas, in the folder that UCP_SCHEMAS names")
	}
	folder := map[string]string{wire.Current: "2026-08-22-draft", wire.Previous: "2026-04-08"}[version]
	return &published{t, filepath.Join(root, folder), map[string]*jsonschema.Compiler{}}
}

// loader reads a published file as it applies to one kind of request.
type loader struct{ folder, request string }

func (l loader) Load(url string) (any, error) {
	content, err := os.ReadFile(filepath.Join(l.folder, strings.TrimPrefix(url, publishedAt)))
	if err != nil {
		return nil, err
	}
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(content))
	if err == nil && l.request != "" {
		annotate(document, l.request)
	}
	return document, err
}

// annotate applies the ucp_request annotations. A member marked omit is forbidden.
func annotate(node any, request string) {
	if list, ok := node.([]any); ok {
		for _, item := range list {
			annotate(item, request)
		}
	}
	schema, _ := node.(map[string]any)
	for _, child := range schema {
		annotate(child, request)
	}
	properties, _ := schema["properties"].(map[string]any)
	for name, property := range properties {
		rule := member(property, "ucp_request")
		if byRequest, ok := rule.(map[string]any); ok {
			rule = byRequest[request]
		}
		if rule == nil {
			continue
		}
		required, _ := schema["required"].([]any)
		required = slices.DeleteFunc(append([]any{}, required...), func(other any) bool { return other == name })
		switch {
		case rule == "required":
			required = append(required, name)
		case rule == "omit" && name == "destinations":
			// A method omits them in general, and allows them again if it ships.
			properties[name] = true
		case rule == "omit":
			properties[name] = false
		}
		schema["required"] = required
	}
}

func member(value any, path ...string) any {
	for _, name := range path {
		object, _ := value.(map[string]any)
		value = object[name]
	}
	return value
}

func decode(content []byte) any {
	value, _ := jsonschema.UnmarshalJSON(bytes.NewReader(content))
	return value
}

func (p *published) validate(request, location string, value any) error {
	if p.compilers[request] == nil {
		p.compilers[request] = jsonschema.NewCompiler()
		p.compilers[request].AssertFormat()
		p.compilers[request].UseLoader(loader{p.folder, request})
	}
	schema, err := p.compilers[request].Compile(publishedAt + location)
	if err != nil {
		return err
	}
	return schema.Validate(value)
}

func (p *published) check(request, location string, value any) {
	p.t.Helper()
	if err := p.validate(request, location, value); err != nil {
		text, _ := json.Marshal(value)
		p.t.Errorf("%v\nin %s", err, text)
	}
}

const (
	openRPC         = "services/shopping/mcp.openrpc.json"
	openAPI         = "services/shopping/rest.openapi.json"
	withFulfillment = "schemas/shopping/fulfillment.json#/$defs/dev.ucp.shopping.checkout"
)

func (p *published) document(location string) any {
	document, err := loader{folder: p.folder}.Load(location)
	apptest.Must(p.t, err)
	return document
}

// checkCheckouts adds the fulfillment extension, which the service definitions leave out.
func (p *published) checkCheckouts(operation string, sent, answered any) {
	if verb, ok := strings.CutSuffix(operation, "_checkout"); ok && sent != nil {
		p.check(verb, withFulfillment, sent)
	}
	if strings.HasSuffix(operation, "_checkout") && member(answered, "id") != nil {
		p.check("", withFulfillment, answered)
	}
}

// checkExchange holds a request and its answer to the service definition, and returns the operation's name.
func (p *published) checkExchange(e exchange) string {
	if strings.HasSuffix(e.path, "/mcp") {
		return p.checkMCP(decode(e.sent), decode(e.answered))
	}
	for path, item := range member(p.document(openAPI), "paths").(map[string]any) {
		definition := member(item, strings.ToLower(e.method))
		if definition == nil || !regexp.MustCompile(strings.ReplaceAll(path, "{id}", "[^/]+")+"$").MatchString(e.path) {
			continue
		}
		name := member(definition, "operationId").(string)
		verb, _, _ := strings.Cut(name, "_")
		at := fmt.Sprintf("%s#/paths/%s/%s", openAPI, strings.NewReplacer("/", "~1", "{", "%7B", "}", "%7D").Replace(path), strings.ToLower(e.method))
		for _, parameter := range member(definition, "parameters").([]any) {
			header := member(p.document(openAPI), strings.Split(member(parameter, "$ref").(string), "/")[1:]...)
			value := e.header.Get(member(header, "name").(string))
			if member(header, "required") == true && (value == "" || member(header, "schema", "format") == "uuid" && uuid.Validate(value) != nil) {
				p.t.Errorf("%s: header %s is %q", name, member(header, "name"), value)
			}
		}
		if member(definition, "requestBody") != nil {
			p.check(verb, at+"/requestBody/content/application~1json/schema", decode(e.sent))
		}
		if e.status < http.StatusBadRequest { // UCP publishes no schema for the others
			for status := range member(definition, "responses").(map[string]any) {
				p.check("", at+"/responses/"+status+"/content/application~1json/schema", decode(e.answered))
			}
		}
		p.checkCheckouts(name, decode(e.sent), decode(e.answered))
		return name
	}
	p.t.Errorf("UCP has no %s %s", e.method, e.path)
	return ""
}

func (p *published) checkMCP(request, response any) string {
	name, _ := member(request, "params", "name").(string)
	verb, _, _ := strings.Cut(name, "_")
	arguments, result := member(request, "params", "arguments"), member(response, "result", "structuredContent")
	methods := member(p.document(openRPC), "methods").([]any)
	i := slices.IndexFunc(methods, func(method any) bool { return member(method, "name") == name })
	if i < 0 {
		p.t.Fatalf("UCP has no tool %q", name)
	}
	for j, parameter := range member(methods[i], "params").([]any) {
		p.check(verb, fmt.Sprintf("%s#/methods/%d/params/%d/schema", openRPC, i, j), member(arguments, member(parameter, "name").(string)))
	}
	if member(response, "error") == nil {
		p.check("", fmt.Sprintf("%s#/methods/%d/result/schema", openRPC, i), result)
	}
	p.checkCheckouts(name, member(arguments, "checkout"), result)
	// Only the newer release has a schema for the envelope.
	if _, err := os.Stat(filepath.Join(p.folder, "schemas/transports/mcp_tool_call.json")); err == nil {
		p.check("", "schemas/transports/mcp_tool_call.json", request)
		p.check("", "schemas/transports/mcp_tool_call.json", response)
	}
	return name
}

func TestTheSchemaCheckRefusesWhatUCPDoes(t *testing.T) {
	for _, version := range wire.Versions {
		p := loadPublished(t, version)
		const line = `"line_items":[{"item":{"id":"mug"},"quantity":1}]`
		apptest.Must(t, p.validate("create", withFulfillment, decode([]byte(`{`+line+`}`))))
		for request, body := range map[string]string{
			"create":   `{` + line + `,"currency":"USD"}`,
			"update":   `{` + line + `,"fulfillment":{"methods":[{"type":"shipping"}]}}`,
			"complete": `{}`,
			"":         `{` + line + `}`,
		} {
			if p.validate(request, withFulfillment, decode([]byte(body))) == nil {
				t.Errorf("%s accepts %s for %q", version, body, request)
			}
		}
	}
}
