package web

import (
	"encoding/csv"
	"io"
	"net/http"
	"regexp"
	"time"

	"purser/app/base/store"
	"purser/app/core/identity"
	"purser/app/core/ledger"
)

const exportBatch = 1000

// exportStatement streams the statement as CSV. Each batch is a read of its
// own, so a slow download holds nothing open.
func (s *Server) exportStatement(v *visit) error {
	agents, err := store.Get(v.ctx(), s.DB, func(tx *store.Tx) (roster, error) { return identity.Connections(tx, v.Wallet.ID) })
	if err != nil {
		return err
	}
	filter, err := v.statementFilter(agents)
	if err != nil {
		return err
	}
	v.w.Header().Set("Content-Type", "text/csv; charset=utf-8")
	v.w.Header().Set("Content-Disposition", `attachment; filename="purser-statement.csv"`)
	v.w.Header().Set("Cache-Control", "no-store")
	// Without the byte order mark, Excel reads the file in the local code page.
	_, _ = io.WriteString(v.w, "\ufeff")
	out := csv.NewWriter(v.w)
	out.UseCRLF = true
	_ = out.Write([]string{"time", "type", "amount", "currency", "balance", "available", "reserved", "purchase", "merchant", "agent", "agent_description", "payment_id"})

	for more := true; more; {
		entries, err := store.Get(v.ctx(), s.DB, func(tx *store.Tx) ([]ledger.Entry, error) { return ledger.Statement(tx, filter, exportBatch) })
		// The server's own deadline is for a whole answer, and would cut a long file short.
		_ = http.NewResponseController(v.w).SetWriteDeadline(time.Now().Add(time.Minute))
		for _, l := range lines(entries, agents) {
			_ = out.Write([]string{
				l.PostedAt.Format(time.RFC3339), string(l.Kind), v.Money(l.Change()).Decimal(), string(v.Wallet.Currency),
				v.Money(l.Balance()).Decimal(), v.Money(l.Available).Decimal(), v.Money(l.Reserved).Decimal(),
				l.Purchase, asText(l.Merchant), asText(l.Agent), asText(l.Description), l.PaymentID,
			})
			filter = filter.After(l.Entry)
		}
		if out.Flush(); err != nil || out.Error() != nil {
			if err != nil && v.ctx().Err() == nil {
				s.Log.Error("an export failed", "error", err)
			}
			// Breaking the connection is the only way left to say that the file is not whole.
			panic(http.ErrAbortHandler)
		}
		more = len(entries) == exportBatch
	}
	return nil
}

// A spreadsheet that splits at semicolons starts a cell after each one, too.
var looksLikeFormula = regexp.MustCompile(`(^|;)([\s"]*[=+\-@＝＋－＠])`)

// asText keeps a spreadsheet from reading someone's words as a formula, a number or a date.
func asText(cell string) string {
	if cell != "" && cell[0] >= '0' && cell[0] <= '9' {
		cell = "'" + cell
	}
	return looksLikeFormula.ReplaceAllString(cell, "$1'$2")
}
