package spend

import (
	"encoding/json"
	"fmt"

	"purser/app/base/money"
)

// Funds is the truth about a payment's money, in the words that agents see.
type Funds string

// The states of a payment's money.
const (
	NotCharged        Funds = "NOT_CHARGED"
	Processing        Funds = "PROCESSING"
	FundsUnknown      Funds = "UNKNOWN"
	Charged           Funds = "CHARGED"
	RefundPending     Funds = "REFUND_PENDING"
	PartiallyRefunded Funds = "PARTIALLY_REFUNDED"
	Refunded          Funds = "REFUNDED"
)

// AllFunds is every state.
var AllFunds = []Funds{NotCharged, Processing, FundsUnknown, Charged, RefundPending, PartiallyRefunded, Refunded}

// Funds says where the payment's money is. No payment, no charge.
func (p *Payment) Funds() Funds {
	switch {
	case p == nil:
		return NotCharged
	case p.Status == Unknown:
		return FundsUnknown
	case p.Open():
		return Processing
	case p.Charged.Minor == 0:
		return NotCharged
	case p.Refunded == p.Charged.Minor:
		return Refunded
	case p.Refunding > 0:
		return RefundPending
	case p.Refunded > 0:
		return PartiallyRefunded
	}
	return Charged
}

// Explain says where the money is, in a sentence that an agent can repeat word for word.
func (p *Payment) Explain() string {
	switch p.Funds() {
	case Processing:
		return fmt.Sprintf("%s is set aside and the payment is under way. Whether it will be charged is not known yet.", p.Amount)
	case FundsUnknown:
		return fmt.Sprintf("Nobody knows yet whether %s was charged. It stays set aside until the provider answers or the owner resolves it in review.", p.Amount)
	case Charged:
		return fmt.Sprintf("%s was charged.", p.Charged)
	case RefundPending:
		return fmt.Sprintf("%s was charged. A refund of %s has been asked for and has not arrived yet.", p.Charged, p.Amount.Currency.Of(p.Refunding))
	case PartiallyRefunded:
		return fmt.Sprintf("%s was charged, and %s of it has been refunded.", p.Charged, p.Amount.Currency.Of(p.Refunded))
	case Refunded:
		return fmt.Sprintf("%s was charged, and all of it has been refunded.", p.Charged)
	default:
		return "Nothing has been charged."
	}
}

// Verdict is the answer to "was it charged?": true, false, "refunded", or null when nobody knows.
type Verdict struct{ json.RawMessage }

// Verdict answers for this state of the funds.
func (f Funds) Verdict() Verdict {
	switch f {
	case NotCharged:
		return Verdict{[]byte(`false`)}
	case Charged, RefundPending, PartiallyRefunded:
		return Verdict{[]byte(`true`)}
	case Refunded:
		return Verdict{[]byte(`"refunded"`)}
	default:
		return Verdict{[]byte(`null`)}
	}
}

// Figure is what was charged or, if nothing was, what was set aside.
func (p *Payment) Figure() money.Money {
	if p.Charged.Minor > 0 {
		return p.Charged
	}
	return p.Amount
}
