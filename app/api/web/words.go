package web

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"purser/app/core/identity"
	"purser/app/core/ledger"
	"purser/app/core/operation"
)

var purchaseLabels = map[operation.Kind]string{
	operation.Tip: "Tip", operation.TravelOrder: "Flight", operation.BrowserPay: "Card", operation.Checkout: "Checkout",
}

func purchaseLabel(kind operation.Kind) string { return cmp.Or(purchaseLabels[kind], "Payment") }

var entryLabels = map[ledger.Kind]string{
	ledger.TopUp: "Funds added", ledger.Withdraw: "Funds taken back", ledger.Reserve: "Set aside", ledger.Release: "Hold released",
	ledger.Refund: "Refund", ledger.AdjustUp: "Adjustment", ledger.AdjustDown: "Adjustment",
}

// line is a statement's entry, in words.
type line struct {
	ledger.Entry
	Label, Agent string
}

func lines(entries []ledger.Entry, agents roster) []line {
	all := make([]line, len(entries))
	for i, e := range entries {
		all[i] = line{e, cmp.Or(entryLabels[e.Kind], purchaseLabel(operation.Kind(e.Purchase))), agents.Name(e.ConnectionID)}
	}
	return all
}

// IsHold reports whether the entry left the balance as it was.
func (l line) IsHold() bool { return slices.Contains(ledger.Holds, l.Kind) }

// Icon is the purchase's for money on its way out, and otherwise the entry's own.
func (l line) Icon() string {
	if l.PaymentID != "" && l.Change() < 0 {
		return l.Purchase
	}
	return string(l.Kind)
}

// roster is all of a wallet's connections, revoked ones too, newest first.
type roster []identity.Connection

// Name is empty for an id that is not one of them.
func (r roster) Name(connectionID string) string {
	if i := slices.IndexFunc(r, func(c identity.Connection) bool { return c.ID == connectionID }); i >= 0 {
		return r[i].Name
	}
	return ""
}

// initial is the first letter or digit of a name, to stand for it in a badge.
func initial(name string) string {
	for _, r := range name {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return strings.ToUpper(string(r))
		}
	}
	return "•"
}
