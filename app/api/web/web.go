// Package web is the owner's pages. They are rendered on the server, work
// without JavaScript (passkeys aside), and load nothing from anywhere else.
package web

import (
	"embed"
	"log/slog"
	"net/http"
	"sync"

	"purser/app/api/oauth"
	"purser/app/base/money"
	"purser/app/base/secret"
	"purser/app/base/store"
	"purser/app/base/weburl"
	"purser/app/core/client"
	"purser/app/core/control"
	"purser/app/core/link"
	"purser/app/core/merchant"
	"purser/app/core/owner"
	"purser/app/core/page"
	"purser/app/core/spend"
	"purser/app/flow/browserpay"
)

//go:embed templates static
var files embed.FS

const (
	signInPath    = "/app/sign-in"
	securityPath  = "/app/security"
	statementPath = "/app/statement"
	auditPath     = "/app/audit"
	docsPath      = "/docs"
	ownersPath    = "/app/owners"
	connectPath   = "/app/connect"
)

// Deps is what the pages work with.
type Deps struct {
	// Name is the server's name, as MCP clients know it.
	Name string
	Site weburl.Site
	// Currency is the one that setup offers first.
	Currency   money.Currency
	Key        secret.Key
	Log        *slog.Logger
	DB         *store.DB
	OAuth      *oauth.Server
	Owners     *owner.Service
	Clients    *client.Registry
	Control    *control.Service
	Spend      *spend.Service
	Links      *link.Service
	BrowserPay *browserpay.Flow
	Merchants  merchant.Directory
	// Guide returns the integration guide, in Markdown.
	Guide func() string
}

// Server serves the pages.
type Server struct {
	Deps
	templates   templates
	guide       func() (guideView, error)
	crossOrigin *http.CrossOriginProtection
}

// New returns the pages' server.
func New(deps Deps) *Server {
	return &Server{
		Deps: deps, templates: loadTemplates(), crossOrigin: http.NewCrossOriginProtection(),
		guide: sync.OnceValues(func() (guideView, error) { return renderGuide(deps.Guide()) }),
	}
}

// Register adds every page and form to mux. A form names the page that is shown again if it is refused.
func (s *Server) Register(mux *http.ServeMux) {
	approval, connection, bind := page.Approval("{id}"), page.Connection("{id}"), page.Bind("{id}")
	for pattern, h := range map[string]handler{
		"GET /{$}":        func(v *visit) error { return v.redirect(page.Home) },
		"GET /app/":       s.notFound,
		"GET " + docsPath: s.docsPage,

		"GET " + page.Setup:            s.setupPage,
		"POST " + page.Setup:           form(s.setUp, s.setupPage),
		"GET " + page.Recover:          s.recoverPage,
		"POST " + page.Recover:         form(s.recover, s.recoverPage),
		"GET " + signInPath:            s.signInPage,
		"POST " + signInPath:           form(s.signIn, s.signInPage),
		"POST /app/sign-out":           s.signOut,
		"POST /app/passkeys/challenge": s.passkeyChallenge,

		"GET " + oauth.AuthorizePath:  s.authorizing(s.consentPage),
		"POST " + oauth.AuthorizePath: s.authorizing(s.consent),

		"GET " + page.Home:               private(s.homePage),
		"POST /app/top-up":               private(form(s.topUp, s.homePage)),
		"POST /app/freeze":               private(form(s.freeze, s.homePage)),
		"POST /app/unfreeze":             private(form(s.unfreeze, s.homePage)),
		"POST /app/approvals/reject-all": private(form(s.rejectAll, s.homePage)),
		"GET " + approval:                private(s.approvalPage),
		"POST " + approval:               private(form(s.answerApproval, s.approvalPage)),

		"GET " + connection:                    private(s.connectionPage),
		"POST " + connection + "/mandate":      private(form(s.setMandate, s.connectionPage)),
		"POST " + connection + "/auto-pay-off": private(form(s.switchOffAutoPay, s.connectionPage)),
		"POST " + connection + "/scopes":       private(form(s.setScopes, s.connectionPage)),
		"POST " + connection + "/withdraw":     private(form(s.withdrawApproval, s.connectionPage)),
		"POST " + connection + "/revoke":       private(form(s.revoke, s.connectionPage)),
		"GET " + bind:                          private(s.bindPage),
		"POST " + bind:                         private(form(s.bind, s.bindPage)),

		"GET " + statementPath:           private(s.statementPage),
		"GET " + statementPath + ".csv":  private(s.exportStatement),
		"GET " + page.Receipt("{id}"):    private(s.receiptPage),
		"GET " + auditPath:               private(s.auditPage),
		"GET " + page.Reviews:            private(s.reviewsPage),
		"POST " + page.Reviews + "/{id}": private(form(s.resolveReview, s.reviewsPage)),

		"GET " + page.Cards:               private(s.cardsPage),
		"POST " + page.Cards:              private(form(s.changeCards, s.cardsPage)),
		"GET " + page.CardAction("{id}"):  private(s.cardRequestPage),
		"POST " + page.CardAction("{id}"): private(form(s.answerCardRequest, s.cardRequestPage)),

		"GET " + connectPath: private(s.connectPage),
		"POST /app/tokens":   private(form(s.createToken, s.connectPage)),

		"GET " + ownersPath:                    private(s.ownersPage),
		"POST " + ownersPath + "/{id}/allot":   private(form(s.allot, s.ownersPage)),
		"POST " + ownersPath + "/invite":       private(form(s.invite, s.ownersPage)),
		"POST " + ownersPath + "/withdraw":     private(form(s.withdrawInvitation, s.ownersPage)),
		"POST " + ownersPath + "/{id}/disable": private(form(s.disableOwner, s.ownersPage)),
		"POST " + ownersPath + "/{id}/enable":  private(form(s.enableOwner, s.ownersPage)),

		"GET " + securityPath:            private(s.securityPage),
		"POST /app/password":             private(form(s.changePassword, s.securityPage)),
		"POST /app/passkeys/options":     private(s.passkeyCreation),
		"POST /app/passkeys":             private(form(s.addPasskey, s.securityPage)),
		"POST /app/passkeys/{id}/remove": private(form(s.removePasskey, s.securityPage)),
	} {
		mux.Handle(pattern, s.serve(h))
	}
	mux.Handle("GET /app/static/{file}", http.StripPrefix("/app/", staticFiles()))
}

func (s *Server) notFound(v *visit) error {
	if v.r.URL.Path == page.Home+"/" {
		return v.redirect(page.Home)
	}
	return errNoPage
}
