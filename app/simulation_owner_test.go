package app

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"time"

	"golang.org/x/oauth2"

	"purser/app/base/fault"
	"purser/app/base/money"
	"purser/app/base/store"
	"purser/app/core/client"
	"purser/app/core/control"
	"purser/app/core/identity"
	"purser/app/core/mandate"
	"purser/app/core/owner"
	"purser/app/core/spend"
	"purser/app/core/token"
	"purser/app/core/wallet"
	"purser/app/drive"
	"purser/app/provider/sandbox"
)

func (s *simulation) openWallet(name string, currency money.Currency) {
	const password = "a simulated password"
	hash, err := s.owners.HashPassword(password)
	s.must(err)
	o, err := store.Put(s.life, s.db, func(tx *store.Tx) (owner.Owner, error) {
		ticket, err := owner.IssueTicket(tx, owner.ForSetup, "", time.Hour)
		if err != nil {
			return owner.Owner{}, err
		}
		return s.control.OpenAccount(tx, ticket, control.Account{Name: name, Password: hash, Currency: currency})
	})
	s.must(err)
	w := &walletModel{currency: currency, allotted: sandbox.Price(4000_00, currency).Minor}
	w.owner, err = s.owners.Verify(s.life, owner.Actor{Owner: o}, owner.Proof{Password: password})
	s.must(err)
	s.wallets = append(s.wallets, w)
	for range 3 {
		s.connect(w)
	}
}

// connect gives the wallet another agent. Some are personal tokens, which must always ask.
func (s *simulation) connect(w *walletModel) {
	a, personal := &agentModel{wallet: w}, s.IntN(4) == 0
	bearer, err := store.Put(context.Background(), s.db, func(tx *store.Tx) (string, error) {
		if personal {
			return s.control.CreatePersonalToken(tx, w.owner, "A script")
		}
		terms := s.randomTerms(w)
		a.setTerms(&terms, tx.Now)
		return s.control.Connect(tx, w.owner, control.Consent{
			Client: client.Client{ID: "local", Name: "An agent"}, Separate: true, AutoPay: &terms,
			Authorization: token.Authorization{Scopes: identity.AllScopes, Challenge: oauth2.S256ChallengeFromVerifier("verifier")},
		})
	})
	s.must(err)
	if !personal {
		pair, err := s.tokens.Redeem(context.Background(), "local", bearer, "", "verifier")
		s.must(err)
		bearer = pair.Access
	}
	caller, err := s.tokens.Authenticate(context.Background(), bearer)
	s.must(err)
	a.id, a.client = caller.ConnectionID, &drive.Agent{Endpoint: s.site.URL("/mcp"), Token: bearer, HTTP: &http.Client{Transport: s.simServer}}
	s.agents = append(s.agents, a)
}

// amount is up to so many major units.
func (s *simulation) amount(w *walletModel, most int64) int64 {
	return 1 + s.Int64N(sandbox.Price(most*100, w.currency).Minor)
}

func (s *simulation) randomTerms(w *walletModel) mandate.Terms {
	terms := mandate.Terms{Total: s.amount(w, 5000), PerPayment: s.amount(w, 900), Daily: int64(s.IntN(2)) * s.amount(w, 1200)}
	s.choose(choice{5, func() {}},
		choice{2, func() { terms.Renewal = mandate.Weekly }},
		choice{1, func() { terms.Merchants = []string{"sandbox-shop"} }},
		choice{1, func() { terms.ExpiresAt = s.clock().Add(time.Duration(1+s.IntN(72)) * time.Hour).Truncate(time.Second) }})
	return terms
}

// decide runs one of the owner's actions, and reports whether it was taken.
func (s *simulation) decide(what string, act func(*store.Tx) error) bool {
	s.readLedger()
	err := s.db.Write(context.Background(), act)
	s.note("the owner: %s: %v", what, err)
	if _, refused := fault.From(err); !refused {
		s.must(err)
	}
	return err == nil
}

