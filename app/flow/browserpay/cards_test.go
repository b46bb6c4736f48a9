package browserpay_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"purser/app/api/mcp"
	. "purser/app/apptest"
	"purser/app/core/wallet"
	"purser/app/drive"
)

func (w *world) walletCards() []wallet.Card {
	return Call[mcp.Account](w.agent, "get_account_state", nil).WalletCards
}

// hasCards takes each card's last four digits, with a * after the default's.
func (w *world) hasCards(want string) {
	w.t.Helper()
	var got []string
	for _, card := range w.walletCards() {
		got = append(got, card.LastFour+map[bool]string{true: "*"}[card.Default])
	}
	Equal(w.t, "the wallet's cards", strings.Join(got, " "), want)
}

func (w *world) askOwnerTo(action, cardID string) mcp.Envelope {
	w.t.Helper()
	return w.agent.Op("start_payment_method_action", drive.Args{"action": action, "paymentInstrumentId": cardID})
}

func TestAnAgentAsksAndOnlyTheOwnerChangesCards(t *testing.T) {
	w := start(t)
	change := func(action, cardID, testCard string) string {
		op := w.askOwnerTo(action, cardID)
		Equal(t, "the redirect", op.NextAction.Params.RedirectKind+" "+op.NextAction.Params.Actor, "PAYMENT_METHOD_SETUP USER_DEVICE_ONLY")
		before := w.walletCards()
		if w.owner.Try(Link(t, op), "Approve", drive.Fields{"test_card": testCard}).Err() == nil {
			t.Fatalf("%s went through on a cookie alone", action)
		}
		Equal(t, "the cards", w.walletCards(), before)
		Contains(t, w.owner.Do(Link(t, op), "Approve", drive.Fields{"test_card": testCard}).Text(), "Done.")
		done := w.agent.Read(op)
		Equal(t, action, State(done), "SUCCEEDED setup_completed")
		return done.Resources.CardID
	}
	visa := w.walletCards()[0].ID
	added := change("add", "", "4444")
	w.hasCards("4242* 4444")
	change("set-default", added, "")
	w.hasCards("4242 4444*")
	change("replace", added, "0005")
	w.hasCards("4242 0005*")
	change("remove", visa, "")
	w.hasCards("0005*")

	w.agent.Refused("card_unavailable", "start_payment_method_action", drive.Args{"action": "remove", "paymentInstrumentId": visa})
	w.agent.Refused("invalid_argument", "start_payment_method_action", drive.Args{"action": "remove"})
}

func TestACardRequestIsAnsweredOnce(t *testing.T) {
	w := start(t, "APPROVAL_WINDOW=10m")
	rejected, ignored, approved := w.askOwnerTo("add", ""), w.askOwnerTo("add", ""), w.askOwnerTo("add", "")
	Equal(t, "another owner's view", w.Invite(w.owner, "Other", "USD").Get(Link(t, rejected)).Status, http.StatusNotFound)
	w.owner.Click(Link(t, rejected), "Reject")
	Equal(t, "rejected", State(w.agent.Read(rejected)), "FAILED setup_declined")

	form := w.owner.Get(Link(t, approved))
	for _, want := range []string{"Done.", "no longer waiting"} {
		page, err := form.Press(t.Context(), "Approve", WithPassword(nil))
		Must(t, err)
		Contains(t, page.Text(), want)
	}
	w.Skip(10 * time.Minute)
	Equal(t, "ignored", State(w.agent.Next(ignored)), "FAILED action_expired")
	w.hasCards("4242* 4444")
}

func TestACardRequestReportsToItsLink(t *testing.T) {
	receiver := Receive(t, 0)
	w := start(t, receiver.Setting())
	op := w.askOwnerTo("add", "")
	w.owner.Do(Link(t, op)+"?state=s1", "Approve", nil)
	got := Verified[map[string]any](t, receiver.Await(1)[0])
	Equal(t, "the result", []any{got["state"], got["intent"], got["status"], got["operation_id"]}, []any{"s1", "card", "completed", op.OperationID})
}

func TestTheCardsPageTakesNoRealNumber(t *testing.T) {
	w := start(t)
	const number = "5555555555554444"
	w.secrets.Store(number, true)
	page := w.owner.Try("/app/cards", "Add the card", WithPassword(drive.Fields{"test_card": number}))
	Contains(t, fmt.Sprint(page.Err()), "Choose one of the test cards")
	w.hasCards("4242*")
}

func TestTheChosenCardIsPartOfTheFacts(t *testing.T) {
	w := start(t)
	w.owner.Do("/app/cards", "Add the card", drive.Fields{"test_card": "4444"})
	w.owner.Do("/app/cards", "Add the card", drive.Fields{"test_card": "0005"})
	cards := w.walletCards()
	Equal(t, "agent_pay_support", []bool{cards[1].AgentPay, cards[2].AgentPay}, []bool{true, false})
	w.agent.Refused("card_not_supported", "get_credential", with(example, drive.Args{"paymentInstrumentId": cards[2].ID}))
	others := Call[mcp.Account](w.Invite(w.owner, "Other", "USD").Connect(nil), "get_account_state", nil).WalletCards
	w.agent.Refused("card_unavailable", "get_credential", with(example, drive.Args{"paymentInstrumentId": others[0].ID}))

	w.card(with(example, drive.Args{"paymentInstrumentId": cards[1].ID}))
	Contains(t, w.agent.Refused("credential_outstanding", "get_credential", example).Message, cards[1].ID)
	w.hasCards("4242* 4444 0005")
}

func TestAMissingDefaultCardIsASetupStep(t *testing.T) {
	w := start(t)
	w.owner.Do("/app/cards", "Add the card", drive.Fields{"test_card": "4444"})
	w.owner.Do("/app/cards", "Remove", nil)
	setup := w.ask(example)
	Equal(t, "the setup", []any{State(setup.Envelope), setup.NextAction.Params.SetupKind, *setup.NextAction.Params.Resumable},
		[]any{"SETUP_REQUIRED default_card_required", "DEFAULT_CARD", true})
	Equal(t, "the repeat", w.ask(example), setup)
	raw := Call[struct {
		Cards []json.RawMessage `json:"wallet_cards"`
	}](w.agent, "get_credential", example)
	hasFields(t, raw.Cards[0], "paymentInstrumentId", "cardScheme", "cardLastFour", "isDefault", "agent_pay_support")

	w.owner.Do(Link(t, setup.Envelope), "Make it the default", nil)
	Equal(t, "the setup", State(w.agent.Next(setup.Envelope)), "SUCCEEDED setup_completed")
	w.card(example)
}

func TestAShortBalanceIsASetupStep(t *testing.T) {
	w := start(t, "SANDBOX_OPENING_BALANCE=10")
	setup := w.ask(example).Envelope
	Equal(t, "the setup", State(setup)+" "+setup.NextAction.Params.SetupKind, "SETUP_REQUIRED insufficient_funds FUNDS")
	w.owner.Do(Link(t, setup), "Add funds", drive.Fields{"amount": "5"})
	Equal(t, "the setup", State(w.agent.Next(setup)), "SUCCEEDED setup_completed")
	w.card(example)
	w.agent.HasMoney(2_50, 12_50)
}
