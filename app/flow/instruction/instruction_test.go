package instruction_test

import (
	"maps"
	"testing"
	"time"

	"purser/app/api/mcp"
	. "purser/app/apptest"
	"purser/app/drive"
)

const (
	active = "SUCCEEDED instruction_active"
	issued = "SUCCEEDED credential_issued"
	shop   = "shop.example.com"
)

// world is a wallet with one verified agent whose auto-pay is off.
type world struct {
	*Server
	t     *testing.T
	owner *Owner
	agent *Agent
}

func start(t *testing.T) *world {
	t.Parallel()
	s := Start(t, "OAUTH_ACCESS_TOKEN_TTL=800d", "OAUTH_REFRESH_TOKEN_TTL=800d", "OWNER_SESSION_TTL=800d")
	owner := s.SetUp("USD")
	return &world{s, t, owner, owner.Connect(nil)}
}

func terms(change drive.Args) drive.Args {
	args := drive.Args{"title": "A gift", "totalLimit": 50_00, "currency": "USD", "merchants": []string{shop}}
	maps.Copy(args, change)
	return args
}

func (w *world) create(change drive.Args) mcp.Envelope {
	w.t.Helper()
	return w.agent.Op("create_purchase_instruction", terms(change))
}

func (w *world) approve(op mcp.Envelope) mcp.Envelope {
	w.t.Helper()
	w.owner.Do(Link(w.t, op), "Approve", nil)
	done := w.agent.Next(op)
	Equal(w.t, "the approved Operation", State(done), active)
	return done
}

func action(op mcp.Envelope, name string, change drive.Args) drive.Args {
	args := drive.Args{"instructionId": op.Resources.InstructionID, "action": name}
	maps.Copy(args, change)
	return args
}

func (w *world) act(op mcp.Envelope, name string, change drive.Args) mcp.Envelope {
	w.t.Helper()
	return w.agent.Op("start_instruction_action", action(op, name, change))
}

func (w *world) get(op mcp.Envelope) mcp.Instruction {
	w.t.Helper()
	return Call[mcp.Instruction](w.agent, "get_instruction", drive.Args{"instructionId": op.Resources.InstructionID})
}

// canSpend checks the total limits of the spendable instructions.
func (w *world) canSpend(want ...int64) {
	w.t.Helper()
	var limits []int64
	for _, instruction := range Call[mcp.Instructions](w.agent, "list_spendable_instructions", nil).Instructions {
		limits = append(limits, instruction.TotalLimit)
	}
	Equal(w.t, "the spendable limits", limits, want)
}

// buy asks for a card, always under the listed shop's name, and reports it paid if it gets one.
func (w *world) buy(host string, amount int64) mcp.Envelope {
	w.t.Helper()
	op := w.agent.Op("get_credential", drive.Args{"merchantUrl": "https://" + host + "/pay", "merchantName": shop, "amount": amount, "currency": "USD"})
	if State(op) == issued {
		Must(w.t, w.agent.Try("confirm_result", drive.Args{
			"orderId": op.Resources.PaymentOrderID, "paymentExecutionDetailId": op.Resources.PaymentDetailID, "operationId": op.OperationID, "outcome": "SUCCEEDED",
		}))
	}
	return op
}

func (w *world) in(wait time.Duration) string { return w.Now().Add(wait).Format(time.RFC3339) }

func TestAnInstructionCoversOnePurchaseAtItsMerchant(t *testing.T) {
	w := start(t)
	asked := w.create(drive.Args{"merchants": []string{"https://SHOP.example.com/cart"}})
	Equal(t, "a retry", w.create(nil), asked)
	Equal(t, "signing", w.act(asked, "sign", nil), asked)
	Equal(t, "the status", w.get(asked).Status, "PENDING")
	w.canSpend()
	Contains(t, w.owner.Get(Link(t, asked)).Text(), "one later purchase of up to $50.00", "To "+shop, "The agent says A gift")
	w.approve(asked)
	Equal(t, "signing again", State(w.act(asked, "sign", nil)), active)
	w.canSpend(50_00)

	const asks = "REDIRECT_USER auto_pay_off"
	Equal(t, "another merchant under its name", State(w.buy("other.example.com", 10_00)), asks)
	Equal(t, "more than the cap", State(w.buy(shop, 50_01)), asks)
	Equal(t, "the purchase", State(w.buy(shop, 10_00)), issued)
	Equal(t, "a second one", State(w.buy(shop, 10_00)), asks)
	used := w.get(asked)
	Equal(t, "once used", []any{used.Status, used.TotalRemaining, used.Formatted}, []any{"USED", int64(0), "It covers nothing now. Its total was $50.00."})
	Contains(t, w.agent.Read(asked).Messages[0].Text, "get_instruction says whether it can still be used")
	w.agent.Refused("conflict", "start_instruction_action", action(asked, "cancel", nil))
}

func TestAnInstructionAlsoCoversADirectPayment(t *testing.T) {
	w := start(t)
	asked := w.create(drive.Args{"merchants": "Sandbox-Shop"})
	w.owner.Do(Link(t, asked), "Approve", drive.Fields{"cap": "20"})
	w.canSpend(20_00)
	Equal(t, "the payment", State(w.agent.Pay(20_00)), "SUCCEEDED payment_succeeded")
	w.canSpend()
}

