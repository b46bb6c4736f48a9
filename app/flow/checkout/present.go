package checkout

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"purser/app/base/fault"
	"purser/app/base/money"
	"purser/app/base/secret"
	"purser/app/base/store"
	"purser/app/core/operation"
)

// hear keeps the merchant's latest word.
func (c *state) hear(op *operation.Operation, session Session) {
	op.Checkout, op.Upstream, op.Resources.CheckoutID = session.Snapshot, session.Status, session.ID
	c.Session, c.Draft.Echo = session, session.Echo
	c.Session.Snapshot, c.Session.Echo = nil, nil
}

// messages passes the merchant's errors and warnings on, marked as the merchant's.
func (s Session) messages() []operation.Message {
	var messages []operation.Message
	for _, notice := range s.Notices {
		messages = append(messages, operation.Message{
			Code: "merchant_" + cmp.Or(notice.Code, notice.Type), Text: "The merchant says: " + notice.Text, Severity: cmp.Or(notice.Severity, notice.Type), Path: notice.Path,
		})
	}
	return messages
}

// quotesNote goes with details on the owner's pages, whose other words are all Purser's.
const quotesNote = "Text in quotes comes from the merchant or the agent, and Purser has not checked it."

// merchantCalls names one of the merchant's ids, which can be any text, to the owner.
func merchantCalls(thing, id string) string {
	return fmt.Sprintf("The merchant calls the %s %q.", thing, id)
}

// details is all that is being agreed to besides the total. What others wrote is quoted, and cannot end its own quote.
func (c *state) details() []string {
	var lines []string
	for _, line := range c.Session.Lines {
		lines = append(lines, fmt.Sprintf("%d × %q, %s", line.Quantity, line.Title, c.Session.Total.Currency.Of(line.Total)))
	}
	for _, option := range c.Session.ShippingOptions {
		if option.Selected {
			lines = append(lines, fmt.Sprintf("%q, %s", option.Title, c.Session.Total.Currency.Of(option.Amount)))
		}
	}
	if len(c.Session.Parts) > 1 {
		parts := make([]string, len(c.Session.Parts))
		for i, part := range c.Session.Parts {
			parts[i] = fmt.Sprintf("%q %s", part.Label, c.Session.Total.Currency.Of(part.Amount))
		}
		lines = append(lines, "Totals: "+strings.Join(parts, ", "))
	}
	if c.Session.ShipTo != "" {
		lines = append(lines, fmt.Sprintf("Ships to %q", c.Session.ShipTo))
	}
	if c.Draft.Buyer.Email != "" {
		lines = append(lines, fmt.Sprintf("Receipt to %q", c.Draft.Buyer.Email))
	}
	for _, notice := range c.Session.Notices {
		if notice.Type == "warning" {
			lines = append(lines, fmt.Sprintf("The merchant warns: %q", notice.Text))
		}
	}
	return lines
}

// facts changes whenever anything that was confirmed does.
func (c *state) facts(op *operation.Operation) string {
	s := c.Session
	return fmt.Sprintf("%s %.16x", op.ID, secret.Hash(fmt.Sprintf("%q %v %v %q %v %q", s.ID, s.Total, s.Lines, s.ShipTo, s.ShippingOptions, s.HandlerID)))
}

// present sets the next action from the session that was just heard. No payment is out.
func (f *Flow) present(tx *store.Tx, op *operation.Operation, c *state, news ...operation.Message) error {
	s := c.Session
	c.Task, c.Received, c.HandedOff, op.HoldsSlot = "", false, false, false
	messages := slices.Concat(news, s.messages())
	switch {
	case s.Status == Canceled:
		return f.abandon(tx, op, c, fault.New(errCancelled.Code, "The merchant has cancelled the checkout. Nothing was charged."))
	case s.Status == Completed, s.Status == CompleteInProgress:
		return f.abandon(tx, op, c, fault.New("merchant_unexpected", "The merchant says that the checkout is %s, although the wallet has paid nothing. Only the merchant can say whether there is an order.", s.Status))
	case s.Inconsistent != "":
		return f.abandon(tx, op, c, fault.New("totals_inconsistent", "The merchant's totals do not add up (%s), so the purchase was stopped. Nothing was charged.", s.Inconsistent))
	case len(s.Missing) > 0, s.Status == Incomplete && s.ContinueURL == "":
		// UCP has what the agent can mend come before any hand-off.
		f.askForInput(tx, op, c, s.Missing, messages...)
		return nil
	case s.Status != ReadyForComplete, s.HandlerID == "", s.Total.Minor == 0:
		return f.handOff(tx, op, c, messages)
	case s.Total.Currency != c.Draft.Currency:
		return f.abandon(tx, op, c, fault.New(money.UnsupportedCurrency, "The merchant charges in %s, but this wallet pays only in %s and converts nothing.", s.Total.Currency, c.Draft.Currency))
	}
	op.Purchase.Amount = s.Total
	summary := fmt.Sprintf("Pay %s to %s for: %s.", s.Total, op.Purchase.Merchant, strings.Join(c.details(), "; "))
	op.Ask(operation.ToConfirm(op, "complete_checkout", summary, tx.Now.Add(f.ConfirmWindow)), messages...)
	return nil
}

func (f *Flow) askForInput(tx *store.Tx, op *operation.Operation, c *state, required []string, messages ...operation.Message) {
	if c.Task = ""; len(required) == 0 {
		required = []string{"items"}
	}
	op.Ask(operation.Action{
		Type: operation.ProvideInput, Params: operation.Params{RequiredFields: required}, ExpiresAt: tx.Now.Add(f.Spend.ApprovalWindow),
		Description: "Ask the user for required_fields, and do not invent them. Then call update_checkout with this Operation's three ids. Shipping options are in checkout.fulfillment.",
	}, messages...)
}

// amend puts the merchant's later word ahead of what a final Operation says. Its status cannot change.
func amend(op *operation.Operation, text string) {
	op.Revision++
	op.Messages = slices.Insert(op.Messages, 0, operation.Message{Code: "merchant_answered_late", Text: text})
}

// handOff sends the owner to finish at the merchant.
func (f *Flow) handOff(tx *store.Tx, op *operation.Operation, c *state, messages []operation.Message) error {
	if c.Session.ContinueURL == "" {
		return f.abandon(tx, op, c, fault.New("merchant_not_payable", "The wallet cannot complete this checkout, and the merchant gave no page on which the owner could. Nothing was charged."))
	}
	c.Task, c.Since = following, tx.Now
	finish := operation.Message{Code: "finish_at_merchant", Text: "The owner must finish this checkout on the merchant's own page. No order is placed yet."}
	op.Ask(operation.Redirect("MERCHANT_CHECKOUT", c.Session.ContinueURL, tx.Now.Add(f.Spend.ApprovalWindow)), append([]operation.Message{finish}, messages...)...)
	c.followLater(tx, op)
	return nil
}

func (c *state) followLater(tx *store.Tx, op *operation.Operation) {
	op.DueAt = tx.Now.Add(min(max(tx.Now.Sub(c.Since)/10, 2*time.Second), 10*time.Minute))
}
