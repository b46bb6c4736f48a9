package ucp

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"purser/app/base/money"
	"purser/app/flow/checkout"
	"purser/app/provider/ucp/wire"
)

const maxRefunds = 1000

// only returns the amount of the one row of a type.
func only(totals []wire.Total, kind string) (amount int64, ok bool) {
	count := 0
	for _, row := range totals {
		if row.Type == kind {
			amount = int64(row.Amount)
			count++
		}
	}
	return amount, count == 1
}

// grandTotal is what a bill comes to, or zero if that is nothing that could be paid.
func grandTotal(totals []wire.Total) int64 {
	amount, ok := only(totals, wire.TotalGrand)
	if !ok {
		amount, _ = only(totals, wire.TotalSubtotal)
	}
	if amount < 0 || amount > money.MaxMinor {
		return 0
	}
	return amount
}

// parts are all the rows but the total.
func parts(totals []wire.Total) []checkout.Part {
	var all []checkout.Part
	for _, row := range totals {
		if row.Type != wire.TotalGrand {
			all = append(all, checkout.Part{Label: clean(cmp.Or(row.DisplayText, row.Type), maxTitleRunes), Amount: int64(row.Amount)})
		}
	}
	return all
}

// inconsistency says how a checkout breaks UCP's rules for totals, if it does.
func inconsistency(sent wire.Checkout) string {
	if why := badRow(sent.Totals, sent.Currency); why != "" {
		return why
	}
	subtotal, oneSubtotal := only(sent.Totals, wire.TotalSubtotal)
	total, oneTotal := only(sent.Totals, wire.TotalGrand)
	if !oneSubtotal || !oneTotal {
		return "there is not exactly one subtotal and one total"
	}
	if total < 0 {
		return "the total is negative"
	}
	if added := sum(sent.Totals) - total; added != total {
		return fmt.Sprintf("the parts add up to %d, and the total is %d", added, total)
	}

	// Merchants differ on whether the subtotal is before or after the lines' own
	// discounts, and a line inside another may be counted in its parent.
	var before, after int64
	checkable := true
	for _, line := range sent.LineItems {
		if why := badRow(line.Totals, sent.Currency); why != "" {
			return why
		}
		if amount, _ := only(line.Totals, wire.TotalGrand); amount < 0 {
			return "a line's total is negative"
		}
		amount, ok := only(line.Totals, wire.TotalSubtotal)
		checkable = checkable && ok && line.ParentID == ""
		before, after = before+amount, after+grandTotal(line.Totals)
	}
	if checkable && subtotal != before && subtotal != after {
		return fmt.Sprintf("the lines add up to %d, and the subtotal is %d", before, subtotal)
	}
	return ""
}

// badRow checks each row by itself. Rows that pass are few and small enough to add without overflow.
func badRow(totals []wire.Total, currency string) string {
	if len(totals) > maxRows {
		return "there are too many totals"
	}
	for _, row := range totals {
		switch {
		case row.Amount > money.MaxMinor || row.Amount < -money.MaxMinor:
			return "an amount is missing or too large"
		case row.Currency != "" && !strings.EqualFold(row.Currency, currency):
			return "the totals mix currencies"
		case row.Amount < 0 && slices.Contains([]string{wire.TotalSubtotal, wire.TotalFulfillment, wire.TotalTax, wire.TotalFee}, row.Type):
			return "the " + row.Type + " is negative"
		case row.Amount > 0 && (row.Type == wire.TotalDiscount || row.Type == wire.TotalItemsDiscount):
			return "a discount adds to the price"
		}
		if why := badRow(row.Lines, currency); why != "" {
			return why
		}
		if len(row.Lines) > 0 && sum(row.Lines) != int64(row.Amount) {
			return "an itemized amount is not the sum of its items"
		}
	}
	return ""
}

func sum(totals []wire.Total) (amount int64) {
	for _, row := range totals {
		amount += int64(row.Amount)
	}
	return amount
}

// refunds are the adjustments that say, beyond doubt, that money has gone back.
func refunds(adjustments []wire.Adjustment, currency string) ([]checkout.Refund, error) {
	var all []checkout.Refund
	for _, a := range adjustments {
		if a.Type != wire.AdjustmentRefund || a.Status != wire.AdjustmentCompleted {
			continue
		}
		amount, ok := only(a.Totals, wire.TotalGrand)
		repeated := slices.ContainsFunc(all, func(r checkout.Refund) bool { return r.ID == a.ID })
		if !ok || amount >= 0 || !isID(a.ID) || repeated || badRow(a.Totals, currency) != "" {
			continue
		}
		if all = append(all, checkout.Refund{ID: a.ID, Amount: -amount}); len(all) > maxRefunds {
			return nil, nonsense("it has too many refunds")
		}
	}
	return all, nil
}