func TestInstructionsExpire(t *testing.T) {
	w := start(t)
	short, long := w.approve(w.create(nil)), w.approve(w.create(drive.Args{"totalLimit": 70_00, "expiresAt": w.in(72 * time.Hour)}))
	unanswered := w.create(drive.Args{"expiresAt": w.in(time.Hour)})
	w.Skip(time.Hour)
	Equal(t, "one whose time passed unanswered", State(w.agent.Next(unanswered)), "FAILED approval_timed_out")
	w.Skip(23 * time.Hour)
	Equal(t, "the statuses", w.get(short).Status+" "+w.get(long).Status, "EXPIRED ACTIVE")
	w.Skip(48 * time.Hour)
	w.canSpend()
	Equal(t, "a purchase", State(w.buy(shop, 1_00)), "REDIRECT_USER auto_pay_off")
	w.approve(w.act(short, "sign", nil))
	w.canSpend(50_00)
}

func TestUpdatesNeverLeaveTwoInstructions(t *testing.T) {
	w := start(t)
	original := w.approve(w.create(nil))
	first := w.act(original, "update", drive.Args{"totalLimit": 60_00})
	Equal(t, "a retry", w.act(original, "update", drive.Args{"totalLimit": 60_00}), first)
	second := w.act(original, "update", drive.Args{"totalLimit": 70_00})
	third := w.act(second, "update", drive.Args{"totalLimit": 80_00})
	Equal(t, "the superseded updates", w.get(first).Status+" "+w.get(second).Status, "CANCELLED CANCELLED")
	w.canSpend(50_00)
	w.approve(third)
	w.canSpend(80_00)
	Equal(t, "the title", w.get(third).Title, "A gift")

	late := w.act(third, "update", drive.Args{"totalLimit": 90_00})
	w.buy(shop, 10_00)
	Contains(t, w.owner.Try(Link(t, late), "Approve", WithPassword(nil)).Text(), "has since been spent")
	w.canSpend()
}

func TestAnUpdateOutlivesTheRetentionOfWhatItReplaces(t *testing.T) {
	w := start(t)
	original := w.approve(w.create(nil))
	update := w.act(original, "update", drive.Args{"totalLimit": 60_00})
	for range 2 {
		w.Skip(20 * 24 * time.Hour)
		Contains(t, State(w.agent.Next(update)), "FAILED")
		update = w.act(update, "sign", nil)
	}
	w.Restart()
	Eventually(t, "the original is deleted", func() bool {
		return w.agent.Try("get_instruction", drive.Args{"instructionId": original.Resources.InstructionID}) != nil
	})
	w.approve(update)
	w.canSpend(60_00)
}

func TestCancellingNeedsNoOwner(t *testing.T) {
	w := start(t)
	original := w.approve(w.create(nil))
	update := w.act(original, "update", drive.Args{"totalLimit": 60_00})
	Equal(t, "cancelling", State(w.act(original, "cancel", nil)), "SUCCEEDED instruction_cancelled")
	Equal(t, "its waiting update", State(w.agent.Next(update)), "FAILED approval_expired")
	w.canSpend()

	rejected := w.create(nil)
	w.owner.Click(Link(t, rejected), "Reject")
	Equal(t, "a rejection", State(w.agent.Next(rejected))+" "+w.get(rejected).Status, "FAILED approval_rejected REJECTED")
}

func TestInstructionsAreChecked(t *testing.T) {
	w := start(t)
	for want, change := range map[string]drive.Args{
		"exactly one merchant":       {"merchants": nil},
		"must name exactly one":      {"merchants": []string{shop, "other.example.com"}},
		`"Example Store" is not a`:   {"merchants": []string{"Example Store"}},
		"go only with standing true": {"renewal": "weekly"},
		"must be in the future":      {"expiresAt": w.in(-time.Minute)},
		"a time with its zone":       {"expiresAt": "tomorrow"},
	} {
		Contains(t, w.agent.Refused("invalid_argument", "create_purchase_instruction", terms(change)).Message, want)
	}
	w.agent.Refused("unsupported_currency", "create_purchase_instruction", terms(drive.Args{"currency": "EUR"}))

	asked := w.create(nil)
	w.agent.Refused("invalid_argument", "start_instruction_action", action(asked, "update", nil))
	w.agent.Refused("invalid_argument", "start_instruction_action", action(asked, "sign", drive.Args{"totalLimit": 1}))
	w.agent.Refused("conflict", "start_instruction_action", action(w.buy(shop, 1_00), "update", drive.Args{"totalLimit": 2_00}))
	w.Invite(w.owner, "Other", "USD").Connect(nil).Refused("not_found", "get_instruction", drive.Args{"instructionId": asked.Resources.InstructionID})
	script := w.owner.Using(w.owner.PersonalToken("script"))
	script.Refused("action_not_claimable", "start_instruction_action", action(asked, "cancel", nil))
	Contains(t, Status(t, script.Try("create_purchase_instruction", terms(drive.Args{"standing": true}))).Challenge, "payment:autopay")

	for total := range 3 {
		w.create(drive.Args{"totalLimit": total + 1})
	}
	w.agent.Refused("too_many_open_orders", "create_purchase_instruction", terms(drive.Args{"totalLimit": 4}))
}

func TestAFullBacklogStillAnswersARepeat(t *testing.T) {
	w := start(t)
	w.Restart("LIMITS_OPEN_OPERATIONS=2", "LIMITS_OPEN_ORDERS=2")
	waiting := w.create(nil)
	w.agent.Prepare(1)
	Equal(t, "the repeat's Operation", w.create(nil).OperationID, waiting.OperationID)
	w.agent.Refused("too_many_open_operations", "create_purchase_instruction", terms(drive.Args{"title": "Another"}))
}
