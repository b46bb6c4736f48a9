package identity

import (
	"database/sql/driver"
	"fmt"
	"strings"
)

// Scopes is a set of permissions. It is stored and sent by name.
type Scopes uint16

// The scopes, in the order of ScopeTable.
const (
	TravelSearch Scopes = 1 << iota
	CatalogRead
	WalletRead
	TravelOrder
	PaymentExecute
	InstructionRead
	InstructionWrite
	RefundRead
	RefundWrite
	EventsRead
	EventsConsume
	PaymentAutoPay

	// AllScopes is what a verified client may have.
	AllScopes = PaymentAutoPay<<1 - 1
	// SelfService is what an unverified client or a personal token may have.
	SelfService = AllScopes &^ PaymentAutoPay
)

// ScopeInfo describes one scope.
type ScopeInfo struct {
	Scope  Scopes
	Name   string
	Allows string
}

// ScopeTable is every scope, with the words that consent pages and docs use for it.
var ScopeTable = []ScopeInfo{
	{TravelSearch, "travel:search", "Search flights"},
	{CatalogRead, "catalog:read", "Search shops"},
	{WalletRead, "wallet:read", "See your balance, cards and orders"},
	{TravelOrder, "travel:order", "Start travel orders"},
	{PaymentExecute, "payment:execute", "Start payments, each within a budget or approved by you"},
	{InstructionRead, "instruction:read", "See what you have approved"},
	{InstructionWrite, "instruction:write", "Ask for approval in advance"},
	{RefundRead, "refund:read", "See refunds"},
	{RefundWrite, "refund:write", "Ask for refunds"},
	{EventsRead, "events:read", "Hear when you finish a setup step"},
	{EventsConsume, "events:consume", "Carry on after a setup step"},
	{PaymentAutoPay, "payment:autopay", "Pay without asking, once you switch on auto-pay"},
}

// ParseScopes reads a list of names, and drops those that it does not know.
func ParseScopes(list string) Scopes {
	var scopes Scopes
	for name := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ' ' || r == ',' }) {
		for _, info := range ScopeTable {
			if info.Name == name {
				scopes |= info.Scope
			}
		}
	}
	return scopes
}

// Has reports whether s holds all of needed.
func (s Scopes) Has(needed Scopes) bool { return s&needed == needed }

// List describes each scope in s.
func (s Scopes) List() []ScopeInfo {
	var list []ScopeInfo
	for _, info := range ScopeTable {
		if s.Has(info.Scope) {
			list = append(list, info)
		}
	}
	return list
}

// Names lists the name of each scope in s.
func (s Scopes) Names() []string {
	names := []string{}
	for _, info := range s.List() {
		names = append(names, info.Name)
	}
	return names
}

func (s Scopes) String() string { return strings.Join(s.Names(), " ") }

// Value implements driver.Valuer.
func (s Scopes) Value() (driver.Value, error) { return s.String(), nil }

// Scan implements sql.Scanner.
func (s *Scopes) Scan(column any) error {
	list, ok := column.(string)
	if !ok {
		return fmt.Errorf("a scopes column holds %T", column)
	}
	*s = ParseScopes(list)
	return nil
}
