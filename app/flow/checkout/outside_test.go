package checkout_test

import (
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"purser/app"
	"purser/app/api/mcp"
	. "purser/app/apptest"
	"purser/app/drive"
	"purser/app/flow/checkout"
	"purser/app/provider/ucp/wire"
)

func TestALostAnswerIsAskedAboutAndNotPaidAgain(t *testing.T) {
	t.Parallel()
	for name, answer := range map[string]reply{
		"dropped": dropped, "a failure": raw(500, ""), "a page": raw(200, "<html>"), "a made-up status": raw(200, `{"id":"c1","status":"paid"}`), "turned away": raw(401, ""),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, m := visit(t)
			m.on("complete", func(s *stall) reply { s.place(); return answer })
			s.reaches(s.approve(s.open("tea")), placed)
			s.agent.HasMoney(opening-11_00, 0)
			_, distinct := m.completions()
			Equal(t, "different completions", distinct, 1)
		})
	}
}

// impatient gives up on a completion once the merchant has it, as a timeout does.
type impatient struct {
	checkout.Platform
	arrived chan struct{}
}

func (p impatient) Complete(ctx context.Context, m checkout.Merchant, key string, payment checkout.Payment) (checkout.Session, error) {
	ctx, giveUp := context.WithCancel(ctx)
	defer giveUp()
	go func() {
		select {
		case <-p.arrived:
			giveUp()
		case <-ctx.Done():
		}
	}()
	return p.Platform.Complete(ctx, m, key, payment)
}

func TestACompletionThatTimesOutIsSentAgainUnderItsKey(t *testing.T) {
	t.Parallel()
	s, m := visit(t)
	arrived := make(chan struct{}, 1)
	s.Options.Intercept = func(p *app.Providers) { p.Platform = impatient{p.Platform, arrived} }
	s.Restart()
	m.on("complete", func(s *stall) reply {
		delete(s.on, "complete")
		arrived <- struct{}{}
		return func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }
	})
	s.reaches(s.approve(s.open("tea")), placed)
	sent, distinct := m.completions()
	Equal(t, "completions sent, and different ones", [2]int{sent, distinct}, [2]int{2, 1})
	s.agent.HasMoney(opening-11_00, 0)
}

func TestAnUnknownCompletionWaitsForTheOwnerOrTheMerchant(t *testing.T) {
	t.Parallel()
	cancel := func(s *stall) { s.Status = checkout.Canceled }
	for name, tc := range map[string]struct {
		button, found string
		word          func(*stall)
		ends          string
		paid          int64
	}{
		"placed late":                    {"", "", (*stall).place, placed, 11_00},
		"cancelled late":                 {"", "", cancel, "FAILED checkout_cancelled", 0},
		"found unpaid, and then placed":  {"It was not charged", "FAILED resolved_by_owner", (*stall).place, "FAILED merchant_answered_late", 11_00},
		"found paid, and then cancelled": {"It was charged", "SUCCEEDED resolved_by_owner", cancel, "SUCCEEDED merchant_answered_late", 0},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, m := visit(t)
			m.on("complete", always(raw(503, "")))
			op := s.inReview(s.approve(s.open("tea")))
			sent, _ := m.completions()
			s.agent.Refused("action_not_claimable", "cancel_checkout", drive.ThreeIDs(op))
			Contains(t, s.owner.Get(Link(t, op)).Text(), op.NextAction.Params.SupportReference, "$11.00", "c1")
			if tc.button != "" {
				s.owner.Do(Link(t, op), tc.button, nil)
				s.reaches(op, tc.found)
				s.agent.HasMoney(opening-11_00+tc.paid, 0)
			}
			m.edit(tc.word)
			s.later("the merchant is heard", func() bool { return State(s.agent.Read(op)) == tc.ends })
			s.agent.HasMoney(opening-tc.paid, 0)
			Contains(t, s.owner.Get("/app/review").Text(), "Nothing needs review")
			sentInAll, distinct := m.completions()
			Equal(t, "completions sent, and different ones", [2]int{sentInAll, distinct}, [2]int{sent, 1})
		})
	}
}

func TestATotalThatChangesBeforePaymentIsConfirmedAndApprovedAgain(t *testing.T) {
	t.Parallel()
	s, m := visit(t)
	op := s.complete(s.open("tea"))
	m.edit(func(s *stall) { s.price(12_00) })
	s.owner.Do(Link(t, op), "Approve", drive.Fields{"cap": "50"})
	op = s.reaches(op, changed)
	Contains(t, op.NextAction.Params.Summary, "$12.00")
	sent, _ := m.completions()
	Equal(t, "completions", sent, 0)
	s.agent.HasMoney(opening, 0)
	s.reaches(s.approve(op), placed)
	s.agent.HasMoney(opening-12_00, 0)
}

