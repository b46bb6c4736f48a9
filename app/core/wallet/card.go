package wallet

import (
	"purser/app/base/id"
	"purser/app/base/store"
)

// Card is a way to pay from the wallet's balance.
type Card struct {
	ID       string `json:"paymentInstrumentId"`
	Scheme   string `json:"cardScheme"`
	LastFour string `json:"cardLastFour"`
	Default  bool   `json:"isDefault"`
	AgentPay bool   `json:"agent_pay_support"`
}

// TestCard is the card that a sandbox wallet opens with.
var TestCard = Card{Scheme: "VISA", LastFour: "4242", Default: true, AgentPay: true}

// AddCard gives the wallet a card and returns its id.
func AddCard(tx *store.Tx, walletID string, card Card) (string, error) {
	cardID := id.New("pi")
	return cardID, tx.Exec(`INSERT INTO cards (id, wallet_id, scheme, last_four, agent_pay, is_default) VALUES (?, ?, ?, ?, ?, ?)`,
		cardID, walletID, card.Scheme, card.LastFour, card.AgentPay, card.Default)
}

// Cards lists the wallet's cards, oldest first.
func Cards(tx *store.Tx, walletID string) ([]Card, error) {
	return store.All(tx, func(row store.Row) (Card, error) {
		var c Card
		err := row.Scan(&c.ID, &c.Scheme, &c.LastFour, &c.Default, &c.AgentPay)
		return c, err
	}, `SELECT id, scheme, last_four, is_default, agent_pay FROM cards WHERE wallet_id = ? ORDER BY id`, walletID)
}
