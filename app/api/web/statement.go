package web

import (
	"fmt"
	"slices"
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
	{"", "All", ledger.Movements},
	{"payments", "Payments", []ledger.Kind{ledger.Capture}},
	{"refunds", "Refunds", []ledger.Kind{ledger.Refund}},
	{"adjustments", "Adjustments", []ledger.Kind{ledger.AdjustUp, ledger.AdjustDown}},
	{"funding", "Funding", []ledger.Kind{ledger.TopUp, ledger.Withdraw}},
	{"ledger", "All, and holds", slices.Concat(ledger.Movements, ledger.Holds)},
}

type statementView struct {
	Lines          []line
	Agents         roster
	Types          []statementType
	Reconciliation ledger.Reconciliation
	paging
	Export string
}

// cursorFormat is an entry's time in milliseconds, and its id.
const cursorFormat = "%d-%d"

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
	if !filter.Before.IsZero() && !filter.From.Before(filter.Before) {
		return filter, fault.New(fault.Invalid, "From is later than To, so no day lies between them.")
	}
	var millis, entryID int64
	if _, err := fmt.Sscanf(v.Query("before"), cursorFormat, &millis, &entryID); err == nil {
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
		if view.Reconciliation, err = ledger.Reconcile(tx, v.Wallet.ID); err != nil {
			return err
		}
		filter, err := v.statementFilter(view.Agents)
		if err != nil {
			return err
		}
		entries, err := ledger.Statement(tx, filter, pageSize+1)
		entries, view.paging = paginate(v, entries, func(e ledger.Entry) string { return fmt.Sprintf(cursorFormat, e.PostedAt.UnixMilli(), e.ID) })
		view.Lines = lines(entries, view.Agents)
		return err
	})
	if fault.Is(err, fault.Invalid) { // shown above the filter, which keeps what was typed
		v.Problem, _ = fault.From(err)
	} else if err != nil {
		return err
	}
	return v.render("statement", view)
}
