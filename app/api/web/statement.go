package web

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"purser/app/base/fault"
	"purser/app/base/store"
	"purser/app/core/identity"
	"purser/app/core/ledger"
)

// statementType is a choice of the type filter.
type statementType struct {
	Value, Label string
	kinds        []ledger.Kind
}

var statementTypes = []statementType{
	{"", "All movements", ledger.Movements},
	{"payments", "Payments", []ledger.Kind{ledger.Capture}},
	{"refunds", "Refunds", []ledger.Kind{ledger.Refund}},
	{"adjustments", "Adjustments", []ledger.Kind{ledger.AdjustUp, ledger.AdjustDown}},
	{"funding", "Funding", []ledger.Kind{ledger.TopUp, ledger.Withdraw}},
	{"ledger", "Everything, with holds", slices.Concat(ledger.Movements, ledger.Holds)},
}

var entryLabels = map[ledger.Kind]string{
	ledger.TopUp: "Funds added", ledger.Withdraw: "Funds taken back", ledger.Reserve: "Set aside", ledger.Release: "Hold released",
	ledger.Capture: "Payment", ledger.Refund: "Refund", ledger.AdjustUp: "Adjustment", ledger.AdjustDown: "Adjustment",
}

// line is a statement's entry, in words.
type line struct {
	ledger.Entry
	Label, Agent string
}

// IsHold reports whether the entry left the balance as it was.
func (l line) IsHold() bool { return slices.Contains(ledger.Holds, l.Kind) }

func lines(entries []ledger.Entry, agents roster) []line {
	all := make([]line, len(entries))
	for i, e := range entries {
		all[i] = line{e, entryLabels[e.Kind], agents.Name(e.ConnectionID)}
	}
	return all
}

type statementView struct {
	Lines          []line
	Agents         roster
	Types          []statementType
	Reconciliation ledger.Reconciliation
	// Older is the address of the next page, if there is one.
	Older, Export string
}

// statementFilter reads the filter form. Its days are in UTC.
func (v *visit) statementFilter(agents roster) (ledger.Filter, error) {
	filter := ledger.Filter{WalletID: v.Wallet.ID, ConnectionID: v.Query("agent")}
	for _, choice := range statementTypes {
		if choice.Value == v.Query("type") {
			filter.Kinds = choice.kinds
		}
	}
	if filter.Kinds == nil || filter.ConnectionID != "" && agents.Name(filter.ConnectionID) == "" {
		return filter, errNoPage
	}
	var fromErr, toErr error
	if day := v.Query("from"); day != "" {
		filter.From, fromErr = time.Parse(time.DateOnly, day)
	}
	if day := v.Query("to"); day != "" {
		filter.Before, toErr = time.Parse(time.DateOnly, day)
		filter.Before = filter.Before.AddDate(0, 0, 1)
	}
	if fromErr != nil || toErr != nil {
		return filter, fault.New(fault.Invalid, "From and To must be dates such as 2030-01-31.")
	}
	var millis, entryID int64
	if _, err := fmt.Sscanf(v.Query("before"), "%d-%d", &millis, &entryID); err == nil {
		filter.Before, filter.BeforeID = time.UnixMilli(millis), entryID
	}
	return filter, nil
}

func (s *Server) statementPage(v *visit) error {
	view := statementView{Types: statementTypes, Export: v.withQuery(statementPath+".csv", "before", "")}
	err := v.read(func(tx *store.Tx) (err error) {
		if view.Agents, err = identity.Connections(tx, v.Wallet.ID); err != nil {
			return err
		}
		filter, err := v.statementFilter(view.Agents)
		if err != nil {
			return err
		}
		entries, err := ledger.Statement(tx, filter, pageSize+1)
		if err != nil {
			return err
		}
		if len(entries) > pageSize {
			entries = entries[:pageSize]
			view.Older = v.withQuery(statementPath, "before", fmt.Sprintf("%d-%d", entries[pageSize-1].PostedAt.UnixMilli(), entries[pageSize-1].ID))
		}
		view.Lines = lines(entries, view.Agents)
		view.Reconciliation, err = ledger.Reconcile(tx, v.Wallet.ID)
		return err
	})
	if err != nil {
		return err
	}
	return v.render("statement", view)
}

// roster is all of a wallet's connections, revoked ones too, newest first.
type roster []identity.Connection

// Name is empty for an id that is not one of them.
func (r roster) Name(connectionID string) string {
	if i := slices.IndexFunc(r, func(c identity.Connection) bool { return c.ID == connectionID }); i >= 0 {
		return r[i].Name
	}
	return ""
}

// Query returns one parameter of this page's address.
func (v *visit) Query(name string) string { return v.r.URL.Query().Get(name) }

// withQuery returns path with this page's query, but for one parameter.
func (v *visit) withQuery(path, name, value string) string {
	query := v.r.URL.Query()
	if query.Del(name); value != "" {
		query.Set(name, value)
	}
	return strings.TrimSuffix(path+"?"+query.Encode(), "?")
}