func (s *simulation) ownerStep(a *agentModel) {
	w := a.wallet
	s.choose(
		choice{40, func() { s.answerApproval(w) }},
		choice{8, func() { s.resolveReview(w) }},
		choice{14, func() { s.changeTerms(a) }},
		choice{4, func() { s.narrow(a) }},
		choice{30, func() {
			w.frozen = w.frozen && !s.decide("unfreeze", func(tx *store.Tx) error {
				shown, err := wallet.Load(tx, w.owner.WalletID)
				return cmp.Or(err, s.control.Unfreeze(tx, w.owner, shown.Freezes))
			})
		}},
		choice{4, func() {
			if amount := s.amount(w, 2500); s.decide("top up", func(tx *store.Tx) error { return s.control.TopUp(tx, w.owner, amount) }) {
				w.allotted += amount
			}
		}},
	)
}

func (s *simulation) narrow(a *agentModel) {
	w := a.wallet
	s.choose(
		choice{3, func() {
			if s.decide("auto-pay off for "+a.id, func(tx *store.Tx) error { return s.control.SwitchOffAutoPay(tx, w.owner, a.id) }) {
				a.setTerms(nil, s.clock())
			}
		}},
		choice{1, func() {
			if !a.revoked && s.decide("revoke "+a.id, func(tx *store.Tx) error { return s.control.Revoke(tx, w.owner, a.id) }) {
				a.revoked = true
				s.connect(w)
			}
		}},
		choice{2, func() {
			w.frozen = s.decide("freeze", func(tx *store.Tx) error { return s.control.Freeze(tx, w.owner) })
		}},
	)
}

func (s *simulation) changeTerms(a *agentModel) {
	terms := s.randomTerms(a.wallet)
	if s.decide(fmt.Sprintf("terms %+v for %s", terms, a.id), func(tx *store.Tx) error {
		shown, err := identity.LoadConnection(tx, a.wallet.owner.WalletID, a.id)
		return cmp.Or(err, s.control.SetMandate(tx, a.wallet.owner, control.Shown{ConnectionID: a.id, Revision: shown.Revision}, terms))
	}) {
		a.setTerms(&terms, s.clock())
	}
}

func (s *simulation) answerApproval(w *walletModel) {
	waiting, err := store.Get(context.Background(), s.db, func(tx *store.Tx) ([]*mandate.Mandate, error) { return mandate.Waiting(tx, w.owner.WalletID) })
	if s.must(err); len(waiting) == 0 {
		return
	}
	asked := pick(s, waiting)
	if s.IntN(5) == 0 {
		s.decide("reject "+asked.ID, func(tx *store.Tx) error { return s.spend.Reject(tx, w.owner, asked.ID) })
		return
	}
	limit := asked.Request.Amount * pick(s, []int64{9, 10, 10, 15}) / 10
	if !s.decide(fmt.Sprint("approve ", asked.ID, " of ", asked.Request.OperationID, " up to ", limit), func(tx *store.Tx) error {
		return s.spend.Approve(tx, w.owner, asked.ID, w.currency.Of(limit))
	}) {
		return
	}
	s.seen["approved"]++
	if asked.Kind == mandate.Proposal {
		asked.Total, asked.ExpiresAt = limit, asked.Request.ValidUntil
		s.agent(asked.ConnectionID).setTerms(&asked.Terms, s.clock())
		return
	}
	if asked.Request.Confirmation {
		limit = asked.Request.Amount
	}
	s.approvals[asked.ID] = &approvalModel{asked: asked, limit: limit, until: s.clock().Add(s.settings.Approval.Window)}
}

// resolveReview guesses, so the owner is often wrong.
func (s *simulation) resolveReview(w *walletModel) {
	open, err := store.Get(context.Background(), s.db, func(tx *store.Tx) ([]spend.Review, error) { return spend.OpenReviews(tx, w.owner.WalletID, 100) })
	if s.must(err); len(open) == 0 {
		return
	}
	review, charged := pick(s, open), s.IntN(2) == 0
	if s.decide(fmt.Sprint("resolve ", review.OperationID, " as charged ", charged), func(tx *store.Tx) error { return spend.Resolve(tx, w.owner, review.ID, charged) }) {
		s.seen["resolved"]++
		s.purchase(s.payments[review.PaymentID].operationID).ownerSpoke = true
	}
}
