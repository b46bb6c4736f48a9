package mcp

import (
	"cmp"
	"context"
	"strings"
	"time"

	"purser/app/base/fault"
	"purser/app/base/money"
	"purser/app/base/store"
	"purser/app/core/identity"
	"purser/app/core/mandate"
	"purser/app/core/operation"
	"purser/app/core/page"
	"purser/app/core/spend"
	"purser/app/core/wallet"
)

func (s *Server) walletTools() []Tool {
	reads := Access{Scopes: identity.WalletRead}
	return []Tool{
		define(Tool{
			Name: "get_wallet_connection", Title: "What this agent may spend", Access: Access{Scopes: identity.WalletRead, Walletless: true},
			Description: "Say whether a wallet is connected, whether you can pay without asking the owner, and what is left of your limits. " +
				"A purchase beyond them still works: it asks the owner. If bound is false, give the user linkUrl.",
		}, s.getWalletConnection),
		define(Tool{
			Name: "get_account_state", Title: "Wallet and cards", Access: reads,
			Description: "Get the wallet's name, currency and cards, and whether it is frozen or holds sandbox (play) money.",
		}, s.getAccountState),
		define(Tool{
			Name: "get_wallet_balance", Title: "Balance", Access: reads,
			Description: "Get the wallet's available money, and what is reserved for purchases under way, in minor units.",
		}, s.getWalletBalance),
		define(Tool{
			Name: "list_transactions", Title: "This agent's payments", Access: reads,
			Description: "List this connection's payments, newest first. Pass nextCursor as cursor for more.",
		}, s.listTransactions),
	}
}

// Connection is the result of get_wallet_connection.
type Connection struct {
	Bound      bool   `json:"bound"`
	LinkURL    string `json:"linkUrl"`
	CanAutoPay bool   `json:"canAutoPay"`
	// AutoPayBlockedBy is why canAutoPay is false.
	AutoPayBlockedBy mandate.Gap `json:"autoPayBlockedBy,omitzero"`
	Mandate          *Limits     `json:"mandate,omitempty"`
	OpenOrders       int         `json:"openOrders"`
	MaxOpenOrders    int         `json:"maxOpenOrders"`
	Scopes           []string    `json:"scopes"`
}

// Limits are a mandate's terms, and what is left of them.
type Limits struct {
	Currency        money.Currency  `json:"currency"`
	TotalLimit      int64           `json:"totalLimit"`
	TotalRemaining  int64           `json:"totalRemaining"`
	PerPaymentLimit int64           `json:"perPaymentLimit"`
	DailyLimit      *int64          `json:"dailyLimit,omitempty"`
	DailyRemaining  *int64          `json:"dailyRemaining,omitempty"`
	Merchants       []string        `json:"merchants,omitempty"`
	ExpiresAt       time.Time       `json:"expiresAt,omitzero"`
	Renewal         mandate.Renewal `json:"renewal,omitempty"`
	RenewsAt        time.Time       `json:"renewsAt,omitzero"`
	Formatted       string          `json:"formatted"`
}

func limitsOf(tx *store.Tx, m *mandate.Mandate) (*Limits, error) {
	room, err := m.Room(tx)
	limits := &Limits{
		Currency: m.Currency, TotalLimit: m.Total, TotalRemaining: room.Total, PerPaymentLimit: m.PerPayment,
		Merchants: m.Merchants, ExpiresAt: m.ExpiresAt, Renewal: m.Renewal, RenewsAt: m.RenewsAt, Formatted: m.Describe(room),
	}
	if m.Daily > 0 {
		limits.DailyLimit, limits.DailyRemaining = &m.Daily, &room.Daily
	}
	return limits, err
}

func (s *Server) getWalletConnection(ctx context.Context, caller identity.Caller, _ none) (Connection, error) {
	return store.Get(ctx, s.DB, func(tx *store.Tx) (Connection, error) {
		who, err := spend.LoadSpender(tx, caller.WalletID, caller.ConnectionID, caller.Scopes)
		if err != nil {
			return Connection{}, err
		}
		standing, gap, err := who.Standing(tx)
		if err != nil {
			return Connection{}, err
		}
		if refusal := who.Refusal(who.Wallet.Currency); refusal != nil {
			gap = mandate.Gap{Code: string(refusal.Code), Text: refusal.Message}
		}
		view := Connection{
			Bound: who.Connection.Bound, LinkURL: s.Site.URL(page.Connection(caller.ConnectionID)),
			CanAutoPay: gap.None(), AutoPayBlockedBy: gap, MaxOpenOrders: s.Spend.MaxOpenOrders, Scopes: caller.Scopes.Names(),
		}
		if !view.Bound {
			view.LinkURL = s.Site.URL(page.Bind(caller.ConnectionID))
			return view, nil
		}
		if view.OpenOrders, err = operation.OpenOrders(tx, caller.ConnectionID); err == nil && standing != nil {
			view.Mandate, err = limitsOf(tx, standing)
		}
		return view, err
	})
}

