package airline_test

import (
	"math"
	"reflect"
	"testing"
	"time"

	"purser/app/flow/travel"
)

func TestRequote(t *testing.T) {
	for scenario, percent := range map[string]float64{"": 100, "price_rise": 120, "price_drop": 85, "terms_changed": 100} {
		t.Run(scenario, func(t *testing.T) {
			f, ctx := open(t), t.Context()
			offer, _ := f.held(scenario)
			f.now = f.now.Add(48 * time.Hour)
			fresh, err := f.Requote(ctx, offer.ID)
			check(t, err)
			if got := math.Round(100 * float64(fresh.Price.Minor) / float64(offer.Price.Minor)); got != percent {
				t.Errorf("%s became %s, want %v%%", offer.Price, fresh.Price, percent)
			}
			if same := reflect.DeepEqual(fresh.Itinerary, offer.Itinerary); same == (scenario == "terms_changed") {
				t.Errorf("%+v became %+v", offer.Itinerary, fresh.Itinerary)
			}
			for _, id := range []string{offer.ID, fresh.ID} {
				if again, err := f.Requote(ctx, id); err != nil || !reflect.DeepEqual(again, fresh) {
					t.Errorf("requoting again gave %+v, %v", again, err)
				}
			}
			_, err = f.Hold(ctx, "fresh", fresh.ID)
			check(t, err)
			check(t, f.Charge(ctx, "fresh", "fresh", fresh.Price))
		})
	}
}

func TestSoldOut(t *testing.T) {
	f := open(t)
	offer, _ := f.held("sold_out")
	_, err := f.Requote(t.Context(), offer.ID)
	wantNo(t, err, travel.SoldOut)

	departed := f.cheapest(query(""))
	f.now = departed.Segments[0].DepartsAt
	_, err = f.Requote(t.Context(), departed.ID)
	wantNo(t, err, travel.SoldOut)
}

func TestPaymentDeclined(t *testing.T) {
	f, ctx := open(t), t.Context()
	offer, _ := f.held("payment_declined")
	wantNo(t, f.Charge(ctx, "charge", "hold", offer.Price), travel.PaymentDeclined)
	_, err := f.FindCharge(ctx, "charge")
	wantNo(t, err, travel.PaymentDeclined)
	wantNo(t, f.Refund(ctx, "refund", "charge", offer.Price), "not_refundable")
}

func TestPaymentUnknownTakesTheMoneyAndNeverSays(t *testing.T) {
	f, ctx := open(t), t.Context()
	offer, _ := f.held("payment_unknown")
	for range 2 {
		wantUnknown(t, f.Charge(ctx, "charge", "hold", offer.Price))
		_, err := f.FindCharge(ctx, "charge")
		wantUnknown(t, err)
		f.now = f.now.Add(24 * time.Hour)
	}
	check(t, f.Refund(ctx, "refund", "charge", offer.Price))
}

func TestBookingFails(t *testing.T) {
	f, ctx := open(t), t.Context()
	offer, _ := f.held("booking_fails")
	check(t, f.Charge(ctx, "charge", "hold", offer.Price))
	_, err := f.Book(ctx, "hold")
	wantNo(t, err, travel.BookingFailed)
	check(t, f.Refund(ctx, "refund", "charge", offer.Price))
}

func TestTicketingTimeout(t *testing.T) {
	f, ctx := open(t), t.Context()
	offer, _ := f.held("ticketing_timeout")
	check(t, f.Charge(ctx, "charge", "hold", offer.Price))
	for range 2 {
		if booking, err := f.Book(ctx, "hold"); err != nil || booking.Reference != "" {
			t.Fatalf("got %v, %v", booking, err)
		}
		f.now = f.now.Add(24 * time.Hour)
	}
}
