// Package demo narrates real purchases. It plays both the owner and an agent,
// through the same HTTP, OAuth and MCP that any client uses.
package demo

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"

	"purser/app/api/mcp"
	"purser/app/drive"
)

// stage is what the scenes share. After its first error every step does nothing,
// so that a scene reads as a script.
type stage struct {
	ctx      context.Context
	out      io.Writer
	owner    *drive.Browser
	password string
	agent    *drive.Agent
	err      error
}

// Run plays every scene against the fresh server at site.
func Run(ctx context.Context, out io.Writer, site, setupLink string) error {
	transport := &http.Transport{}
	defer transport.CloseIdleConnections()
	s := &stage{ctx: ctx, out: out, owner: drive.NewBrowser(site, transport), password: rand.Text()}
	s.connect(setupLink)
	for _, scene := range []func(){s.autoPay, s.approval, s.travel, s.browserPay, s.checkout, s.summary} {
		if s.err == nil {
			scene()
		}
	}
	return s.err
}

func (s *stage) connect(setupLink string) {
	s.title("An owner opens a throwaway wallet and connects an agent")
	s.press(setupLink, "Open the wallet", drive.Fields{"name": "Demo"})
	if s.err == nil {
		s.agent, s.err = s.owner.Authorize("local").Connect(s.ctx,
			drive.Fields{"autopay": "on", "total_limit": "200", "per_payment_limit": "50", "password": s.password})
	}
	s.say("Owner", "signs in by OAuth and switches on auto-pay.")
	s.showBudget()
}

func (s *stage) summary() {
	s.title("What it came to")
	for _, payment := range call[mcp.Transactions](s, "list_transactions", nil).Transactions {
		s.say("Wallet", "%10s  %-10s %s", payment.AmountFormatted, payment.Status, payment.MerchantName)
	}
	s.say("Wallet", "%s is left. Run purser to open a wallet of your own.", call[mcp.Balance](s, "get_wallet_balance", nil).AvailableFormatted)
}

func (s *stage) showBudget() {
	if budget := call[mcp.Connection](s, "get_wallet_connection", nil).Mandate; budget != nil {
		s.say("Wallet", "Budget: %s", budget.Formatted)
	}
}

func (s *stage) title(text string) {
	if s.err == nil {
		_, s.err = fmt.Fprintf(s.out, "\n%s\n", text)
	}
}

func (s *stage) say(who, format string, args ...any) {
	if s.err == nil {
		_, s.err = fmt.Fprintf(s.out, "  %-7s %s\n", who, fmt.Sprintf(format, args...))
	}
}

func (s *stage) expect(ok bool, what string) {
	if s.err == nil && !ok {
		s.err = fmt.Errorf("the demo expected %s", what)
	}
}

// press has the owner send a form, with their password.
func (s *stage) press(link, button string, fields drive.Fields) {
	if s.err != nil {
		return
	}
	fields["password"] = s.password
	s.load(s.owner.Submit(s.ctx, link, button, fields))
}

// load passes on a page that must not report a failure.
func (s *stage) load(page *drive.Page, err error) *drive.Page {
	if err == nil {
		err = page.Err()
	}
	s.err = cmp.Or(s.err, err)
	return page
}

func call[Result any](s *stage, tool string, args drive.Args) (result Result) {
	if s.err == nil {
		result, s.err = drive.Call[Result](s.ctx, s.agent, tool, args)
	}
	return result
}