func TestAnOrderAtAnotherTotalTakesNoMoreThanWasApproved(t *testing.T) {
	t.Parallel()
	for total, want := range map[wire.Amount]struct {
		paid   int64
		review string
	}{9_00: {9_00, "Nothing needs review"}, 99_00: {11_00, "no longer match the $11.00"}} {
		s, m := visit(t)
		m.on("complete", func(s *stall) reply { s.price(total); s.place(); return nil })
		s.reaches(s.approve(s.open("tea")), placed)
		s.agent.HasMoney(opening-want.paid, 0)
		Contains(t, s.owner.Get("/app/review").Text(), want.review)
	}
}

func TestAMerchantThatDeclinesAndThenDeliversIsPaid(t *testing.T) {
	t.Parallel()
	s, m := visit(t)
	m.on("complete", func(s *stall) reply {
		s.place()
		return raw(200, `{"ucp":{"status":"error"},"messages":[{"type":"error","code":"payment_failed","severity":"unrecoverable","content":"No."}]}`)
	})
	Contains(t, said(s.reaches(s.approve(s.open("tea")), "FAILED merchant_answered_late")), "$11.00 was charged")
	s.agent.HasMoney(opening-11_00, 0)
}

func TestACheckoutThatCannotBePaidStopsUncharged(t *testing.T) {
	t.Parallel()
	for want, bend := range map[string]func(*stall){
		"totals_inconsistent":  func(s *stall) { s.Totals[1].Amount++ },
		"unsupported_currency": func(s *stall) { s.Currency = "EUR" },
		"merchant_not_payable": func(s *stall) { s.UCP.PaymentHandlers, s.ContinueURL = nil, "javascript:void(0)" },
		"merchant_unexpected":  (*stall).place,
		"merchant_refused":     func(s *stall) { s.on["create"] = always(raw(400, "")) },
		"merchant_unavailable": func(s *stall) { s.on["create"] = always(raw(200, "<html>")) },
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			s, m := visit(t)
			m.edit(bend)
			op := s.open("tea")
			s.Skip(pastReview)
			s.reaches(op, "FAILED "+want)
			Equal(t, "payments", Query[int](s.Server, `SELECT count(*) FROM payments`), 0)
		})
	}
}

func TestAChangeThatIsTurnedDownCanBeMended(t *testing.T) {
	t.Parallel()
	s, m := visit(t)
	m.on("update", always(raw(400, "")))
	op := s.update(s.open("tea"), drive.Args{"shippingAddress": address})
	Equal(t, "the state", State(op), "PROVIDE_INPUT merchant_refused")
	Equal(t, "what is required", op.NextAction.Params.RequiredFields, []string{"shippingAddress"})
	m.on("update", nil)
	s.reaches(s.approve(s.update(op, drive.Args{"shippingAddress": address})), placed)
}

func TestAMerchantsURLFromAnAgentGoesThroughTheGuard(t *testing.T) {
	t.Parallel()
	var requests atomic.Int32
	unlisted := httptest.NewUnstartedServer(http.NotFoundHandler())
	unlisted.Config.ConnState = func(net.Conn, http.ConnState) { requests.Add(1) }
	unlisted.StartTLS()
	defer unlisted.Close()
	s := goShopping(t, shop)
	for _, link := range []string{unlisted.URL, strings.Replace(unlisted.URL, "127.0.0.1", "localhost", 1)} {
		s.agent.Refused("invalid_merchant_url", "search_catalog", drive.Args{"merchant": link})
		s.agent.Refused("invalid_merchant_url", "create_checkout", drive.Args{"merchant": link, "items": one("tea")})
	}
	Equal(t, "connections", requests.Load(), 0)
}

func TestARefundThatOnlyTheMerchantCanStartIsCreditedOnce(t *testing.T) {
	t.Parallel()
	s, m := visit(t)
	order := drive.Args{"orderId": s.reaches(s.approve(s.open("tea")), placed).Resources.UCPOrderID}
	s.agent.Refused("refund_by_merchant_only", "start_refund", order)
	refund := func(id, status string, amount wire.Amount, credited int64) {
		t.Helper()
		m.edit(func(s *stall) {
			s.refunds = append(s.refunds, wire.Adjustment{ID: id, Type: wire.AdjustmentRefund, Status: status, Totals: []wire.Total{{Type: wire.TotalGrand, Amount: -amount}}})
		})
		Eventually(t, "it is credited", func() bool {
			Contains(t, string(Call[mcp.Order](s.agent, "get_order", order).Order), id)
			return s.agent.Balance().Available == opening-11_00+credited
		})
	}
	refund("promised", "pending", 5_00, 0)
	refund("first", wire.AdjustmentCompleted, 3_00, 3_00)
	refund("second", wire.AdjustmentCompleted, 1_00, 4_00)
	refund("too-much", wire.AdjustmentCompleted, 50_00, 11_00)
}
