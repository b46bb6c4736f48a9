package web

import (
	"net/url"
	"slices"

	"purser/app/api/oauth"
	"purser/app/base/fault"
	"purser/app/base/store"
	"purser/app/base/weburl"
	"purser/app/core/control"
	"purser/app/core/identity"
	"purser/app/core/owner"
)

// authorizing checks an authorization request before anyone is asked to sign in for it.
func (s *Server) authorizing(h func(*visit, oauth.Request) error) handler {
	return func(v *visit) error {
		request, err := s.OAuth.ParseRequest(v.ctx(), v.r.URL.Query())
		switch {
		case err != nil:
			return err
		case request.Fault == nil:
			v.policy = consentPolicy
			return private(func(v *visit) error { return h(v, request) })(v)
		case request.Client.Verified || isLoopback(request.RedirectURI):
			return v.redirect(request.Refuse(request.Fault))
		}
		// Anyone can register a site or an app's scheme, so redirecting there unasked would lend it this address.
		return request.Fault
	}
}

// newAgent, as the query's agent, asks for a connection beside the client's earlier ones.
// That is a page of its own, so that it never starts with another agent's auto-pay filled in.
const newAgent = "new"

type consentView struct {
	oauth.Request
	// Destination is where the answer goes.
	Destination string
	// DocumentHost is set for a client that publishes its own metadata.
	DocumentHost string
	MayAutoPay   bool
	// Earlier is the connection that it would continue, if any, and Others are the rest.
	Earlier *control.Agent
	Others  []identity.Connection
	Limits  limitsView
}

func (s *Server) consentPage(v *visit, request oauth.Request) error {
	view := consentView{
		Request: request, Destination: describeRedirect(request.RedirectURI),
		MayAutoPay: request.Scopes.Has(identity.PaymentExecute | identity.PaymentAutoPay),
	}
	if document, err := weburl.Parse(request.Client.ID); err == nil {
		view.DocumentHost = weburl.ASCIIHost(document)
	}
	err := v.read(func(tx *store.Tx) error {
		live, err := identity.LiveConnections(tx, v.Wallet.ID, request.Client.ID)
		if len(live) == 0 || v.Query("agent") == newAgent {
			view.Others = live
			return err
		}
		chosen := max(0, slices.IndexFunc(live, func(c identity.Connection) bool { return c.ID == v.Query("agent") }))
		earlier, err := s.Control.Describe(tx, live[chosen])
		view.Others = slices.Delete(live, chosen, chosen+1)
		view.Earlier, view.Limits = &earlier, limitsOf(earlier)
		return err
	})
	if err != nil {
		return err
	}
	return v.render("consent", view)
}

// Separately is this consent page for a new connection.
func (v *visit) Separately() string { return v.Continuing(newAgent) }

// Continuing is this consent page for another of the client's connections.
func (v *visit) Continuing(connectionID string) string {
	return v.withQuery(v.r.URL.Path, "agent", connectionID)
}

func isLoopback(uri string) bool {
	u, err := weburl.Parse(uri)
	return err == nil && weburl.IsLoopback(u)
}

func describeRedirect(uri string) string {
	u, _ := url.Parse(uri) // it was checked when it was matched
	switch {
	case isLoopback(uri):
		return "a program on this device, at " + u.Host
	case u.Scheme == "https":
		return "the website " + weburl.ASCIIHost(u)
	}
	return "the app on this device that opens " + u.Scheme + ": links"
}

func (s *Server) consent(v *visit, request oauth.Request) error {
	return form(func(v *visit) error {
		allowed, err := v.decision("allow", "deny")
		if err != nil {
			return err
		}
		if !allowed {
			return v.redirect(request.Refuse(fault.New("access_denied", "The owner said no.")))
		}
		consent := control.Consent{
			Client: request.Client, Authorization: request.Authorization,
			SearchOnly: v.checked("search_only"), Separate: v.Query("agent") == newAgent,
			Earlier: control.Shown{ConnectionID: v.field("connection"), Revision: v.revision()},
		}
		if request.Scopes.Has(identity.PaymentAutoPay) && !consent.SearchOnly {
			if consent.AutoPay, err = v.autoPay(); err != nil {
				return err
			}
		}
		var code string
		err = v.change("connect", func(tx *store.Tx, actor owner.Actor) (err error) {
			code, err = s.Control.Connect(tx, actor, consent)
			return err
		})
		return v.done(err, request.Grant(code), "")
	}, func(v *visit) error { return s.consentPage(v, request) })(v)
}
