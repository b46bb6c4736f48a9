package checkout_test

import (
	"fmt"
	"maps"
	"testing"
	"time"

	"purser/app/api/mcp"
	. "purser/app/apptest"
	"purser/app/core/operation"
	"purser/app/drive"
)

const (
	opening = 10_000_00
	budget  = 100_00
	// pastReview is longer than limits.review_after.
	pastReview = 3 * time.Minute

	placed  = "SUCCEEDED order_placed"
	changed = "CONFIRM checkout_changed"
	unknown = "CONTACT_SUPPORT completion_unknown"
)

var (
	buyer   = drive.Args{"email": "buyer@example.com"}
	address = drive.Args{"street_address": "1 Quay Street", "address_locality": "Portland", "address_country": "us"}
)

// shopper is a wallet, and an agent with auto-pay that buys at one merchant.
type shopper struct {
	*Server
	owner    *Owner
	agent    *Agent
	merchant string
}

func goShopping(t *testing.T, merchant string, settings ...string) *shopper {
	t.Helper()
	s := &shopper{Server: Start(t, append(settings, "OAUTH_ACCESS_TOKEN_TTL=10d")...), merchant: merchant}
	s.owner = s.SetUp("USD")
	s.agent = s.owner.Connect(AutoPay("100", "", ""))
	return s
}

func one(id string) []drive.Args {
	return []drive.Args{{"id": id, "quantity": 1}}
}

// open starts a checkout with all that a merchant could ask for.
func (s *shopper) open(item string) mcp.Envelope {
	s.T.Helper()
	return s.agent.Op("create_checkout", drive.Args{"merchant": s.merchant, "items": one(item), "buyer": buyer, "shippingAddress": address})
}

func (s *shopper) update(op mcp.Envelope, change drive.Args) mcp.Envelope {
	s.T.Helper()
	args := drive.ThreeIDs(op)
	maps.Copy(args, change)
	return s.agent.Op("update_checkout", args)
}

func (s *shopper) complete(op mcp.Envelope) mcp.Envelope {
	s.T.Helper()
	Equal(s.T, "the next action", op.NextAction.Type, operation.Confirm)
	return s.agent.Op("complete_checkout", drive.ThreeIDs(op))
}

// reaches waits for a state, moving the clock a little to bring the wallet's next look nearer.
func (s *shopper) reaches(op mcp.Envelope, want string) mcp.Envelope {
	s.T.Helper()
	defer func() {
		if s.T.Failed() {
			s.T.Logf("the Operation is %s: %+v", State(op), op.Messages)
		}
	}()
	hurry := time.Minute // less than limits.review_after in all
	Eventually(s.T, "the Operation is "+want, func() bool {
		if op = s.agent.Read(op); State(op) != want && hurry > 0 {
			s.Skip(200 * time.Millisecond)
			hurry -= 200 * time.Millisecond
		}
		return State(op) == want
	})
	return op
}

func said(op mcp.Envelope) string { return fmt.Sprint(op.Messages) }

func (s *shopper) shopOrders() int {
	return Query[int](s.Server, `SELECT count(*) FROM sandbox_orders`)
}
