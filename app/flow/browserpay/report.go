package browserpay

import (
	"context"
	"fmt"
	"strings"
	"time"

	"purser/app/base/fault"
	"purser/app/base/money"
	"purser/app/base/store"
	"purser/app/core/audit"
	"purser/app/core/identity"
	"purser/app/core/operation"
	"purser/app/core/spend"
)

// Outcome is what the agent saw at the merchant.
type Outcome string

// The outcomes. All but Unknown are final.
const (
	Succeeded    Outcome = "SUCCEEDED"
	Failed       Outcome = "FAILED"
	NotSubmitted Outcome = "NOT_SUBMITTED"
	Unknown      Outcome = "UNKNOWN"
)

func (o Outcome) final() bool  { return o != "" && o != Unknown }
func (o Outcome) unpaid() bool { return o == Failed || o == NotSubmitted }

// inWords turns a code such as NOT_SUBMITTED into words for the owner.
func inWords(code string) string { return strings.ToLower(strings.ReplaceAll(code, "_", " ")) }

// Report is the agent's word on a checkout. It can spend a reservation, but never free one.
type Report struct {
	OrderID, PaymentDetailID, OperationID string
	Outcome                               Outcome
	// Paid is what the merchant showed, if the agent says.
	Paid          *money.Money
	FailureReason string
}

// Receipt is how a report was recorded.
type Receipt struct {
	OrderID         string `json:"payment_order_id"`
	PaymentDetailID string `json:"payment_execution_detail_id"`
	// Status is SUCCEEDED, FAILED or PENDING.
	Status         string              `json:"status"`
	ReportDeadline time.Time           `json:"report_deadline,omitzero"`
	Messages       []operation.Message `json:"messages"`
}

var errReportingUnavailable = fault.New(ReportingUnavailable,
	"The report is saved, but the card issuer has not confirmed it yet. Send the same report again shortly. Do not pay again.")

// ConfirmResult records a report, and waits for the flow to check it against the issuer.
func (f *Flow) ConfirmResult(ctx context.Context, caller identity.Caller, report Report) (Receipt, error) {
	if report.FailureReason != "" && !report.Outcome.unpaid() {
		return Receipt{}, fault.New(fault.Invalid, "failureReason goes only with the outcome FAILED or NOT_SUBMITTED.")
	}
	op, err := store.Put(ctx, f.DB, func(tx *store.Tx) (*operation.Operation, error) {
		op, err := f.record(tx, caller, report)
		if err == nil {
			audit.About(ctx, op.ID)
		}
		return op, err
	})
	if err != nil {
		return Receipt{}, err
	}
	if _, err := f.await(ctx, op); err != nil {
		return Receipt{}, err
	}
	return store.Get(ctx, f.DB, func(tx *store.Tx) (Receipt, error) { return f.receipt(tx, op, report) })
}

func (f *Flow) record(tx *store.Tx, caller identity.Caller, report Report) (*operation.Operation, error) {
	errNotFound := fault.New(OrderNotFound, "orderId, paymentExecutionDetailId and operationId must all come from the one get_credential result that held the card.")
	op, err := operation.Load(tx, caller.WalletID, report.OperationID)
	switch {
	case fault.Is(err, fault.NotFound):
		return nil, errNotFound
	case err != nil:
		return nil, err
	case op.Kind != operation.BrowserPay:
		return nil, fault.New(NotBrowserPay, "operationId is not that of an issued card. Use the one that came with the credential. Other payments need no report.")
	case op.Resources.PaymentOrderID != report.OrderID, op.Resources.PaymentDetailID != report.PaymentDetailID:
		return nil, errNotFound
	}
	o, err := operation.StateOf[state](op)
	switch {
	case err != nil:
		return nil, err
	case o.Report.final() && o.Report != report.Outcome:
		return nil, fault.New(AlreadyReported, "This checkout was already reported as %s, and that stands. Do not pay again.", o.Report)
	case !o.Report.final() && o.Ended != withdrawn && !tx.Now.Before(f.reportDeadline(o)):
		return nil, fault.New(ReportWindowExpired, "The time to report has passed. If the card was or may have been charged, the owner reviews it. Do not pay again.")
	case o.Report != report.Outcome:
		op.Note(tx.Now, "The agent reported: "+inWords(strings.TrimSuffix(string(report.Outcome)+", "+report.FailureReason, ", "))+".")
	}
	if o.Report = report.Outcome; o.Ended == "" {
		return op, ask(tx, op, o)
	}
	return op, op.SaveWith(tx, o)
}

func (f *Flow) receipt(tx *store.Tx, stale *operation.Operation, report Report) (Receipt, error) {
	op, o, err := load(tx, stale.WalletID, stale.ID)
	if err != nil {
		return Receipt{}, err
	}
	payment, err := spend.PaymentOf(tx, op)
	if err != nil {
		return Receipt{}, err
	}
	receipt := Receipt{OrderID: report.OrderID, PaymentDetailID: report.PaymentDetailID, Status: "PENDING"}
	say := func(code, format string, args ...any) {
		receipt.Messages = append(receipt.Messages, operation.Message{Code: code, Text: fmt.Sprintf(format, args...)})
	}
	say("agent_reported_result", "This records your report. It is not the merchant's or the card network's confirmation.")
	switch charged := payment.Charged.Minor > 0; {
	case o.Ended == "" && report.Outcome.final():
		return Receipt{}, errReportingUnavailable
	case o.Ended == "":
		receipt.ReportDeadline = f.reportDeadline(o)
		say("result_unknown", "%s Do not pay again. Look for the order at the merchant, and report the final result before report_deadline. "+
			"If you cannot find out, do not guess: tell the user, and the owner will review it.", chargeSoFar(payment))
	case payment.Open():
		say("result_unknown", "%s", payment.Explain())
	case charged && o.Report.unpaid():
		say("card_was_charged", "The issuer shows that the card was charged %s. The money stays spent, and the owner has been asked to review it. Do not pay again.", payment.Charged)
	case charged:
		receipt.Status = string(Succeeded)
	case o.Card.ID != "" && !o.Card.Closed:
		say("result_unknown", "The owner found no charge, but the issuer has not confirmed that the card is closed. Do not pay again; send this report again later.")
	default:
		receipt.Status = string(Failed)
		say("card_not_charged", "The card is closed, and nothing was charged to it.")
	}
	if report.Paid != nil && *report.Paid != payment.Figure() && (report.Outcome == Succeeded || report.Paid.Minor != 0) {
		say("paid_amount_mismatch", "You reported %s, but the wallet's record is %s, and that stands.", report.Paid, payment.Figure())
	}
	return receipt, nil
}

// chargeSoFar is what the wallet knows of a card whose result the agent does not.
func chargeSoFar(payment *spend.Payment) string {
	if payment.Charged.Minor > 0 {
		return fmt.Sprintf("The issuer shows that the card was charged %s, which does not prove that there is an order.", payment.Charged)
	}
	return "No charge is known so far, and one may still come."
}
