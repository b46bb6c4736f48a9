package issuertest

import (
	"strings"
	"time"

	"purser/app/base/id"
	"purser/app/base/pan"
	"purser/app/flow/browserpay"
)

// cardCases hold for every issuer.
var cardCases = []testCase{
	{"a key adds one holder", func(s suite) {
		key := id.New("key")
		first, err := s.issuer.AddHolder(s.t.Context(), key, Holder)
		s.must(err)
		again, err := s.issuer.AddHolder(s.t.Context(), key, Holder)
		s.must(err)
		if first == "" || again != first || first == s.holderID {
			s.t.Fatalf("one key gave %q and %q, and another %q", first, again, s.holderID)
		}
	}},
	{"a key makes one card, even once that is closed", func(s suite) {
		key, request := id.New("key"), Request(s.holderID, 2500)
		first, err := s.issuer.Issue(s.t.Context(), key, request)
		s.must(err)
		other := s.issue(2500)
		s.close(Card{ID: first})
		again, err := s.issuer.Issue(s.t.Context(), key, request)
		s.must(err)
		if again != first || other.ID == first {
			s.t.Fatalf("one key gave %q and %q, and another %q", first, again, other.ID)
		}
	}},
	{"a card can be typed into a form, and stays the same", func(s suite) {
		card := s.issue(2500)
		if n := card.Number; len(n) != 16 || pan.CheckDigit(n[:15]) != n[15] || len(card.SecurityCode) != 3 {
			s.t.Fatal("the number or the security code is not well formed")
		}
		if card.Brand == "" || card.Brand != strings.ToUpper(card.Brand) || card.ExpiryMonth < 1 || card.ExpiryMonth > 12 || card.ExpiryYear < time.Now().Year() {
			s.t.Fatalf("got brand %q and expiry %d/%d", card.Brand, card.ExpiryMonth, card.ExpiryYear)
		}
		if card.Holder != (browserpay.Holder{}) && (card.Holder.Name != Holder.Name || card.Holder.Address != Holder.Address) {
			s.t.Fatalf("got holder %+v, want %+v", card.Holder, Holder)
		}
		again, err := s.issuer.Reveal(s.t.Context(), card.ID)
		s.must(err)
		if again != card.Card {
			s.t.Fatal("the card changed between two reveals")
		}
	}},
	{"a card pays up to its limit and no more", func(s suite) {
		card := s.issue(2500)
		s.expect(card, unused, 0)
		s.declined(card, 2501)
		s.expect(card, unused, 0)
		s.pay(card, 2500)
		s.expect(card, used, 2500)
	}},
	{"a card pays once, even with room left", func(s suite) {
		card := s.issue(2500)
		s.charge(card, 1000)
		s.declined(card, 1000)
		s.expect(card, used, 1000)
	}},
	{"a purchase of a few cents is a purchase", func(s suite) {
		card := s.issue(50)
		s.charge(card, 50)
		s.declined(card, 50)
		s.expect(card, used, 50)
	}},
	{"a closed card pays nothing, and can be closed again", func(s suite) {
		card := s.issue(2500)
		s.close(card)
		s.close(card)
		s.declined(card, 2500)
		s.expect(card, unused, 0)
	}},
	{"closing a card keeps its charge, and no other card's", func(s suite) {
		card, other := s.issue(2500), s.issue(2500)
		s.pay(card, 2400)
		s.close(card)
		s.expect(card, used, 2400)
		s.expect(other, unused, 0)
	}},
	{"refunds reach a closed card, and keep their ids", func(s suite) {
		card := s.issue(2500)
		chargeID := s.pay(card, 2500)
		s.close(card)
		s.must(s.merchant.Refund(chargeID, 700))
		before := s.expect(card, used, 2500, 700)
		s.must(s.merchant.Refund(chargeID, 300))
		after := s.expect(card, used, 2500, 700, 300)
		if before[0].ID == "" || after[0] != before[0] || after[1].ID == after[0].ID {
			s.t.Fatalf("the refunds were %+v, then %+v", before, after)
		}
	}},
	{"a card that does not exist is a definite no", func(s suite) {
		_, err := s.issuer.Reveal(s.t.Context(), "ic_none")
		s.refused("revealing it", err)
		s.refused("closing it", s.issuer.Close(s.t.Context(), "ic_none"))
	}},
}
