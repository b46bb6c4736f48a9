// Package checkout carries a UCP checkout from its first items to the merchant's order.
package checkout
