package web

import (
	"context"
	"net/http"
	"net/url"
	"strings"

	"purser/app/base/fault"
	"purser/app/base/secret"
	"purser/app/base/store"
	"purser/app/core/owner"
	"purser/app/core/page"
	"purser/app/core/wallet"
)

const maxFormBytes = 64 << 10

// visit is one request from a browser. Its exported fields and methods are for templates.
type visit struct {
	SignedIn bool
	Actor    owner.Actor
	Wallet   wallet.Wallet
	// UsesPasskey is set when the owner confirms changes by passkey.
	UsesPasskey bool
	// Problem is why the form just sent was refused.
	Problem *fault.Error
	// Notice is what the last form did.
	Notice string

	server  *Server
	w       http.ResponseWriter
	r       *http.Request
	browser string
	session string
	policy  policy
}

type handler func(*visit) error

func (s *Server) serve(h handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// Cookies and passkeys belong to one host, so pages move there from other loopback names.
		if named, _ := s.Site.Under(r.Host); named != s.Site {
			http.Redirect(w, r, s.Site.URL(r.URL.RequestURI()), http.StatusTemporaryRedirect)
			return
		}
		v := &visit{server: s, w: w, r: r, policy: walletPolicy}
		err := v.begin()
		if err == nil {
			err = h(v)
		}
		if err != nil {
			v.fail(err)
		}
	})
}

// begin finds out who is visiting, and refuses a form that did not come from our own page.
func (v *visit) begin() error {
	v.browser, v.session = v.browserID(), v.cookie(sessionCookie)
	if err := v.read(v.identify); err != nil || v.r.Method != http.MethodPost {
		return err
	}
	v.r.Body = http.MaxBytesReader(v.w, v.r.Body, maxFormBytes)
	if v.r.ParseForm() != nil {
		return fault.New(fault.Invalid, "The form could not be read, or is over %d KB.", maxFormBytes>>10)
	}
	if v.server.crossOrigin.Check(v.r) != nil || !secret.Equal(v.field("csrf"), v.CSRF()) {
		return errStaleForm
	}
	return nil
}

func (v *visit) identify(tx *store.Tx) (err error) {
	if v.Actor, v.SignedIn, err = owner.InSession(tx, v.session); err != nil {
		return err
	}
	if !v.SignedIn {
		setUp, err := owner.AnyExists(tx)
		if err == nil && !setUp && v.r.URL.Path != page.Setup && v.r.URL.Path != docsPath {
			return errNotSetUp
		}
		return err
	}
	if v.Wallet, err = wallet.Load(tx, v.Actor.WalletID); err != nil {
		return err
	}
	v.UsesPasskey, err = v.server.Owners.HasPasskey(tx, v.Actor.ID)
	return err
}

// private sends a visitor who is not signed in to do so first.
func private(h handler) handler {
	return func(v *visit) error {
		if v.SignedIn {
			return h(v)
		}
		if v.r.Method == http.MethodPost {
			v.notify("You were signed out, so nothing was changed.")
			return v.redirect(signInPath)
		}
		return v.redirect(signInPath + "?" + url.Values{"next": {v.Here()}}.Encode())
	}
}

func (v *visit) ctx() context.Context { return v.r.Context() }

func (v *visit) field(name string) string { return v.r.PostForm.Get(name) }

func (v *visit) read(fn func(*store.Tx) error) error { return v.server.DB.Read(v.ctx(), fn) }

func (v *visit) redirect(to string) error {
	v.w.Header().Set("Cache-Control", "no-store")
	v.w.Header().Set("Location", to)
	v.w.WriteHeader(http.StatusSeeOther)
	return nil
}

// Sandbox reports whether this deployment's money is play money.
func (v *visit) Sandbox() bool { return !v.server.Control.Live }

// Here is this page's path and query.
func (v *visit) Here() string { return v.r.URL.RequestURI() }

// In reports whether this page is under the path.
func (v *visit) In(path string) bool { return strings.HasPrefix(v.r.URL.Path+"/", path+"/") }

// Section names the part of the main navigation that this page belongs to.
func (v *visit) Section() string {
	switch {
	case v.In(statementPath), v.In(page.Reviews), v.In(auditPath), v.In("/app/payments"):
		return "activity"
	case v.In(connectPath), v.In("/app/tokens"), v.In("/oauth"):
		return "connect"
	case v.In(securityPath), v.In(page.Cards), v.In(ownersPath), v.In(docsPath), v.In("/app/passkeys"), v.In("/app/password"):
		return "settings"
	}
	return "home"
}
