package browserpay_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"purser/app"
	"purser/app/api/mcp"
	. "purser/app/apptest"
	"purser/app/base/config"
	"purser/app/drive"
	"purser/app/provider/stripe/stripetest"
)

// refusesToStart stops the server, and checks why it does not start on the same file with only these settings.
func (w *world) refusesToStart(why string, settings ...string) {
	w.t.Helper()
	w.Stop()
	loaded, err := config.Load(ReadFile(w.t, "config.example.yaml"), "", Environ(append(settings, "DATABASE="+w.Database, "LISTEN=127.0.0.1:0")...))
	Must(w.t, err)
	server, err := app.Start(w.t.Context(), loaded, w.Options)
	if err == nil {
		w.t.Fatalf("it started, though %s (%v)", why, server.Stop())
	}
	Contains(w.t, err.Error(), why)
	if key := loaded.Stripe.SecretKey; key != "" && strings.Contains(err.Error(), key) {
		w.t.Fatalf("the key is in the message: %v", err)
	}
}

func TestALiveWalletHasNothingOfTheSandbox(t *testing.T) {
	w := newStripeWorld(t, "USD", stripetest.LiveKey)
	Equal(t, "the account", string(Call[json.RawMessage](w.agent, "get_account_state", nil)), `{"name":"Admin","currency":"USD","sandbox":false,"frozen":false,"wallet_cards":[]}`)
	w.agent.HasMoney(0, 0)
	for _, path := range []string{"/shop", "/.well-known/ucp"} {
		Equal(t, path, w.owner.Get(path).Status, http.StatusNotFound)
	}
	w.agent.Refused("invalid_merchant_url", "get_credential", w.atShop(mug))
	Contains(t, fmt.Sprint(w.owner.Try("/app/cards", "Add the card", WithPassword(drive.Fields{"test_card": "4242"})).Err()), "Name: this is needed")

	type tool struct{ Name string }
	var listed struct{ Tools []tool }
	Must(t, w.agent.Request(t.Context(), "tools/list", nil, &listed))
	for name, want := range map[string]bool{
		"get_credential": true, "search_catalog": true, "search_flights": false, "create_travel_order": false,
		"prepare_payment": false, "prepare_tip": false, "execute_payment": false, "complete_checkout": false, "start_refund": false,
	} {
		Equal(t, name+" is listed", slices.Contains(listed.Tools, tool{name}), want)
	}

	for _, path := range []string{"/app", "/app/cards", "/app/owners", "/app/connect", "/app/audit", "/app/statement", "/app/security", "/docs"} {
		page := w.owner.Get(path)
		Contains(t, page.Text(), "Live: real money")
		if strings.Contains(page.Body, stripetest.LiveKey) {
			t.Errorf("%s shows the key", path)
		}
	}
}

func TestOnlyTheAdminFundsALiveWallet(t *testing.T) {
	w := newStripeWorld(t, "USD", stripetest.LiveKey)
	admin := w.owner
	w.owner = w.Invite(admin, "Member", "USD")
	w.agent = w.owner.Connect(AutoPay("500", "", ""))
	hasFields(t, Call[json.RawMessage](w.agent, "get_credential", example), "wallet_cards")
	w.owner.Do(Link(t, w.ask(example).Envelope), "Add the card", cardholder)
	setup := w.ask(example).Envelope
	Equal(t, "with no funds", State(setup), "SETUP_REQUIRED insufficient_funds")

	_, form, err := w.owner.Get("/app").Form("Freeze all spending")
	Must(t, err)
	form.Set("amount", "100")
	form.Set("password", Password)
	form.Set("decision", "add")
	allot := "/app/owners/" + Query[string](w.Server, `SELECT id FROM owners WHERE name = 'Member'`) + "/allot"
	for path, want := range map[string]string{"/app/top-up": "only the admin", allot: "404"} {
		page, err := w.owner.Post(t.Context(), path, form)
		Must(t, err)
		Contains(t, fmt.Sprint(page.Err()), want)
	}
	w.agent.HasMoney(0, 0)

	_, adminsForm, err := admin.Get("/app/owners").Form("Allot")
	Must(t, err)
	form.Set("csrf", adminsForm.Get("csrf"))
	page, err := admin.Post(t.Context(), allot, form)
	Must(t, err)
	Must(t, page.Err())
	Equal(t, "the setup", State(w.agent.Next(setup)), "SUCCEEDED setup_completed")
	w.card(example)
	w.agent.HasMoney(87_50, 12_50)
}

func TestALiveDatabaseStartsOnlyWithALiveKey(t *testing.T) {
	w := newStripeWorld(t, "USD", stripetest.LiveKey)
	w.refusesToStart("this database is live")
	w.refusesToStart("this database is live", stripeSettings(w.stripe, stripetest.Key)...)
}

func TestASandboxDatabaseTakesOnlyATestKey(t *testing.T) {
	w, fake := start(t), stripetest.New(t)
	w.refusesToStart("this database is a sandbox", stripeSettings(fake, stripetest.LiveKey)...)

	keyFile := filepath.Join(t.TempDir(), "key")
	Must(t, os.WriteFile(keyFile, []byte(stripetest.Key+"\n"), 0o600))
	w.secrets.Store(stripetest.Key, true)
	w.Restart("STRIPE_BASE_URL="+fake.URL+"/", "STRIPE_SECRET_KEY_FILE="+keyFile)
	Equal(t, "sandbox", Call[mcp.Account](w.agent, "get_account_state", nil).Sandbox, true)
	w.agent.Refused("card_not_supported", "get_credential", example)
	w.owner.Do("/app/cards", "Add the card", cardholder)
	cards := w.walletCards()
	Equal(t, "agent_pay_support", []bool{cards[0].AgentPay, cards[1].AgentPay}, []bool{false, true})
	Contains(t, w.owner.Get("/app/cards").Text(), "Not for agents")
	w.owner.Do("/app/cards", "Make it the default", nil)
	Equal(t, "the card", w.card(example).Credential.Card.Number, fake.Cards()[0].Number)
}

func TestStartChecksTheKey(t *testing.T) {
	w := newStripeWorld(t, "USD", stripetest.Key)
	good := stripeSettings(w.stripe, stripetest.Key)
	w.refusesToStart("rejected by Stripe", stripeSettings(w.stripe, "sk_test_revoked")...)
	w.refusesToStart("browser_pay.credential_ttl must be at most 24h", append(good, "BROWSER_PAY_CREDENTIAL_TTL=25h")...)
	w.stripe.Refuse(stripetest.Writes, 1, http.StatusForbidden, "", "Not permitted.")
	w.refusesToStart("lacks the permission to write Issuing cards", good...)

	w.stripe.FailBefore(stripetest.AnyRequest, 1)
	w.Restart()
	Contains(t, w.Log(), `level=WARN msg="no card can be issued until Stripe answers"`)
	w.owner.Do("/app/cards", "Add the card", cardholder)
	w.card(example)
}
