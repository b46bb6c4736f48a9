package browserpay

import (
	"cmp"
	"fmt"
	"strings"

	"purser/app/base/fault"
	"purser/app/base/store"
	"purser/app/core/operation"
	"purser/app/core/spend"
)

// settle acts on the issuer's record. The card is by now closed if it has to be.
func (f *Flow) settle(tx *store.Tx, op *operation.Operation, o *state, activity Activity) (call, error) {
	payment, err := spend.PaymentOf(tx, op)
	if err != nil {
		return nil, err
	}
	uncharged := payment.Charged.Minor == 0
	if err := follow(tx, op, payment, activity); err != nil {
		return nil, err
	}
	switch o.Ended {
	case "":
		err = f.conclude(tx, op, o, payment)
	case silent:
		err = f.concludeLate(tx, op, o, payment)
	default:
		if uncharged && payment.Charged.Minor > 0 && o.Report != Succeeded {
			_, err = f.Spend.OpenReview(tx, op, payment, "late_charge", "The issuer shows a charge that came after the card was closed. Check with the merchant for an order.", o.evidence())
		}
	}
	if err != nil {
		return nil, err
	}

	if o.Asked && o.Ended == "" && o.Card.Closed {
		switch {
		case o.Card.Used, o.Report == Unknown:
			o.Refusal = errSpent(op)
		case o.Card.Number >= maxCards:
			o.Refusal = fault.New(CredentialUnavailable, "%d cards for this checkout have expired unused. Report NOT_SUBMITTED with confirm_result, then start again.", maxCards)
		default:
			op.Note(tx.Now, "The card expired unused, and was replaced.")
			f.nextCard(tx, o)
			return f.issue(op, o), nil
		}
	}
	return f.rest(tx, op, o)
}

// follow makes the ledger say what the issuer does, once the issuer shows a purchase.
func follow(tx *store.Tx, op *operation.Operation, payment *spend.Payment, activity Activity) error {
	if !activity.Used {
		return nil
	}
	before := payment.Explain()
	err := payment.Reconcile(tx, activity.Charged)
	for i := 0; err == nil && i < len(activity.Refunds); i++ {
		err = payment.CreditRefund(tx, activity.Refunds[i].ID, activity.Refunds[i].Amount)
	}
	if after := payment.Explain(); after != before {
		op.Note(tx.Now, "The issuer's record: "+after)
	}
	return err
}

// conclude ends an outstanding order if its report, its deadline or the owner has.
func (f *Flow) conclude(tx *store.Tx, op *operation.Operation, o *state, payment *spend.Payment) error {
	lost, err := authorityLost(tx, op, payment)
	if err != nil {
		return err
	}
	charged := payment.Charged.Minor > 0
	review := func(reason, finding string) error {
		_, err := f.Spend.OpenReview(tx, op, payment, reason, finding, o.evidence())
		return err
	}
	switch overdue := !tx.Now.Before(f.reportDeadline(o)); {
	case o.Report == Succeeded:
		o.end(tx, op, reported)
		return captureReserved(tx, payment)
	case o.Report.unpaid() && charged:
		o.end(tx, op, disputed)
		return review("report_disputed", "The agent reported that it did not pay, but the issuer shows a charge. Check with the merchant for an order.")
	case o.Report.unpaid():
		o.end(tx, op, reported)
	case overdue && charged:
		o.end(tx, op, lapsed)
		return review("report_missing", "The issuer shows a charge, but the agent never reported a result. Check with the merchant for an order.")
	case overdue && o.Report == Unknown:
		o.end(tx, op, lapsed)
		return review("result_unknown", "The agent submitted the card and never learned the result. The issuer shows no charge, and the card is closed.")
	case overdue:
		o.end(tx, op, lapsed)
	case lost != nil && o.Card.Closed && !charged && o.Report != Unknown:
		o.end(tx, op, withdrawn)
	default:
		return nil
	}
	op.Note(tx.Now, "The card was closed with no charge.")
	return payment.Reconcile(tx, 0)
}

// concludeLate takes the word of an issuer that answers again after review began.
func (f *Flow) concludeLate(tx *store.Tx, op *operation.Operation, o *state, payment *spend.Payment) error {
	o.Ended = lapsed
	if !op.Final() {
		op.Fail(fault.New(CredentialUnavailable, "The issuer answered too late, and the card was closed before anyone saw it."))
	}
	switch {
	case o.Report == Succeeded:
		return cmp.Or(captureReserved(tx, payment), spend.CloseReview(tx, op))
	case payment.Charged.Minor > 0 && o.Card.Used:
		_, err := f.Spend.OpenReview(tx, op, payment, "late_charge", "The issuer answers again, and shows a charge. Check with the merchant for an order.", o.evidence())
		return err
	case o.Report == Unknown:
		return nil // the review stays, for the owner to see
	}
	return cmp.Or(payment.Reconcile(tx, 0), spend.CloseReview(tx, op))
}

// captureReserved takes the agent's word that it paid, unless the issuer's has already ended the reservation.
func captureReserved(tx *store.Tx, payment *spend.Payment) error {
	if !payment.Open() {
		return nil
	}
	return payment.Capture(tx, payment.Amount.Minor)
}

// end frees the connection to start another checkout.
func (o *state) end(tx *store.Tx, op *operation.Operation, how ending) {
	o.Ended, o.EndedAt, op.Key = how, tx.Now, ""
}

func (o *state) evidence() string {
	return fmt.Sprintf("The issuer's card: %s. The agent's last report: %s.", cmp.Or(strings.Join(o.cardIDs(), ", "), "not known"), cmp.Or(inWords(string(o.Report)), "none"))
}
