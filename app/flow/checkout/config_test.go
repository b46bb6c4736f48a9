package checkout_test

import (
	"net"
	"net/http"
	"net/http/httptest"
	"testing"

	"purser/app/api/mcp"
	. "purser/app/apptest"
	"purser/app/drive"
)

func TestTheSandboxShopMovesWithTheWallet(t *testing.T) {
	t.Parallel()
	s := goShopping(t, "sandbox-shop")
	order := drive.Args{"orderId": s.reaches(s.complete(s.open("mug")), placed).Resources.UCPOrderID}

	s.Stop()
	listener, err := net.Listen("tcp", s.Address)
	Must(t, err)
	old := &httptest.Server{Listener: listener, Config: &http.Server{Handler: http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		t.Errorf("the wallet asked its old address for %s", r.URL)
	})}}
	old.Start()
	t.Cleanup(old.Close)
	s.Restart("LISTEN=127.0.0.1:0")

	owner := s.Stranger()
	owner.Do("/app/sign-in", "Sign in", drive.Fields{"name": "Admin"})
	Contains(t, string(Call[mcp.Order](owner.Connect(nil), "get_order", order).Order), "Stoneware Mug")
}

func TestAMerchantIsTrustedOnlyWhileTheConfigListsIt(t *testing.T) {
	t.Parallel()
	s, _ := visit(t)
	order := drive.Args{"orderId": s.reaches(s.approve(s.open("tea")), placed).Resources.UCPOrderID}
	Must(t, s.agent.Try("get_order", order))
	s.Restart("MERCHANTS=[{id: sandbox-shop, name: Sandbox Shop}]")
	s.agent.Refused("merchant_refused", "get_order", order)
}
