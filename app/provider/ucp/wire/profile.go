package wire

import (
	"encoding/json"
	"net/http"
	"strings"
)

// ProfilePath is where a business serves its profile.
const ProfilePath = "/.well-known/ucp"

// The shopping service, its transports and its capabilities.
const (
	Shopping = "dev.ucp.shopping"
	REST     = "rest"
	MCP      = "mcp"

	CapabilitySearch      = Shopping + ".catalog.search"
	CapabilityLookup      = Shopping + ".catalog.lookup"
	CapabilityCheckout    = Shopping + ".checkout"
	CapabilityFulfillment = Shopping + ".fulfillment"
	CapabilityOrder       = Shopping + ".order"
)

// Profile says what a business or a platform speaks.
type Profile struct {
	UCP Header `json:"ucp"`
}

// Header is the "ucp" member of a profile or an answer.
type Header struct {
	Version           string            `json:"version"`
	Status            string            `json:"status,omitempty"`
	SupportedVersions map[string]string `json:"supported_versions,omitempty"`
	Services          Registry          `json:"services,omitzero"`
	Capabilities      Registry          `json:"capabilities,omitzero"`
	PaymentHandlers   Registry          `json:"payment_handlers,omitzero"`
}

// Registry lists entities by their reverse-domain names.
type Registry map[string][]Entity

// Entity is a service, a capability or a payment handler.
type Entity struct {
	ID        string `json:"id,omitempty"`
	Version   string `json:"version"`
	Spec      string `json:"spec,omitempty"`
	Schema    string `json:"schema,omitempty"`
	Transport string `json:"transport,omitempty"`
	Endpoint  string `json:"endpoint,omitempty"`
	// Extends is one name or a list of them.
	Extends json.RawMessage `json:"extends,omitempty"`
}

// NewProfile declares every capability above at one release, with no payment handler. A platform has no endpoints.
func NewProfile(version, restEndpoint, mcpEndpoint string) Profile {
	site := "https://ucp.dev/" + version
	overview := site + "/specification/overview"
	header := Header{Version: version, Capabilities: Registry{}, PaymentHandlers: Registry{}, Services: Registry{Shopping: {
		{Version: version, Spec: overview, Transport: REST, Schema: site + "/services/shopping/rest.openapi.json", Endpoint: restEndpoint},
		{Version: version, Spec: overview, Transport: MCP, Schema: site + "/services/shopping/mcp.openrpc.json", Endpoint: mcpEndpoint},
	}}}
	for _, name := range []string{CapabilitySearch, CapabilityLookup, CapabilityCheckout, CapabilityFulfillment, CapabilityOrder} {
		short := strings.TrimPrefix(name, Shopping+".")
		entity, page := Entity{Version: version}, strings.ReplaceAll(short, ".", "/")
		if name == CapabilityFulfillment {
			entity.Extends = json.RawMessage(`"` + CapabilityCheckout + `"`)
		} else if version != Previous {
			page = "shopping/" + page
		}
		entity.Spec, entity.Schema = site+"/specification/"+page, site+"/schemas/shopping/"+strings.ReplaceAll(short, ".", "_")+".json"
		header.Capabilities[name] = []Entity{entity}
	}
	return Profile{header}
}

// ServeHTTP publishes the profile, cacheable as UCP requires.
func (p Profile) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "public, max-age=300")
	_ = json.NewEncoder(w).Encode(p)
}

// NewHeader begins a successful answer that uses the capabilities.
func NewHeader(version string, capabilities ...string) Header {
	header := Header{Version: version, Status: "success", Capabilities: Registry{}}
	for _, name := range capabilities {
		header.Capabilities[name] = []Entity{{Version: version}}
	}
	return header
}
