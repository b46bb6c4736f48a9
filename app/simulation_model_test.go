package app

import (
	"slices"
	"time"

	"purser/app/base/money"
	"purser/app/base/store"
	"purser/app/core/mandate"
	"purser/app/core/operation"
	"purser/app/core/owner"
	"purser/app/drive"
	"purser/app/flow/browserpay"
)

// model is what the owners allowed, kept apart from Purser's own totals. Every
// ledger entry is held against it, and against the providers' own records.
type model struct {
	wallets   []*walletModel
	agents    []*agentModel
	approvals map[string]*approvalModel
	payments  map[string]*paymentModel
	// purchases are by Operation.
	purchases map[string]*purchaseModel
	lastEntry int64
}

type walletModel struct {
	owner    owner.Actor
	currency money.Currency
	frozen   bool
	// out is what is reserved or spent, less what came back.
	allotted, out int64
}

type agentModel struct {
	id      string
	wallet  *walletModel
	revoked bool
	// terms is nil while auto-pay is off.
	terms        *mandate.Terms
	renewal      mandate.Renewal
	renewingFrom time.Time
	// renewedAt is the latest renewal under earlier terms.
	renewedAt time.Time
	reserved  int64
	spending  []spending

	client     *drive.Agent
	calls      []toolCall
	operations []string
	cards      []*browserpay.Plain
}

type spending struct {
	at     time.Time
	amount int64
}

type approvalModel struct {
	asked *mandate.Mandate
	limit int64
	until time.Time
	used  bool
}

type paymentModel struct {
	operationID, kind, merchant string
	agent                       *agentModel
	standing, sent              bool
	// open is the part of the amount that is still reserved.
	amount, open int64
}

type purchaseModel struct {
	kind                      string
	open, charged, refunded   int64
	ownerSpoke, agentSaidPaid bool
	final                     operation.Status
}

func (m *model) agent(id string) *agentModel {
	return m.agents[slices.IndexFunc(m.agents, func(a *agentModel) bool { return a.id == id })]
}

func (m *model) purchase(operationID string) *purchaseModel {
	if m.purchases[operationID] == nil {
		m.purchases[operationID] = &purchaseModel{}
	}
	return m.purchases[operationID]
}

func (a *agentModel) setTerms(terms *mandate.Terms, now time.Time) {
	if a.terms = terms; terms != nil && terms.Renewal != a.renewal {
		a.renewal, a.renewingFrom = terms.Renewal, now
	}
}

// renew notes any renewal that the clock has reached. A clock that goes back does not undo one.
func (a *agentModel) renew(now time.Time) {
	const week = 7 * 24 * time.Hour
	if weeks := now.Sub(a.renewingFrom) / week; a.renewal == mandate.Weekly && weeks > 0 {
		if at := a.renewingFrom.Add(weeks * week).Truncate(time.Millisecond); at.After(a.renewedAt) {
			a.renewedAt = at
		}
	}
}

// covers says which term of the standing mandate a further amount would break, if any.
func (a *agentModel) covers(merchant string, amount, further int64, now time.Time) string {
	total, daily := a.reserved+further, a.reserved+further
	for _, spent := range a.spending {
		if !spent.at.Before(a.renewedAt) {
			total += spent.amount
		}
		if spent.amount > 0 && spent.at.After(now.Add(-24*time.Hour)) {
			daily += spent.amount
		}
	}
	switch t := a.terms; {
	case t == nil:
		return "auto-pay is off"
	case !t.ExpiresAt.IsZero() && !now.Before(t.ExpiresAt):
		return "the mandate has expired"
	case len(t.Merchants) > 0 && !slices.Contains(t.Merchants, merchant):
		return "the merchant is not listed"
	case amount > t.PerPayment:
		return "it passes the per-payment limit"
	case total > t.Total:
		return "it passes the total"
	case t.Daily > 0 && daily > t.Daily:
		return "it passes the daily limit"
	}
	return ""
}

type entry struct {
	kind, paymentID, connectionID, mandateID string
	paymentModel
}

// readLedger holds each new entry against the model as it stands, so it runs before the model or the clock changes.
func (s *simulation) readLedger() {
	var touched []string
	for _, e := range rows(s, func(row store.Row) (e entry, err error) {
		err = row.Scan(&s.lastEntry, &e.kind, &e.amount, &e.paymentID, &e.connectionID, &e.mandateID, &e.operationID, &e.paymentModel.kind, &e.merchant)
		return e, err
	}, `SELECT l.id, l.kind, l.amount, p.id, p.connection_id, p.mandate_id, p.operation_id, p.kind, p.merchant
		FROM ledger l JOIN payments p ON p.id = l.payment_id WHERE l.id > ? ORDER BY l.id`, s.lastEntry) {
		s.note("ledger: %s %d of %s for %s", e.kind, e.amount, e.paymentID, e.operationID)
		s.seen[e.kind]++
		s.seen[e.paymentModel.kind+" "+e.kind]++
		if e.kind == "reserve" {
			s.reserve(e)
		}
		s.post(e, s.payments[e.paymentID], s.purchase(e.operationID))
		touched = append(touched, e.operationID)
	}
	for _, operationID := range slices.Compact(touched) {
		s.checkPurchase(operationID)
	}
}

func (s *simulation) reserve(e entry) {
	p, a, approval := &e.paymentModel, s.agent(e.connectionID), s.approvals[e.mandateID]
	// A card counts as sent with its reservation, and has its authority checked again when it is shown.
	p.agent, p.standing, p.sent = a, approval == nil, p.kind == "BROWSER_PAY"
	s.payments[e.paymentID] = p
	var fault string
	switch bought := s.purchase(e.operationID); {
	case a.revoked, a.wallet.frozen:
		fault = "the agent is revoked or the wallet frozen"
	case a.wallet.out+e.amount > a.wallet.allotted:
		fault = "the wallet does not hold it"
	case bought.open+bought.charged > 0:
		fault = "it is a second payment"
	case approval == nil:
		fault = a.covers(e.merchant, e.amount, e.amount, s.clock())
	case approval.used, e.amount > approval.limit, !s.clock().Before(approval.until):
		fault = "the approval is used, too small or expired"
	case approval.asked.ConnectionID != a.id, approval.asked.Request.Merchant != e.merchant,
		approval.asked.Facts != "" && p.kind != "BROWSER_PAY" && approval.asked.Request.OperationID != e.operationID:
		fault = "the approval is for something else"
	default:
		approval.used = true
	}
	if fault != "" {
		s.fail("%s reserved %d for %s under %s, but %s", a.id, e.amount, e.operationID, e.mandateID, fault)
	}
}

func (s *simulation) post(e entry, p *paymentModel, bought *purchaseModel) {
	var reserved, charged, refunded int64
	switch e.kind {
	case "reserve":
		reserved = e.amount
	case "release":
		reserved = -e.amount
	case "capture":
		reserved, charged = -e.amount, e.amount
	case "adjust_up":
		charged = e.amount
	case "adjust_down":
		charged = -e.amount
	case "refund":
		refunded = e.amount
	}
	p.open += reserved
	bought.kind, bought.open, bought.charged, bought.refunded = p.kind, bought.open+reserved, bought.charged+charged, bought.refunded+refunded
	p.agent.wallet.out += reserved + charged - refunded
	if p.standing {
		p.agent.reserved += reserved
		p.agent.spending = append(p.agent.spending, spending{s.clock(), charged})
	}
	if p.open < 0 || bought.charged > p.amount || bought.refunded > bought.charged {
		s.fail("%s of %s ended twice, or for more than it held: %+v", e.paymentID, e.operationID, bought)
	}
}
