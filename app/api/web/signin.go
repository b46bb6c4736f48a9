package web

import (
	"net/url"
	"slices"
	"strings"
	"time"

	"purser/app/api/oauth"
	"purser/app/base/money"
	"purser/app/base/store"
	"purser/app/core/audit"
	"purser/app/core/control"
	"purser/app/core/owner"
	"purser/app/core/page"
)

type setupView struct {
	Currency   string
	Currencies []string
}

func (s *Server) setupPage(v *visit) error {
	err := v.read(func(tx *store.Tx) error {
		_, err := owner.CheckTicket(tx, owner.ForSetup, v.ticket())
		if setUp, _ := owner.AnyExists(tx); err != nil && !setUp {
			return errNotSetUp
		}
		return err
	})
	if err != nil {
		return err
	}
	return v.render("setup", setupView{string(s.Currency), slices.Sorted(slices.Values(money.Currencies()))})
}

func (v *visit) ticket() string { return v.r.URL.Query().Get("token") }

func (s *Server) setUp(v *visit) error {
	if err := v.checkTicket(owner.ForSetup); err != nil {
		return err
	}
	currency, err := money.ParseCurrency(v.Typed("currency", string(s.Currency)))
	if err != nil {
		return err
	}
	password, err := s.Owners.HashPassword(v.field("password"))
	if err != nil {
		return err
	}
	err = v.startSession("set up", func(tx *store.Tx) (owner.Owner, error) {
		return s.Control.OpenAccount(tx, v.ticket(), control.Account{Name: v.field("name"), Password: password, Currency: currency})
	})
	return v.done(err, page.Home, "Your wallet is open.")
}

// checkTicket comes before hashing a password, which a stranger must not be able to make us do.
func (v *visit) checkTicket(purpose owner.Purpose) error {
	return v.read(func(tx *store.Tx) error {
		_, err := owner.CheckTicket(tx, purpose, v.ticket())
		return err
	})
}

func (s *Server) recoverPage(v *visit) error {
	if err := v.checkTicket(owner.ForRecovery); err != nil {
		return err
	}
	return v.render("recover", nil)
}

func (s *Server) recover(v *visit) error {
	if err := v.checkTicket(owner.ForRecovery); err != nil {
		return err
	}
	password, err := s.Owners.HashPassword(v.field("password"))
	if err != nil {
		return err
	}
	err = v.startSession("recover", func(tx *store.Tx) (owner.Owner, error) { return owner.Recover(tx, v.ticket(), password) })
	return v.done(err, page.Home, "Your password is set, your passkeys are removed, and every other browser is signed out.")
}

func (s *Server) signInPage(v *visit) error {
	if v.SignedIn && v.Problem == nil {
		return v.redirect(v.next())
	}
	return v.render("signin", nil)
}

func (s *Server) signIn(v *visit) error {
	o, err := s.Owners.SignIn(v.ctx(), v.field("name"), v.proof())
	if err != nil {
		return err
	}
	return v.done(v.startSession("sign in", func(*store.Tx) (owner.Owner, error) { return o, nil }), v.next(), "")
}

// next is where to go after signing in: only ever one of our own pages.
func (v *visit) next() string {
	next, err := url.ParseRequestURI(v.r.URL.Query().Get("next"))
	if err != nil || !strings.HasPrefix(next.Path, page.Home) && next.Path != oauth.AuthorizePath {
		return page.Home
	}
	return v.server.Site.URL(next.RequestURI())
}

// startSession signs in the owner that admit returns. What admit changes commits with the session and the audit row, or not at all.
func (v *visit) startSession(action string, admit func(*store.Tx) (owner.Owner, error)) error {
	owners := v.server.Owners
	var o owner.Owner
	session, err := store.Put(v.ctx(), v.server.DB, func(tx *store.Tx) (session string, err error) {
		if o, err = admit(tx); err != nil {
			return "", err
		}
		if session, err = owners.StartSession(tx, o.ID); err != nil {
			return "", err
		}
		return session, audit.Record(tx, audit.Entry{WalletID: o.WalletID, Action: action})
	})
	if err != nil {
		return err
	}
	v.setCookie(sessionCookie, session, owners.SessionTTL)
	v.setCookie(markCookie, owners.Mark(o, v.cookie(markCookie)), year)
	return nil
}

func (s *Server) signOut(v *visit) error {
	v.setCookie(sessionCookie, "", -time.Second)
	return v.done(s.DB.Write(v.ctx(), func(tx *store.Tx) error { return owner.EndSession(tx, v.session) }), signInPath, "You are signed out.")
}
