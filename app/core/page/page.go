// Package page names the owner pages that refusals and Operations link to.
// Links are kept as paths, so they stay right if public_url changes.
package page

// Pages with a fixed path.
const (
	Home      = "/app"
	Approvals = Home + "#approvals"
	TopUp     = Home + "#top-up"
	Cards     = "/app/cards"
	Reviews   = "/app/review"
	Setup     = "/app/setup"
	Recover   = "/app/recover"
)

// Approval is where the owner answers a request.
func Approval(mandateID string) string { return "/app/approvals/" + mandateID }

// Connection is where the owner sets an agent's limits.
func Connection(connectionID string) string { return "/app/connections/" + connectionID }

// Bind is where the owner gives a search-only agent the wallet.
func Bind(connectionID string) string { return Connection(connectionID) + "/bind" }

// CardAction is where the owner makes the change to their cards that an Operation asks for.
func CardAction(operationID string) string { return Cards + "/requests/" + operationID }

// Receipt is the owner's record of a payment.
func Receipt(paymentID string) string { return "/app/payments/" + paymentID }
