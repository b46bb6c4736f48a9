package airline

import (
	"context"
	"crypto/rand"
	"time"

	"purser/app/base/answer"
	"purser/app/base/money"
	"purser/app/base/store"
	"purser/app/flow/travel"
)

// hold is a row of sandbox_holds. The zero value is a key never seen.
type hold struct {
	Price     money.Money `json:"price"`
	Scenario  string      `json:"scenario,omitempty"`
	ExpiresAt time.Time   `json:"expiresAt"`
	Released  bool        `json:"released,omitempty"`
	// ChargeKey names the charge that paid for the seats. A paid hold does not expire.
	ChargeKey string `json:"chargeKey,omitempty"`
	Reference string `json:"reference,omitempty"`
}

func loadHold(tx *store.Tx, key string) (hold, error) {
	var h hold
	err := tx.Row(`SELECT record FROM sandbox_holds WHERE key = ?`, key).Scan(store.JSON(&h))
	return h, store.Missing(err, nil)
}

func (h hold) save(tx *store.Tx, key string) error {
	return tx.Exec(`INSERT INTO sandbox_holds (key, record) VALUES (?, ?)
		ON CONFLICT (key) DO UPDATE SET record = excluded.record`, key, store.JSON(h))
}

// Hold implements travel.Supplier. A hold lasts 10 to 15 minutes.
func (a Airline) Hold(ctx context.Context, key, offerID string) (travel.Hold, error) {
	q, err := readQuote(offerID)
	if err != nil {
		return travel.Hold{}, err
	}
	offer, err := q.offer()
	if err != nil {
		return travel.Hold{}, err
	}
	var h hold
	err = a.Commit(ctx, func(tx *store.Tx) (err error) {
		h, err = loadHold(tx, key)
		switch {
		case err != nil:
			return err
		case h.Released:
			return &answer.No{Code: travel.HoldExpired, Detail: "The hold was released."}
		case !h.ExpiresAt.IsZero():
			return nil
		case !tx.Now.Before(offer.ExpiresAt):
			return &answer.No{Code: travel.OfferExpired, Detail: "The offer has expired."}
		}
		life := time.Duration(601+vary(300, offerID)) * time.Second
		h = hold{Price: offer.Price, Scenario: q.Query.Scenario, ExpiresAt: tx.Now.Add(life).Truncate(time.Second).UTC()}
		return h.save(tx, key)
	})
	if err != nil {
		return travel.Hold{}, err
	}
	return travel.Hold{ExpiresAt: h.ExpiresAt}, nil
}

// Release implements travel.Supplier. It records even a key never seen, so that
// a Hold that arrives late is refused. Seats that are paid for stay.
func (a Airline) Release(ctx context.Context, key string) error {
	return a.Write(ctx, func(tx *store.Tx) error {
		h, err := loadHold(tx, key)
		if err != nil || h.ChargeKey != "" {
			return err
		}
		h.Released = true
		return h.save(tx, key)
	})
}

// Book implements travel.Supplier.
func (a Airline) Book(ctx context.Context, key string) (travel.Booking, error) {
	var h hold
	err := a.Commit(ctx, func(tx *store.Tx) (err error) {
		if h, err = loadHold(tx, key); err != nil || h.Reference != "" {
			return err
		}
		payment, _, err := loadCharge(tx, h.ChargeKey)
		switch {
		case err != nil:
			return err
		case h.ChargeKey == "" || payment.kept() != h.Price:
			return &answer.No{Code: travel.BookingFailed, Detail: "The seats are not paid for."}
		case h.Scenario == bookingFails:
			return &answer.No{Code: travel.BookingFailed, Detail: "The tickets could not be issued."}
		case h.Scenario == ticketingTimeout:
			return nil
		}
		h.Reference = rand.Text()[:6]
		return h.save(tx, key)
	})
	if err != nil {
		return travel.Booking{}, err
	}
	return travel.Booking{Reference: h.Reference}, nil
}
