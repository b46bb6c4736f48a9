package browserpay

import (
	"context"
	"slices"

	"purser/app/base/fault"
	"purser/app/base/store"
	"purser/app/core/audit"
	"purser/app/core/identity"
	"purser/app/core/link"
	"purser/app/core/operation"
	"purser/app/core/owner"
	"purser/app/core/page"
	"purser/app/core/wallet"
)

// CardAction is a change to the wallet's cards. Only the owner makes one; an agent can ask.
type CardAction struct {
	// Name is add, replace, set-default or remove.
	Name string `json:"name"`
	// CardID is the card to replace, make the default or remove.
	CardID string `json:"card_id,omitempty"`
}

// AddsCard reports whether the action needs a new card.
func (a CardAction) AddsCard() bool { return a.Name == "add" || a.Name == "replace" }

// NewCard is what the owner gives for a card. It is never a card number.
type NewCard struct {
	// TestCard is the last four digits of one of wallet.TestCards, for the sandbox issuer.
	TestCard string
	// Holder is for a real issuer.
	Holder Holder
}

// WalletCards lists a wallet's cards, with AgentPay set only on those that get_credential takes.
func (f *Flow) WalletCards(tx *store.Tx, walletID string) ([]wallet.Card, error) {
	cards, err := wallet.Cards(tx, walletID)
	for i, card := range cards {
		cards[i].AgentPay = card.AgentPay && f.issuesOn(card)
	}
	return cards, err
}

// issuesOn is false for a test card left from before a real issuer was set up.
func (f *Flow) issuesOn(card wallet.Card) bool { return f.TestCards || card.HolderID != "" }

// AskForCardAction opens an Operation that sends the owner to make a change.
func (f *Flow) AskForCardAction(ctx context.Context, caller identity.Caller, action CardAction) (*operation.Operation, error) {
	if (action.Name == "add") != (action.CardID == "") {
		return nil, fault.New(fault.Invalid, "paymentInstrumentId is needed for every action but add, which takes none.")
	}
	return store.Put(ctx, f.DB, func(tx *store.Tx) (*operation.Operation, error) {
		if _, err := wallet.FindCard(tx, caller.WalletID, action.CardID); err != nil {
			return nil, err
		}
		if err := f.Spend.CheckBacklog(tx, caller.WalletID, caller.ConnectionID); err != nil {
			return nil, err
		}
		op := operation.New(caller, operation.WalletSetup, tx.Now)
		op.Ask(operation.Redirect("PAYMENT_METHOD_SETUP", page.CardAction(op.ID), tx.Now.Add(f.Spend.ApprovalWindow)))
		audit.About(ctx, op.ID)
		return op, op.SaveWith(tx, action)
	})
}

// LoadCardAction reads a change that an agent has asked for.
func LoadCardAction(tx *store.Tx, walletID, operationID string) (*operation.Operation, CardAction, error) {
	op, err := operation.Load(tx, walletID, operationID)
	if err != nil {
		return nil, CardAction{}, err
	}
	action, err := operation.StateOf[CardAction](op)
	if err == nil && (op.Kind != operation.WalletSetup || action.Name == "") {
		err = operation.ErrNotFound
	}
	return op, *action, err
}

// ChangeCards makes a change for the owner. operationID is the agent's request for it, if there was one.
func (f *Flow) ChangeCards(ctx context.Context, actor owner.Actor, action CardAction, given NewCard, operationID string) error {
	if err := actor.RequireVerified(); err != nil {
		return err
	}
	var added wallet.Card
	if action.AddsCard() {
		var err error
		if added, err = f.makeCard(ctx, actor, given); err != nil {
			return err
		}
	}
	return f.DB.Write(ctx, func(tx *store.Tx) error {
		cardID, err := applyCardAction(tx, actor.WalletID, action, added)
		if err == nil && operationID != "" {
			err = f.answerCardAction(tx, actor.WalletID, operationID, link.Completed, cardID)
		}
		if err != nil {
			return err
		}
		return operation.WakeWallet(tx, actor.WalletID)
	})
}

func (f *Flow) makeCard(ctx context.Context, actor owner.Actor, given NewCard) (wallet.Card, error) {
	if f.TestCards {
		i := slices.IndexFunc(wallet.TestCards, func(c wallet.Card) bool { return c.LastFour == given.TestCard })
		if i < 0 {
			return wallet.Card{}, fault.New(fault.Invalid, "Choose one of the test cards. This page never takes a real card number.")
		}
		return wallet.TestCards[i], nil
	}
	holderID, err := f.addHolder(ctx, actor, given.Holder)
	return wallet.Card{Scheme: "VIRTUAL", AgentPay: true, HolderID: holderID}, err
}

func applyCardAction(tx *store.Tx, walletID string, action CardAction, added wallet.Card) (cardID string, err error) {
	existing, err := wallet.FindCard(tx, walletID, action.CardID)
	if fault.Is(err, wallet.CardUnavailable) || action.Name != "add" && action.CardID == "" {
		return "", fault.New(fault.Conflict, "That card is no longer in the wallet.")
	}
	if err != nil {
		return "", err
	}
	switch action.Name {
	case "set-default":
		return existing.ID, wallet.SetDefaultCard(tx, walletID, existing.ID)
	case "remove":
		return existing.ID, wallet.RemoveCard(tx, walletID, existing.ID)
	case "replace":
		if err := wallet.RemoveCard(tx, walletID, existing.ID); err != nil {
			return "", err
		}
	}
	return wallet.AddCard(tx, walletID, added)
}

// DeclineCardAction turns an agent's request down.
func (f *Flow) DeclineCardAction(tx *store.Tx, actor owner.Actor, operationID string) error {
	return f.answerCardAction(tx, actor.WalletID, operationID, link.Cancelled, "")
}

func (f *Flow) answerCardAction(tx *store.Tx, walletID, operationID string, status link.Status, cardID string) error {
	op, _, err := LoadCardAction(tx, walletID, operationID)
	if err != nil {
		return err
	}
	if op.Final() || op.Overdue(tx.Now) {
		return fault.New(fault.Conflict, "This request is no longer waiting for an answer, so nothing was changed.")
	}
	op.Resources.CardID = cardID
	if err := f.endSetup(tx, op, status); err != nil {
		return err
	}
	return op.Save(tx)
}
