package app

import (
	"bytes"
	"maps"
	"os"
	"regexp"
	"slices"

	"purser/app/base/store"
	"purser/app/core/operation"
)

// taken is the providers' own record of a purchase.
type taken struct {
	charges           int
	charged, refunded int64
	liveCards         int
	// mute is set where the provider never says what it did.
	mute bool
}

var takenQueries = map[string]string{
	"TRAVEL_ORDER": `SELECT record ->> '$.amount.minor', (SELECT total(value ->> 'minor') FROM json_each(record, '$.refunds')), 0, coalesce(record ->> 'silent', 0)
		FROM sandbox_charges WHERE record ->> 'holdKey' = ?1 AND record ->> 'refusal' IS NULL`,
	"BROWSER_PAY": `SELECT record ->> '$.Activity.Charged', (SELECT total(value ->> 'Amount') FROM json_each(record, '$.Activity.Refunds')),
			NOT (record ->> 'Closed' OR record ->> '$.Activity.Used'), 0
		FROM sandbox_cards WHERE key BETWEEN ?1 AND ?1 || '~'`,
	"CHECKOUT": `SELECT record ->> '$.Paid.minor', (SELECT total(value ->> '$.Amount.minor') FROM json_each(record, '$.Refunds')), 0, 0
		FROM sandbox_orders WHERE checkout_id = (SELECT body ->> '$.resources.checkout_id' FROM operations WHERE id = ?1)`,
}

// takenFor reports false for a purchase that has no provider.
func (s *simulation) takenFor(operationID string) (all taken, ok bool) {
	query, ok := takenQueries[s.purchase(operationID).kind]
	if !ok {
		return all, false
	}
	for _, one := range rows(s, func(row store.Row) (one taken, err error) {
		err = row.Scan(&one.charged, &one.refunded, &one.liveCards, &one.mute)
		return one, err
	}, query, operationID) {
		all = taken{all.charges + int(min(one.charged, 1)), all.charged + one.charged, all.refunded + one.refunded, all.liveCards + one.liveCards, one.mute}
	}
	return all, true
}

// checkPurchase holds at every moment: money that a provider has, or can still take, is never counted as free.
func (s *simulation) checkPurchase(operationID string) {
	bought := s.purchase(operationID)
	var fault string
	switch provider, ok := s.takenFor(operationID); {
	case !ok:
	case provider.charges+provider.liveCards > 1:
		fault = "it was, or can be, paid twice"
	case bought.refunded > provider.refunded:
		fault = "a refund was credited that the provider has not made"
	case bought.ownerSpoke:
	case provider.charged > bought.open+bought.charged, provider.liveCards > 0 && bought.open+bought.charged == 0:
		fault = "its money was freed without the provider's word"
	case bought.charged > provider.charged && !bought.agentSaidPaid:
		fault = "more was captured than the provider took"
	}
	if fault != "" {
		provider, _ := s.takenFor(operationID)
		s.fail("%s: %s: the ledger has %+v, and the provider %+v", operationID, fault, bought, provider)
	}
}

// checkSending runs as a request that can take money leaves.
func (s *simulation) checkSending(operationID string) {
	committed := rows(s, store.Column[string], `SELECT body ->> '$.resources.payment_order_id' FROM operations o WHERE id = ?
		AND (SELECT status FROM payments WHERE id = o.body ->> '$.resources.payment_order_id') <> 'reserved'`, operationID)
	if len(committed) == 0 {
		s.fail("%s left for its provider before that was on disk", operationID)
	}
	p := s.payments[committed[0]]
	if first := !p.sent; first && (p.agent.revoked || p.agent.wallet.frozen || p.standing && p.agent.covers(p.merchant, p.amount, 0, s.clock()) != "") {
		s.fail("%s of %s was sent after its authority had gone", operationID, p.agent.id)
	}
	p.sent = true
}

// checkAnswer holds what an agent is told against what happened.
func (s *simulation) checkAnswer(operationID string, answer toolAnswer) {
	bought := s.purchase(operationID)
	if answer.OrderID != "" {
		if provider, _ := s.takenFor(operationID); string(answer.Funds.Charged.RawMessage) == "false" && provider.charged > 0 && !bought.ownerSpoke {
			s.fail("%s was called not charged, but the airline has %+v", operationID, provider)
		}
		return
	}
	if bought.final != "" && answer.Status != bought.final {
		s.fail("%s was %s, and is now %s", operationID, bought.final, answer.Status)
	}
	if answer.NextAction != nil {
		return
	}
	bought.final = answer.Status
	if pays := answer.Kind == operation.Payment || answer.Kind == operation.Tip || answer.Kind == operation.Checkout; pays && !bought.ownerSpoke &&
		(answer.Status == operation.Succeeded) != (bought.charged > 0) {
		s.fail("%s is %s, but the ledger has %+v", operationID, answer.Status, bought)
	}
}

func (s *simulation) checkSettled() {
	inReview := rows(s, store.Column[string], `SELECT operation_id FROM reviews WHERE resolved_at IS NULL`)
	for _, operationID := range slices.Sorted(maps.Keys(s.purchases)) {
		s.checkPurchase(operationID)
		bought := s.purchases[operationID]
		provider, _ := s.takenFor(operationID)
		agrees := bought.charged == provider.charged && bought.refunded == provider.refunded
		if bought.open > 0 && !slices.Contains(inReview, operationID) || provider.liveCards > 0 || provider.charged > 0 && !provider.mute && !agrees {
			s.fail("%s never settled: the ledger has %+v, and the provider %+v", operationID, bought, provider)
		}
	}
	if stuck := rows(s, store.Column[string], `SELECT id FROM operations WHERE status NOT IN ('SUCCEEDED', 'FAILED') OR due_at IS NOT NULL AND NOT watching
		EXCEPT SELECT operation_id FROM reviews WHERE resolved_at IS NULL`); len(stuck) > 0 {
		s.fail("%s neither ended nor reached review", stuck[0])
	}
	for _, w := range s.wallets {
		if available := rows(s, store.Column[int64], `SELECT available FROM wallets WHERE id = ?`, w.owner.WalletID)[0]; available != w.allotted-w.out {
			s.fail("%s has %d available, and the model %d", w.owner.WalletID, available, w.allotted-w.out)
		}
	}
}

func (s *simulation) checkNoCardIsKept() {
	kept := s.log.Bytes()
	for _, suffix := range []string{"", "-wal"} {
		content, err := os.ReadFile(s.settings.Database + suffix)
		s.must(err)
		kept = append(kept, content...)
	}
	for _, a := range s.agents {
		for _, card := range a.cards {
			if bytes.Contains(kept, []byte(card.Card.Number)) {
				s.fail("the card of %s is in the database or the log", card.ClientReferenceID)
			}
		}
	}
}

// forAgents matches a tool's name, a code in capitals, and an order to a model.
var forAgents = regexp.MustCompile(`\b(get|list|confirm|start|execute|complete|wait)_[a-z]+|[A-Z]{3}_[A-Z]{3}|the user|Operation|Do not`)

func (s *simulation) checkReceiptsSpeakToTheOwner() {
	for _, line := range rows(s, store.Column[string], `SELECT DISTINCT e.value ->> 'text' FROM operations, json_each(body, '$.timeline') e WHERE held_money`) {
		if forAgents.MatchString(line) {
			s.fail("a receipt says %q", line)
		}
	}
}
