package e2e

import (
	"cmp"
	"flag"
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"purser/app/apptest"
	"purser/app/base/money"
	"purser/app/base/store"
	"purser/app/core/audit"
	"purser/app/core/identity"
	"purser/app/core/operation"
	"purser/app/core/spend"
	"purser/app/drive"
)

var keep = flag.String("keep", "", "a `folder` in which the benchmark keeps its databases, to use again within the day")

// history is a running wallet with a past.
type history struct {
	*process
	owner  *apptest.Owner
	agent  *apptest.Agent
	seeded int
}

const seededDescription = "An earlier purchase"

// withHistory serves a wallet whose one agent has made so many payments in the last
// 12 hours, each with five audit rows. Purser's own code writes them, in large batches.
func withHistory(b *testing.B, payments int) history {
	limits := apptest.AutoPay("10000000", "10000", "10000000")
	path := filepath.Join(cmp.Or(*keep, b.TempDir()), fmt.Sprint(payments, ".db"))
	p := serve(b, "DATABASE="+path, "SANDBOX_LATENCY=0s", "SANDBOX_OPENING_BALANCE=10000000")
	if p.database = path; p.SetupLink != "" {
		p.SetUp("USD").Connect(limits)
		apptest.Must(b, p.stop())
		seed(b, path, payments)
		p.start()
	}
	owner := p.Stranger()
	owner.Currency = "USD"
	owner.Do("/app", "Sign in", drive.Fields{"name": "Admin"})
	return history{p, owner, owner.Reconnect(limits), payments}
}

func seed(b *testing.B, path string, payments int) {
	const batch, span = 1000, 12 * time.Hour
	now := time.Now().Add(-span)
	db, err := store.Open(path, "", func() time.Time { return now })
	apptest.Must(b, err)
	defer db.Close()
	caller := identity.Caller{Scopes: identity.AllScopes, Bound: true}
	apptest.Must(b, db.Write(b.Context(), func(tx *store.Tx) error {
		// The wallet was opened a moment ago, and its ledger's time never goes back.
		return cmp.Or(tx.Exec(`UPDATE wallets SET posted_at = 0`), tx.Row(`SELECT id, wallet_id FROM connections`).Scan(&caller.ConnectionID, &caller.WalletID))
	}))
	for range payments / batch {
		apptest.Must(b, db.Write(b.Context(), func(tx *store.Tx) (err error) {
			for i := 0; err == nil && i < batch; i++ {
				err = seedPayment(tx, caller, int64(1+i%500))
			}
			return err
		}))
		now = now.Add(span / time.Duration(payments/batch))
	}
}

func seedPayment(tx *store.Tx, caller identity.Caller, cents int64) error {
	op := operation.New(caller, operation.Payment, tx.Now)
	op.Purchase = operation.Purchase{Merchant: "sandbox-shop", MerchantName: "Sandbox Shop", Amount: money.Currency("USD").Of(cents), Description: seededDescription}
	decision, err := new(spend.Service).Authorize(tx, op, spend.Order{Facts: op.ID})
	if decision.Reserved == nil {
		return fmt.Errorf("nothing was reserved: %+v: %w", decision, err)
	}
	op.Succeed(operation.Message{Code: "payment_succeeded", Text: "Paid."})
	err = cmp.Or(decision.Reserved.Capture(tx, cents), op.Save(tx))
	for _, action := range []string{"get_wallet_connection", "prepare_payment", "execute_payment", "get_operation", "get_wallet_balance"} {
		err = cmp.Or(err, audit.Record(tx, audit.Entry{WalletID: caller.WalletID, ConnectionID: caller.ConnectionID, Action: action, Subject: op.ID}))
	}
	return err
}
