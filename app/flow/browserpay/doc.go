// Package browserpay gives an agent a single-use card for a merchant's own
// checkout page, and settles by the issuer's record, not by the agent's report.
package browserpay
