package web

import (
	"encoding/json"
	"html/template"
	"net/url"
	"strconv"

	"purser/app/base/fault"
	"purser/app/base/store"
	"purser/app/base/weburl"
	"purser/app/core/client"
	"purser/app/core/identity"
	"purser/app/core/link"
)

// linkView carries a Link's result back to the agent from the browser.
type linkView struct {
	Agent   string
	Message string
	// Origin may receive the message by postMessage. It is empty for an app's own scheme.
	Origin string
	// Redirect was checked against the client's registered URIs.
	Redirect template.URL
}

// openLink starts a Link if the agent added a state to this page's address.
// It returns a view once there is a result for the browser to deliver. ended
// says how the subject has been decided, if it has.
func (s *Server) openLink(v *visit, connection identity.Connection, l link.Link, ended func(*store.Tx) (link.Status, error)) (*linkView, error) {
	v.policy = linkPolicy
	query := v.r.URL.Query()
	if l.Result.State, l.RedirectURI = query.Get("state"), query.Get("redirect_uri"); l.Result.State == "" {
		return nil, nil
	}
	if l.RedirectURI != "" {
		c, err := s.Clients.Known(v.ctx(), connection.ClientID)
		if err != nil && !fault.Is(err, client.Unknown) {
			return nil, err
		}
		if !c.Redirects(l.RedirectURI) {
			return nil, fault.New(fault.Invalid, "This link's redirect_uri is not registered for %s. Ask the agent for a new link.", connection.Name)
		}
	}
	opened, err := store.Put(v.ctx(), s.DB, func(tx *store.Tx) (*link.Link, error) {
		status, err := ended(tx)
		if err != nil {
			return nil, err
		}
		return s.Links.Open(tx, connection, l, status)
	})
	if err != nil || opened == nil || opened.Result.Status == "" || opened.RedirectURI == "" {
		return nil, err
	}
	return deliver(v, connection.Name, opened)
}

func deliver(v *visit, agent string, l *link.Link) (*linkView, error) {
	r := l.Result
	params := url.Values{
		"type": {r.Type}, "state": {r.State}, "intent": {string(r.Intent)}, "status": {string(r.Status)}, "retryable": {strconv.FormatBool(r.Retryable)},
	}
	for name, id := range map[string]string{"order_id": r.OrderID, "operation_id": r.OperationID} {
		if id != "" {
			params.Set(name, id)
		}
	}
	redirect := weburl.WithQuery(l.RedirectURI, params)
	// The pause lets the script post its message first, and this needs no script itself.
	v.w.Header().Set("Refresh", "1; url="+redirect)
	message, err := json.Marshal(r)
	view := &linkView{Agent: agent, Message: string(message), Redirect: template.URL(redirect)}
	if site, err := weburl.Parse(l.RedirectURI); err == nil {
		view.Origin = weburl.Origin(site)
	}
	return view, err
}
