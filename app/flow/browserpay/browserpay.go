package browserpay

import (
	"context"
	"crypto/rsa"
	"slices"
	"time"

	"purser/app/base/fault"
	"purser/app/base/store"
	"purser/app/core/merchant"
	"purser/app/core/operation"
	"purser/app/core/spend"
)

// The refusals of Browser Pay.
const (
	Unavailable           fault.Code = "browser_pay_unavailable"
	NoEncryptionKey       fault.Code = "encryption_key_unavailable"
	Outstanding           fault.Code = "credential_outstanding"
	IssuanceIncomplete    fault.Code = "issuance_incomplete"
	CredentialUnavailable fault.Code = "credential_unavailable"
	NotBrowserPay         fault.Code = "not_browser_pay_payment"
	OrderNotFound         fault.Code = "order_not_found"
	AlreadyReported       fault.Code = "result_already_reported"
	ReportWindowExpired   fault.Code = "report_window_expired"
	ReportingUnavailable  fault.Code = "result_reporting_unavailable"
)

const (
	// maxCards bounds how long replacements can keep one reservation alive.
	maxCards = 5
	// pollInterval is how often an open card is read, as no issuer says when it is charged.
	pollInterval = 10 * time.Second
)

// Flow runs Browser Pay.
type Flow struct {
	DB        *store.DB
	Spend     *spend.Service
	Issuer    Issuer
	Merchants merchant.Directory
	Enabled   bool
	// TestCards is set for the sandbox issuer. A real one needs a cardholder instead.
	TestCards bool
	// PublicKeys are by client id.
	PublicKeys        map[string]*rsa.PublicKey
	RequireEncryption bool
	CredentialTTL     time.Duration
	ReportWindow      time.Duration
	// MaxWait is how long a request waits for the issuer.
	MaxWait time.Duration
}

// state is what an order keeps beside its Operation. No card secret is part of it.
type state struct {
	Facts    string `json:"facts"`
	HolderID string `json:"holder_id,omitempty"`
	Card     card   `json:"card"`
	// Replaced are the ids of its earlier cards. They are closed, but a merchant can still force a charge on one.
	Replaced []string `json:"replaced,omitempty"`
	// Silent is when the issuer stopped answering, while it has.
	Silent time.Time `json:"silent,omitzero"`

	// Asked is set while a request waits for the flow. Refusal is the flow's answer, if it is no.
	Asked   bool         `json:"asked,omitempty"`
	Refusal *fault.Error `json:"refusal,omitempty"`

	// Report is the agent's latest word.
	Report Outcome `json:"report,omitempty"`
	// Ended is how the order stopped being outstanding.
	Ended   ending    `json:"ended,omitempty"`
	EndedAt time.Time `json:"ended_at,omitzero"`
}

// card is the order's latest card, as far as the wallet knows it.
type card struct {
	// Number counts the order's cards, and makes each one's key.
	Number int `json:"number"`
	// ID is empty until the issuer has answered.
	ID        string    `json:"id,omitempty"`
	ExpiresAt time.Time `json:"expires_at"`
	Closed    bool      `json:"closed,omitempty"`
	Used      bool      `json:"used,omitempty"`
}

// cardIDs are all the cards that the issuer has made for the order.
func (o *state) cardIDs() []string {
	if o.Card.ID == "" {
		return o.Replaced
	}
	return append(slices.Clone(o.Replaced), o.Card.ID)
}

type ending string

const (
	// reported: the agent's final report was acted on.
	reported ending = "reported"
	// disputed: the agent reported no payment, but the card was charged.
	disputed ending = "disputed"
	// lapsed: no final report came in time.
	lapsed ending = "lapsed"
	// withdrawn: the card was closed unused, or never made, so nothing is left to report.
	withdrawn ending = "withdrawn"
	// silent: the issuer stopped answering.
	silent ending = "silent"
)

type (
	step = operation.Step[state]
	call = operation.Call[state]
)

// outstandingKey is held by a connection's one outstanding credential.
func outstandingKey(connectionID string) string { return "card " + connectionID }

func (f *Flow) reportDeadline(o *state) time.Time { return o.Card.ExpiresAt.Add(f.ReportWindow) }

// await waits until the flow has done what it can about a request, and reports whether it has.
func (f *Flow) await(ctx context.Context, op *operation.Operation) (bool, error) {
	_, answered, err := store.Await(ctx, f.DB, op.ID, f.MaxWait, func(tx *store.Tx) (*state, error) {
		_, o, err := load(tx, op.WalletID, op.ID)
		return o, err
	}, func(o *state) bool { return !o.Asked })
	return answered, err
}

func load(tx *store.Tx, walletID, operationID string) (*operation.Operation, *state, error) {
	op, err := operation.Load(tx, walletID, operationID)
	if err != nil {
		return nil, nil, err
	}
	o, err := operation.StateOf[state](op)
	return op, o, err
}

// ask has the flow look at the order now, for a request that will wait on it.
func ask(tx *store.Tx, op *operation.Operation, o *state) error {
	o.Asked, o.Refusal, op.DueAt = true, nil, tx.Now
	return op.SaveWith(tx, o)
}
