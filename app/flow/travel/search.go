package travel

import (
	"context"
	"fmt"
	"strings"
	"time"

	"purser/app/base/fault"
	"purser/app/base/id"
	"purser/app/base/store"
	"purser/app/core/identity"
	"purser/app/core/wallet"
)

// keepQuotes is how long after its expiry a quote is still told apart from one that never was.
const keepQuotes = 24 * time.Hour

// Quote is an offer under an id that one wallet can order.
type Quote struct {
	ID    string
	Offer Offer
}

// Search prices a trip, in the wallet's currency if the caller has one.
func (f *Flow) Search(ctx context.Context, caller identity.Caller, query Query) ([]Quote, error) {
	var err error
	if query.Currency, err = wallet.CurrencyFor(ctx, f.DB, caller, f.Currency); err != nil {
		return nil, err
	}
	offers, err := f.Supplier.Search(ctx, query)
	if err != nil {
		return nil, err
	}
	return store.Put(ctx, f.DB, func(tx *store.Tx) ([]Quote, error) {
		quotes := make([]Quote, len(offers))
		for i, offer := range offers {
			quotes[i] = Quote{id.New("quote"), offer}
			err := tx.Exec(`INSERT INTO quotes (id, wallet_id, offer, expires_at) VALUES (?, ?, ?, ?)`,
				quotes[i].ID, caller.WalletID, store.JSON(offer), offer.ExpiresAt)
			if err != nil {
				return nil, err
			}
		}
		return quotes, nil
	})
}

func loadQuote(tx *store.Tx, walletID, quoteID string) (offer Offer, err error) {
	err = tx.Row(`SELECT offer FROM quotes WHERE id = ? AND wallet_id = ?`, quoteID, walletID).Scan(store.JSON(&offer))
	if err == nil && !tx.Now.Before(offer.ExpiresAt) {
		err = fault.New(OfferExpired, "That quote has expired, and nothing was ordered. Search again, and tell the user if the price has changed.")
	}
	return offer, store.Missing(err, fault.New(fault.NotFound, "quoteId names no quote. Take one from search_flights."))
}

// PruneQuotes deletes some quotes that expired long ago, and returns how many.
func PruneQuotes(tx *store.Tx) (int64, error) {
	return tx.Count(`DELETE FROM quotes WHERE rowid IN (SELECT rowid FROM quotes WHERE expires_at < ? LIMIT ?)`, tx.Now.Add(-keepQuotes), store.PruneBatch)
}

// Lines describes an itinerary for the owner, a line for each flight and one for the fare.
func (i Itinerary) Lines() []string {
	var lines []string
	for _, s := range i.Segments {
		lines = append(lines, fmt.Sprintf("%s to %s, %s (%s)", s.Origin, s.Destination, s.DepartsAt.Format("Mon 2 Jan 2006, 15:04"), s.FlightNumber))
	}
	return append(lines, strings.Join(i.Travellers, ", ")+", "+strings.ReplaceAll(i.Cabin, "_", " "), i.FareTerms.String())
}

func (t FareTerms) String() string {
	return fmt.Sprintf("%s: %s; %s; %s", t.Name, t.Baggage, t.Changes, t.Seat)
}
