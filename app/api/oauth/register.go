package oauth

import (
	"encoding/json"
	"net/http"

	"purser/app/base/fault"
	"purser/app/core/client"
	"purser/app/core/identity"
)

// registration is what was granted, whatever was asked for.
type registration struct {
	client.Metadata
	IssuedAt      int64    `json:"client_id_issued_at"`
	GrantTypes    []string `json:"grant_types"`
	ResponseTypes []string `json:"response_types"`
	AuthMethod    string   `json:"token_endpoint_auth_method"`
	Scope         string   `json:"scope"`
}

// admit throttles what lets a stranger add a client: registering, and naming a metadata document.
func (s *Server) admit() error {
	now := s.clients.DB.Now()
	if err := s.registrations.Check("", now); err != nil {
		return err
	}
	s.registrations.Spend("", now)
	return nil
}

// register is RFC 7591.
func (s *Server) register(w http.ResponseWriter, r *http.Request) {
	if err := s.admit(); err != nil {
		s.fail(w, err)
		return
	}
	var metadata client.Metadata
	if json.NewDecoder(r.Body).Decode(&metadata) != nil {
		s.fail(w, fault.New("invalid_client_metadata", "The body must be JSON of at most %d KB, with redirect_uris as a list of strings.", maxBodyBytes>>10))
		return
	}
	c, err := s.clients.Register(r.Context(), metadata)
	if err != nil {
		s.fail(w, err)
		return
	}
	writeJSON(w, http.StatusCreated, registration{
		Metadata: client.Metadata{ClientID: c.ID, ClientName: c.Name, RedirectURIs: c.RedirectURIs}, IssuedAt: s.clients.DB.Now().Unix(),
		GrantTypes: grantTypes, ResponseTypes: responseTypes, AuthMethod: authMethod, Scope: identity.SelfService.String(),
	})
}
