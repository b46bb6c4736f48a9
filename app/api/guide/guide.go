// Package guide writes the integration guide from the code's own tables and a
// deployment's live settings, so that it cannot drift from either.
package guide

import (
	"cmp"
	_ "embed"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"text/template"

	"purser/app/api/mcp"
	"purser/app/base/weburl"
	"purser/app/core/client"
	"purser/app/core/identity"
	"purser/app/core/link"
	"purser/app/core/operation"
	"purser/app/core/spend"
	"purser/app/flow/travel"
)

// Deployment is what the guide describes.
type Deployment struct {
	Site      weburl.Site
	Sandbox   bool
	Tools     []mcp.Tool
	Resources []mcp.Resource
	Clients   []client.Client
	Settings  []Setting
}

// Setting is one limit or window.
type Setting struct{ Key, Value string }

//go:embed guide.md
var source string

// Markdown returns the guide.
func Markdown(d Deployment) string {
	var text strings.Builder
	guide := template.Must(template.New("guide").Funcs(template.FuncMap{
		"code": code, "arguments": arguments, "fields": fields,
		"cell":     strings.NewReplacer("|", `\|`, "<", `\<`, "[", `\[`, "*", `\*`, "\n", " ").Replace,
		"scopes":   func() []identity.ScopeInfo { return identity.ScopeTable },
		"kinds":    func() map[operation.Kind]identity.Scopes { return operation.ReadScopes },
		"failures": func() []travel.Failure { return travel.Failures },
		"finals":   func() []travel.Status { return travel.FinalStatuses },
		"funds":    func() []spend.Funds { return spend.AllFunds },
	}).Parse(source))
	if err := guide.Execute(&text, d); err != nil {
		panic(err) // the template and its data are both fixed
	}
	return text.String()
}

// Needing names the tools that need a scope. No scope names those that every credential sees.
func (d Deployment) Needing(scope identity.Scopes) []string {
	var names []string
	for _, tool := range d.Tools {
		if tool.Scopes&scope != 0 || tool.Scopes == scope {
			names = append(names, tool.Name)
		}
	}
	return names
}

// HasTravel reports whether there is a supplier.
func (d Deployment) HasTravel() bool { return len(d.Needing(identity.TravelOrder)) > 0 }

// Messages are the outbound messages, by type.
func (Deployment) Messages() map[string]reflect.Type {
	return map[string]reflect.Type{"link.result": reflect.TypeFor[link.Result](), "travel_order.final": reflect.TypeFor[travel.FinalMessage]()}
}

func code(names []string) string {
	if len(names) == 0 {
		return "none"
	}
	return "`" + strings.Join(names, "`, `") + "`"
}

func fields(message reflect.Type) (names []string) {
	for field := range message.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		names = append(names, name)
	}
	return names
}

type argument struct {
	Name, Type, Notes string
	Required          bool
}

func arguments(tool mcp.Tool) []argument {
	schema := tool.Input.Schema()
	var list []argument
	for _, name := range schema.PropertyOrder {
		property := schema.Properties[name]
		notes := property.Description
		if property.Enum != nil {
			notes += " One of " + code(strings.Fields(strings.Trim(fmt.Sprint(property.Enum), "[]"))) + "."
		}
		if inner := cmp.Or(property.Items, property); inner.PropertyOrder != nil {
			notes += " Fields: " + code(inner.PropertyOrder) + "."
		}
		list = append(list, argument{name, property.Type, strings.TrimSpace(notes), slices.Contains(schema.Required, name)})
	}
	return list
}
