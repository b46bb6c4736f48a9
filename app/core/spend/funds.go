package spend

import "purser/app/base/money"

// Funds is the truth about a payment's money, in the words that agents see.
type Funds string

// The states of a payment's money.
const (
	NotCharged Funds = "NOT_CHARGED"
	Processing Funds = "PROCESSING"
	Charged    Funds = "CHARGED"
)

// Funds says where the payment's money is.
func (p *Payment) Funds() Funds {
	switch {
	case p.Charged.Minor > 0:
		return Charged
	case p.Status == Reserved:
		return Processing
	}
	return NotCharged
}

// Figure is what was charged or, if nothing was, what was set aside.
func (p *Payment) Figure() money.Money {
	if p.Charged.Minor > 0 {
		return p.Charged
	}
	return p.Amount
}
