package checkout_test

import (
	"testing"
	"time"

	"purser/app/api/mcp"
	. "purser/app/apptest"
	"purser/app/drive"
	"purser/app/flow/checkout"
	"purser/app/provider/ucp/wire"
)

const handedOff = "REDIRECT_USER finish_at_merchant"

func escalate(s *stall) reply {
	s.Status = checkout.RequiresEscalation
	return nil
}

func TestTheOwnerFinishesWhereTheWalletCannotPay(t *testing.T) {
	t.Parallel()
	for want, finish := range map[string]func(*shopper, *merchant, mcp.Envelope){
		placed:                      func(_ *shopper, m *merchant, _ mcp.Envelope) { m.edit((*stall).place) },
		"FAILED checkout_cancelled": func(s *shopper, _ *merchant, op mcp.Envelope) { s.agent.Op("cancel_checkout", drive.ThreeIDs(op)) },
		"FAILED handoff_unfinished": func(s *shopper, m *merchant, _ mcp.Envelope) {
			m.on("cancel", always(dropped))
			s.Skip(25 * time.Hour)
		},
	} {
		s, m := visit(t)
		m.edit(func(s *stall) { s.UCP.PaymentHandlers = nil })
		op := s.open("tea")
		Equal(t, "the state and the link", [2]string{State(op), Link(t, op)}, [2]string{handedOff, m.ContinueURL})
		finish(s, m, op)
		s.reaches(op, want)
		Equal(t, "payments", Query[int](s.Server, `SELECT count(*) FROM payments`), 0)
	}
}

func TestWhatTheAgentCanMendComesBeforeAHandOff(t *testing.T) {
	t.Parallel()
	s, m := visit(t)
	m.edit(func(s *stall) {
		escalate(s)
		s.Messages = []wire.Message{{Type: wire.Error, Severity: wire.Recoverable, Code: "missing", Path: "$.buyer.phone_number", Content: "We need a phone number."}}
	})
	op := s.open("tea")
	Equal(t, "what is required", op.NextAction.Params.RequiredFields, []string{"buyer"})
	Contains(t, said(op), "The merchant says: We need a phone number.")
	m.edit(func(s *stall) { s.Messages = nil })
	Equal(t, "the state", State(s.update(op, drive.Args{"buyer": drive.Args{"phone_number": "+15555550100"}})), handedOff)
}

func TestAnEscalationAfterPaymentKeepsTheMoneySetAside(t *testing.T) {
	t.Parallel()
	for name, finish := range map[string]func(*shopper, *merchant, mcp.Envelope){
		"finished there": func(s *shopper, m *merchant, op mcp.Envelope) {
			m.edit((*stall).place)
			Contains(s.T, said(s.reaches(op, placed)), "Nobody knows yet")
			s.owner.Do("/app/review", "It was charged", nil)
			s.agent.HasMoney(opening-11_00, 0)
		},
		"ready again": func(s *shopper, m *merchant, op mcp.Envelope) {
			m.edit(func(s *stall) { s.Status, s.on["complete"] = checkout.ReadyForComplete, nil })
			op = s.reaches(op, changed)
			s.agent.HasMoney(opening, 0)
			s.reaches(s.approve(op), placed)
			s.agent.HasMoney(opening-11_00, 0)
		},
		"cancelled": func(s *shopper, _ *merchant, op mcp.Envelope) {
			Equal(s.T, "the state", State(s.agent.Op("cancel_checkout", drive.ThreeIDs(op))), "FAILED checkout_cancelled")
			s.agent.HasMoney(opening, 0)
		},
		"never finished or cancelled": func(s *shopper, m *merchant, op mcp.Envelope) {
			m.on("cancel", always(raw(503, "")))
			s.Skip(25 * time.Hour)
			s.inReview(op)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, m := visit(t)
			m.on("complete", escalate)
			op := s.reaches(s.approve(s.open("tea")), handedOff)
			s.agent.HasMoney(opening-11_00, 11_00)
			finish(s, m, op)
		})
	}
}
