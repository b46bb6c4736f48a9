package oauth

import (
	"net/http"

	"purser/app/core/identity"
)

var (
	grantTypes    = []string{"authorization_code", "refresh_token"}
	responseTypes = []string{"code"}
)

// Every client is public.
const authMethod = "none"

// resourceMetadata is RFC 9728. Clients check that it names the resource as
// they spelled it, so on loopback it follows the request's Host.
func (s *Server) resourceMetadata(w http.ResponseWriter, r *http.Request) {
	named, _ := s.site.Under(r.Host)
	writeJSON(w, http.StatusOK, struct {
		Resource      string   `json:"resource"`
		Name          string   `json:"resource_name"`
		Servers       []string `json:"authorization_servers"`
		Scopes        []string `json:"scopes_supported"`
		BearerMethods []string `json:"bearer_methods_supported"`
	}{named.URL(ResourcePath), "Purser", []string{s.site.String()}, identity.AllScopes.Names(), []string{"header"}})
}

// serverMetadata is RFC 8414.
func (s *Server) serverMetadata(w http.ResponseWriter, _ *http.Request) {
	writeJSON(w, http.StatusOK, struct {
		Issuer            string   `json:"issuer"`
		Authorize         string   `json:"authorization_endpoint"`
		Token             string   `json:"token_endpoint"`
		Register          string   `json:"registration_endpoint"`
		Revoke            string   `json:"revocation_endpoint"`
		Scopes            []string `json:"scopes_supported"`
		ResponseTypes     []string `json:"response_types_supported"`
		ResponseModes     []string `json:"response_modes_supported"`
		GrantTypes        []string `json:"grant_types_supported"`
		ChallengeMethods  []string `json:"code_challenge_methods_supported"`
		TokenAuthMethods  []string `json:"token_endpoint_auth_methods_supported"`
		RevokeAuthMethods []string `json:"revocation_endpoint_auth_methods_supported"`
		IssuerInResponse  bool     `json:"authorization_response_iss_parameter_supported"`
		MetadataDocuments bool     `json:"client_id_metadata_document_supported"`
	}{
		Issuer: s.site.String(), Authorize: s.site.URL(AuthorizePath), Token: s.site.URL(tokenPath),
		Register: s.site.URL(registerPath), Revoke: s.site.URL(revokePath),
		Scopes: identity.AllScopes.Names(), ResponseTypes: responseTypes, ResponseModes: []string{"query"}, GrantTypes: grantTypes,
		ChallengeMethods: []string{"S256"}, TokenAuthMethods: []string{authMethod}, RevokeAuthMethods: []string{authMethod},
		IssuerInResponse: true, MetadataDocuments: true,
	})
}
