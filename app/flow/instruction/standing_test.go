package instruction_test

import (
	"testing"
	"time"

	. "purser/app/apptest"
	"purser/app/drive"
)

func TestAProposalChangesTheStandingMandateAndKeepsItsSpending(t *testing.T) {
	w := start(t)
	proposal := w.create(drive.Args{"standing": true, "perPaymentLimit": 30_00, "dailyLimit": 45_00, "renewal": "monthly"})
	Contains(t, w.owner.Get(Link(t, proposal)).Text(), "auto-pay budget of $50.00", "Per payment $30.00", "At "+shop, "Renews monthly")
	w.canSpend()
	standing := w.approve(proposal)
	Equal(t, "the proposal's id names the mandate", w.get(proposal), w.get(standing))
	Equal(t, "a purchase", State(w.buy(shop, 30_00)), issued)

	raise := w.act(proposal, "update", drive.Args{"totalLimit": 100_00})
	w.canSpend(50_00)
	Equal(t, "the mandate", w.approve(raise).Resources, standing.Resources)
	Equal(t, "the terms", w.get(standing).Formatted,
		"$70.00 of $100.00 left, at most $30.00 a payment, $15.00 of $45.00 left for the last 24 hours, only at shop.example.com, renewed monthly.")

	w.act(standing, "cancel", nil)
	Equal(t, "after cancelling", State(w.buy(shop, 1_00)), "REDIRECT_USER auto_pay_off")
	w.approve(w.act(standing, "sign", nil))
	Equal(t, "what is left", w.get(standing).TotalRemaining, 70_00)
}

func TestMerchantsMatchByHost(t *testing.T) {
	w := start(t)
	w.approve(w.create(drive.Args{"standing": true, "merchants": []string{shop, "bücher.example"}}))
	for _, host := range []string{"SHOP.example.com:8443", "xn--bcher-kva.example"} {
		Equal(t, host, State(w.buy(host, 1_00)), issued)
	}
	for host, shown := range map[string]string{
		"ѕhop.example.com":              "xn--hop-ehd.example.com",
		"www.shop.example.com":          "www.shop.example.com",
		"shop.example.com.evil.example": "shop.example.com.evil.example",
	} {
		op := w.buy(host, 1_00)
		Equal(t, host, State(op), "REDIRECT_USER merchant_not_listed")
		Contains(t, w.owner.Get(Link(t, op)).Text(), "To "+shown+" ")
	}
}

func TestTheTotalRenewsOnTimeAndUnspentRoomDoesNotPileUp(t *testing.T) {
	for renewal, days := range map[string][2]float64{"weekly": {7, 7}, "monthly": {28, 31}, "yearly": {365, 366}} {
		t.Run(renewal, func(t *testing.T) {
			w := start(t)
			standing := w.approve(w.create(drive.Args{"standing": true, "renewal": renewal}))
			Equal(t, "the first purchase", State(w.buy(shop, 40_00)), issued)
			period := w.get(standing).RenewsAt.Sub(w.Now())
			if got := period.Round(time.Hour).Hours() / 24; got < days[0] || got > days[1] {
				t.Fatalf("it renews in %g days", got)
			}
			w.Skip(period - time.Minute)
			Equal(t, "before the renewal", State(w.buy(shop, 11_00)), "REDIRECT_USER total_limit_exceeded")
			w.Skip(time.Minute)
			Equal(t, "what is left", w.get(standing).TotalRemaining, 50_00)
			Equal(t, "after it", State(w.buy(shop, 45_00)), issued)
			w.Restart()
			Equal(t, "what is left", w.get(standing).TotalRemaining, 5_00)
		})
	}
}

func TestAnOpenReservationCarriesOverARenewal(t *testing.T) {
	w := start(t)
	standing := w.approve(w.create(drive.Args{"standing": true, "renewal": "weekly"}))
	w.Skip(7*24*time.Hour - 5*time.Minute)
	w.agent.Op("get_credential", drive.Args{"merchantUrl": "https://" + shop, "amount": 30_00, "currency": "USD"})
	w.Skip(6 * time.Minute)
	Equal(t, "what is left while it is open", w.get(standing).TotalRemaining, 20_00)
	Equal(t, "paying", State(w.buy(shop, 30_00)), issued)
	Equal(t, "what is left once it is paid", w.get(standing).TotalRemaining, 20_00)
}

func TestChangingTheRenewalGivesNothingAtOnce(t *testing.T) {
	w := start(t)
	standing := w.approve(w.create(drive.Args{"standing": true, "renewal": "yearly"}))
	w.buy(shop, 40_00)
	w.Skip(30 * 24 * time.Hour)
	limits := w.agent.Connection().LinkURL
	if w.owner.Try(limits, "Save limits", drive.Fields{"renewal": "weekly"}).Err() == nil {
		t.Fatal("a quicker renewal went through on a cookie alone")
	}
	w.owner.Do(limits, "Save limits", drive.Fields{"renewal": "weekly"})
	Equal(t, "what is left", w.get(standing).TotalRemaining, 10_00)
	w.Skip(7 * 24 * time.Hour)
	Equal(t, "what is left a week later", w.get(standing).TotalRemaining, 50_00)
}

func TestAnExpiredMandateClosesItsCardAndAsksTheOwner(t *testing.T) {
	w := start(t)
	standing := w.approve(w.create(drive.Args{"standing": true, "expiresAt": w.in(5 * time.Minute)}))
	Equal(t, "a card", State(w.agent.Op("get_credential", drive.Args{"merchantUrl": "https://" + shop, "amount": 30_00, "currency": "USD"})), issued)
	w.Skip(5 * time.Minute)
	Eventually(t, "the card is closed", func() bool { return w.agent.Balance().Reserved == 0 })
	Equal(t, "the status", w.get(standing).Status, "EXPIRED")
	Equal(t, "a purchase", State(w.buy(shop, 30_00)), "REDIRECT_USER mandate_expired")
}
