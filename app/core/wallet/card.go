package wallet

import (
	"slices"
	"strings"

	"purser/app/base/fault"
	"purser/app/base/id"
	"purser/app/base/store"
)

// Card is a way to pay from the wallet's balance.
type Card struct {
	ID       string `json:"paymentInstrumentId"`
	Scheme   string `json:"cardScheme"`
	LastFour string `json:"cardLastFour,omitempty"`
	Default  bool   `json:"isDefault"`
	AgentPay bool   `json:"agent_pay_support"`
	// HolderID is the issuer's id for the cardholder.
	HolderID string `json:"-"`
}

func (c Card) String() string {
	return strings.TrimSuffix(c.Scheme+" •••• "+c.LastFour, " •••• ")
}

// TestCards are those that a sandbox wallet can add. It opens with the first.
var TestCards = []Card{
	{Scheme: "VISA", LastFour: "4242", AgentPay: true},
	{Scheme: "MASTERCARD", LastFour: "4444", AgentPay: true},
	{Scheme: "AMEX", LastFour: "0005"},
}

// The reasons for which a card cannot pay.
const (
	CardUnavailable  fault.Code = "card_unavailable"
	CardNotSupported fault.Code = "card_not_supported"
)

const maxCards = 20

// AddCard gives the wallet a card and returns its id. It becomes the default if there is none.
func AddCard(tx *store.Tx, walletID string, card Card) (string, error) {
	cards, err := Cards(tx, walletID)
	if err != nil {
		return "", err
	}
	if len(cards) >= maxCards {
		return "", fault.New(fault.Invalid, "The wallet has %d cards, which is the limit. Remove one first.", maxCards)
	}
	card.Default = !slices.ContainsFunc(cards, func(c Card) bool { return c.Default })
	cardID := id.New("pi")
	return cardID, tx.Exec(`INSERT INTO cards (id, wallet_id, scheme, last_four, holder_id, agent_pay, is_default) VALUES (?, ?, ?, ?, ?, ?, ?)`,
		cardID, walletID, card.Scheme, card.LastFour, card.HolderID, card.AgentPay, card.Default)
}

// Cards lists the wallet's cards, oldest first.
func Cards(tx *store.Tx, walletID string) ([]Card, error) {
	return store.All(tx, func(row store.Row) (Card, error) {
		var c Card
		err := row.Scan(&c.ID, &c.Scheme, &c.LastFour, &c.Default, &c.AgentPay, &c.HolderID)
		return c, err
	}, `SELECT id, scheme, last_four, is_default, agent_pay, holder_id FROM cards WHERE wallet_id = ? ORDER BY id`, walletID)
}

// FindCard returns the wallet's card with this id, or for none its default card.
// It is nil only if the default was asked for and there is none.
func FindCard(tx *store.Tx, walletID, cardID string) (*Card, error) {
	cards, err := Cards(tx, walletID)
	if i := slices.IndexFunc(cards, func(c Card) bool { return c.ID == cardID || cardID == "" && c.Default }); i >= 0 {
		return &cards[i], nil
	}
	if err == nil && cardID != "" {
		err = fault.New(CardUnavailable, "paymentInstrumentId names no card of this wallet. Read get_account_state and ask the user which card to use.")
	}
	return nil, err
}

// PayingCard is FindCard for a card that an agent is to pay with.
func PayingCard(tx *store.Tx, walletID, cardID string) (*Card, error) {
	card, err := FindCard(tx, walletID, cardID)
	if card != nil && !card.AgentPay {
		return nil, fault.New(CardNotSupported, "Agents cannot pay with %s. Read get_account_state and ask the user to choose a card with agent_pay_support.", card)
	}
	return card, err
}

// SetDefaultCard makes one card the default.
func SetDefaultCard(tx *store.Tx, walletID, cardID string) error {
	if err := tx.Exec(`UPDATE cards SET is_default = 0 WHERE wallet_id = ?`, walletID); err != nil {
		return err
	}
	return tx.Exec(`UPDATE cards SET is_default = 1 WHERE wallet_id = ? AND id = ?`, walletID, cardID)
}

// RemoveCard removes a card. No other takes its place as the default: that is the owner's choice.
func RemoveCard(tx *store.Tx, walletID, cardID string) error {
	return tx.Exec(`DELETE FROM cards WHERE wallet_id = ? AND id = ?`, walletID, cardID)
}
