package web_test

import (
	"testing"

	. "purser/app/apptest"
	"purser/app/apptest/sample"
)

func TestALinkOnAnOrderNamesItAndFailsIfTheRequestIsVoided(t *testing.T) {
	t.Parallel()
	s := Start(t)
	owner := s.SetUp("USD")
	held := sample.Fly(s, owner.Connect(AutoPay("2000", "", "")), "", false)
	Contains(t, owner.Do(withState(held.ConfirmURL, "held"), "Approve", nil).Header.Get("Refresh"),
		"intent=confirm", "status=completed", "order_id="+held.OrderID)

	waiting := withState(sample.Fly(s, owner.ConnectClient("cursor", nil), "", true).ApprovalURL, "waiting")
	Equal(t, "a result before the answer", owner.Get(waiting).Header.Get("Refresh"), "")
	owner.Click("/app", "Freeze all spending")
	Eventually(t, "the Link has its result", func() bool { return owner.Get(waiting).Header.Get("Refresh") != "" })
	Contains(t, owner.Get(waiting).Header.Get("Refresh"), "intent=approve", "status=failed", "retryable=false")
}
