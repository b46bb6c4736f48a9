package demo

import (
	"purser/app/api/mcp"
	"purser/app/core/operation"
	"purser/app/drive"
)

func (s *stage) autoPay() {
	s.title("Inside its budget, the agent pays with the owner away")
	ids := s.prepare(1250, "Coffee beans")
	paid := s.step("execute_payment", ids, operation.Succeeded)
	s.say("Agent", "pretends that the answer was lost, and sends it again.")
	again := call[mcp.Envelope](s, "execute_payment", ids)
	s.expect(again.Resources == paid.Resources, "a retry to return the same payment")
	s.say("Wallet", "The same payment, %s. Nothing is paid twice.", again.Resources.PaymentOrderID)
	s.showBudget()
}

func (s *stage) approval() {
	s.title("Over a limit, it must ask")
	waiting := s.step("execute_payment", s.prepare(8900, "A coffee grinder"), operation.ActionRequired)
	s.approve(waiting)
	s.await(waiting)
	s.showBudget()
}

func (s *stage) prepare(amount int64, description string) drive.Args {
	return s.confirm(s.step("prepare_payment",
		drive.Args{"merchantId": sandboxShop, "amount": amount, "currency": "USD", "description": description}, operation.ActionRequired))
}

// step calls a tool that returns an Operation, and tells what the wallet answered.
func (s *stage) step(tool string, args drive.Args, want operation.Status) mcp.Envelope {
	s.say("Agent", "calls %s.", tool)
	op := call[mcp.Envelope](s, tool, args)
	s.expect(op.Status == want, tool+" to leave the Operation "+string(want))
	s.relay(op.Messages)
	return op
}

func (s *stage) relay(messages []operation.Message) {
	for _, message := range messages {
		s.say("Wallet", "%s", message.Text)
	}
}

// await waits for an Operation that must succeed.
func (s *stage) await(op mcp.Envelope) {
	s.step("get_operation", drive.Args{"operationId": op.OperationID, "maxWaitSeconds": 30}, operation.Succeeded)
}

// confirm shows what is to be confirmed, and returns the ids that confirm it.
func (s *stage) confirm(op mcp.Envelope) drive.Args {
	if s.err != nil {
		return nil
	}
	s.say("Wallet", "Confirm? %s", op.NextAction.Params.Summary)
	return drive.ThreeIDs(op)
}

func (s *stage) approve(op mcp.Envelope) {
	if s.err == nil {
		s.say("Owner", "opens %s and approves.", op.NextAction.Params.RedirectURL)
		s.press(op.NextAction.Params.RedirectURL, "Approve", drive.Fields{})
	}
}
