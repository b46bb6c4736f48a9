package operation

import "purser/app/core/identity"

// Kind names the flow that an Operation belongs to.
type Kind string

// The kinds of Operation.
const (
	Payment          Kind = "PAYMENT"
	Tip              Kind = "TIP"
	TravelOrder      Kind = "TRAVEL_ORDER"
	BrowserPay       Kind = "BROWSER_PAY"
	Checkout         Kind = "CHECKOUT"
	Refund           Kind = "REFUND"
	WalletSetup      Kind = "WALLET_SETUP"
	InstructionSetup Kind = "INSTRUCTION_SETUP"
)

const events = identity.EventsRead | identity.EventsConsume

// ReadScopes are what it takes to read an Operation of each kind.
var ReadScopes = map[Kind]identity.Scopes{
	Payment:          identity.PaymentExecute,
	Tip:              identity.PaymentExecute,
	TravelOrder:      identity.WalletRead,
	BrowserPay:       identity.PaymentExecute,
	Checkout:         identity.PaymentExecute,
	Refund:           identity.RefundRead,
	WalletSetup:      identity.WalletRead | events,
	InstructionSetup: identity.InstructionRead | events,
}
