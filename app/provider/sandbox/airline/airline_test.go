package airline_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"purser/app/base/answer"
	"purser/app/base/money"
	"purser/app/base/store"
	"purser/app/flow/travel"
	"purser/app/provider/sandbox"
	"purser/app/provider/sandbox/airline"
)

// fixture is an airline on a real database, with a clock that the test moves.
type fixture struct {
	airline.Airline
	t   *testing.T
	now time.Time
}

func open(t *testing.T) *fixture {
	t.Helper()
	schema, err := os.ReadFile("../../../../schema.sql")
	check(t, err)
	f := &fixture{t: t, now: time.Date(2030, 3, 1, 20, 0, 0, 0, time.UTC)}
	db, err := store.Open(filepath.Join(t.TempDir(), "purser.db"), string(schema), func() time.Time { return f.now })
	check(t, err)
	t.Cleanup(func() { check(t, db.Close()) })
	f.Airline = airline.Airline{World: sandbox.World{DB: db}}
	return f
}

func query(scenario string) travel.Query {
	return travel.Query{Origin: "SFO", Destination: "JFK", Date: "2030-04-10", Adults: 1, Cabin: "economy", Currency: "USD", Scenario: scenario}
}

func (f *fixture) cheapest(q travel.Query) travel.Offer {
	f.t.Helper()
	offers, err := f.Search(f.t.Context(), q)
	check(f.t, err)
	return offers[0]
}

// held holds an offer under the key "hold".
func (f *fixture) held(scenario string) (travel.Offer, travel.Hold) {
	f.t.Helper()
	offer := f.cheapest(query(scenario))
	hold, err := f.Hold(f.t.Context(), "hold", offer.ID)
	check(f.t, err)
	return offer, hold
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantNo(t *testing.T, err error, code string) {
	t.Helper()
	if no, ok := answer.Refused(err); !ok || no.Code != code {
		t.Fatalf("got %v, want a no with the code %s", err, code)
	}
}

func wantUnknown(t *testing.T, err error) {
	t.Helper()
	if _, definite := answer.Refused(err); err == nil || definite {
		t.Fatalf("got the definite answer %v", err)
	}
}

func TestRepeatedCallsBuyOneTicket(t *testing.T) {
	f, ctx := open(t), t.Context()
	offer, hold := f.held("")
	if life := hold.ExpiresAt.Sub(f.now); life < 10*time.Minute || life > 15*time.Minute {
		t.Errorf("the hold lasts %s", life)
	}
	f.now = offer.ExpiresAt
	if again, err := f.Hold(ctx, "hold", offer.ID); err != nil || !again.ExpiresAt.Equal(hold.ExpiresAt) {
		t.Errorf("the repeated hold is %v, %v; want %v", again, err, hold)
	}
	_, err := f.Book(ctx, "hold")
	wantNo(t, err, travel.BookingFailed)
	if charged, err := f.FindCharge(ctx, "charge"); charged || err != nil {
		t.Errorf("before the charge: %v, %v", charged, err)
	}

	check(t, f.Charge(ctx, "charge", "hold", offer.Price))
	f.now = hold.ExpiresAt.Add(time.Hour)
	check(t, f.Charge(ctx, "charge", "hold", offer.Price))
	wantNo(t, f.Charge(ctx, "second", "hold", offer.Price), "already_paid")
	wantUnknown(t, f.Charge(ctx, "charge", "other", offer.Price))
	if charged, err := f.FindCharge(ctx, "charge"); !charged || err != nil {
		t.Errorf("after the charge: %v, %v", charged, err)
	}

	check(t, f.Release(ctx, "hold"))
	booking, err := f.Book(ctx, "hold")
	check(t, err)
	if again, err := f.Book(ctx, "hold"); err != nil || again != booking || len(booking.Reference) != 6 {
		t.Errorf("booked %v, then %v, %v", booking, again, err)
	}
}

func TestSeatsThatAreNotHeldCannotBePaidFor(t *testing.T) {
	for name, lose := range map[string]func(*fixture, travel.Hold){
		"expired":  func(f *fixture, hold travel.Hold) { f.now = hold.ExpiresAt },
		"released": func(f *fixture, _ travel.Hold) { check(f.t, f.Release(f.t.Context(), "hold")) },
	} {
		t.Run(name, func(t *testing.T) {
			f, ctx := open(t), t.Context()
			offer, hold := f.held("")
			lose(f, hold)
			wantNo(t, f.Charge(ctx, "charge", "hold", offer.Price), travel.HoldExpired)
			_, err := f.FindCharge(ctx, "charge")
			wantNo(t, err, travel.HoldExpired)
		})
	}
}

func TestLateHoldsAreRefused(t *testing.T) {
	f, ctx := open(t), t.Context()
	offer := f.cheapest(query(""))
	check(t, f.Release(ctx, "overtaken"))
	_, err := f.Hold(ctx, "overtaken", offer.ID)
	wantNo(t, err, travel.HoldExpired)

	f.now = offer.ExpiresAt
	_, err = f.Hold(ctx, "late", offer.ID)
	wantNo(t, err, travel.OfferExpired)
}

func TestOnlyTheHeldPriceIsTaken(t *testing.T) {
	f, ctx := open(t), t.Context()
	offer, _ := f.held("")
	wantNo(t, f.Charge(ctx, "less", "hold", offer.Price.Currency.Of(offer.Price.Minor-1)), "wrong_amount")
	wantNo(t, f.Charge(ctx, "euros", "hold", money.Money{Minor: offer.Price.Minor, Currency: "EUR"}), "wrong_amount")
	wantNo(t, f.Charge(ctx, "stray", "no such hold", offer.Price), travel.HoldExpired)
	check(t, f.Charge(ctx, "charge", "hold", offer.Price))
}

func TestRefundsNeverPassTheCharge(t *testing.T) {
	f, ctx := open(t), t.Context()
	offer, _ := f.held("")
	usd := offer.Price.Currency
	wantNo(t, f.Refund(ctx, "early", "charge", usd.Of(100)), "not_refundable")
	check(t, f.Charge(ctx, "charge", "hold", offer.Price))

	check(t, f.Refund(ctx, "part", "charge", usd.Of(100)))
	check(t, f.Refund(ctx, "part", "charge", usd.Of(100)))
	wantUnknown(t, f.Refund(ctx, "part", "charge", usd.Of(200)))
	wantNo(t, f.Refund(ctx, "negative", "charge", usd.Of(-100)), "not_refundable")
	wantNo(t, f.Refund(ctx, "all", "charge", offer.Price), "not_refundable")
	check(t, f.Refund(ctx, "rest", "charge", usd.Of(offer.Price.Minor-100)))
	wantNo(t, f.Refund(ctx, "more", "charge", usd.Of(1)), "not_refundable")

	_, err := f.Book(ctx, "hold")
	wantNo(t, err, travel.BookingFailed)
}