// Account is the result of get_account_state.
type Account struct {
	Name        string         `json:"name"`
	Currency    money.Currency `json:"currency"`
	Sandbox     bool           `json:"sandbox"`
	Frozen      bool           `json:"frozen"`
	WalletCards []wallet.Card  `json:"wallet_cards"`
}

func (s *Server) getAccountState(ctx context.Context, caller identity.Caller, _ none) (Account, error) {
	return store.Get(ctx, s.DB, func(tx *store.Tx) (Account, error) {
		w, err := wallet.Load(tx, caller.WalletID)
		if err != nil {
			return Account{}, err
		}
		cards, err := s.BrowserPay.WalletCards(tx, w.ID)
		// An owner may sign in with an e-mail address, which agents must not see.
		name, _, _ := strings.Cut(w.Name, "@")
		return Account{Name: name, Currency: w.Currency, Sandbox: s.Sandbox, Frozen: w.Frozen(), WalletCards: cards}, err
	})
}

// Balance is the result of get_wallet_balance.
type Balance struct {
	Available          int64          `json:"available"`
	Reserved           int64          `json:"reserved"`
	Currency           money.Currency `json:"currency"`
	AvailableFormatted string         `json:"availableFormatted"`
	ReservedFormatted  string         `json:"reservedFormatted"`
}

func (s *Server) getWalletBalance(ctx context.Context, caller identity.Caller, _ none) (Balance, error) {
	w, err := store.Get(ctx, s.DB, func(tx *store.Tx) (wallet.Wallet, error) { return wallet.Load(tx, caller.WalletID) })
	return Balance{w.Available.Minor, w.Reserved.Minor, w.Currency, w.Available.String(), w.Reserved.String()}, err
}

type transactionsInput struct {
	Cursor string `json:"cursor,omitempty"`
	Limit  int    `json:"limit,omitempty" min:"1" max:"100" doc:"Default 20."`
}

// Transactions is the result of list_transactions.
type Transactions struct {
	Transactions []Transaction `json:"transactions"`
	NextCursor   string        `json:"nextCursor,omitempty"`
}

// Transaction is one payment. Its amount is what was charged or, until then, what was set aside.
type Transaction struct {
	OrderID      string         `json:"orderId"`
	OperationID  string         `json:"operationId"`
	Kind         operation.Kind `json:"kind"`
	Status       string         `json:"status"`
	Merchant     string         `json:"merchant"`
	MerchantName string         `json:"merchantName"`
	Description  string         `json:"description,omitempty"`
	Figure
	Refunded  int64     `json:"refunded,omitempty"`
	CreatedAt time.Time `json:"createdAt"`
}

func (s *Server) listTransactions(ctx context.Context, caller identity.Caller, in transactionsInput) (Transactions, error) {
	limit := cmp.Or(in.Limit, 20)
	payments, err := store.Get(ctx, s.DB, func(tx *store.Tx) ([]*spend.Payment, error) {
		if in.Cursor != "" {
			if _, err := spend.LoadPayment(tx, caller.WalletID, in.Cursor); fault.Is(err, fault.NotFound) {
				return nil, fault.New(fault.Invalid, "cursor is not one that this tool gave. Pass the last result's nextCursor, or leave it out.")
			}
		}
		return spend.History(tx, caller.ConnectionID, in.Cursor, limit+1)
	})
	list := Transactions{Transactions: []Transaction{}}
	if len(payments) > limit {
		payments, list.NextCursor = payments[:limit], payments[limit-1].ID
	}
	for _, p := range payments {
		list.Transactions = append(list.Transactions, Transaction{
			OrderID: p.ID, OperationID: p.OperationID, Kind: p.Kind, Status: string(p.Funds()),
			Merchant: p.Merchant, MerchantName: p.MerchantName, Description: p.Description,
			Figure: figure(p.Figure()), Refunded: p.Refunded, CreatedAt: p.CreatedAt,
		})
	}
	return list, err
}
