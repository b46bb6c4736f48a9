package issuertest

// networkCases hold for an issuer whose charges are holds until they are captured.
var networkCases = []testCase{
	{"a card survives a penny verification", func(s suite) {
		card := s.issue(2500)
		check := s.charge(card, 1)
		s.expect(card, unused, 1)
		s.must(s.network.Reverse(check, 1))
		s.expect(card, unused, 0)
		s.pay(card, 2500)
		s.expect(card, used, 2500)
	}},
	{"a verification that is captured is the purchase", func(s suite) {
		card := s.issue(2500)
		s.pay(card, 100)
		s.declined(card, 2000)
		s.expect(card, used, 100)
	}},
	{"a hold counts once when it is captured after the card closed", func(s suite) {
		card := s.issue(2500)
		hold := s.charge(card, 2500)
		s.close(card)
		s.expect(card, used, 2500)
		s.must(s.network.Capture(hold, 2500, true))
		s.expect(card, used, 2500)
	}},
	{"reversals lower the charge, and the card stays used", func(s suite) {
		card := s.issue(2500)
		hold := s.charge(card, 2500)
		s.must(s.network.Reverse(hold, 1000))
		s.expect(card, used, 1500)
		s.must(s.network.Reverse(hold, 1500))
		s.expect(card, used, 0)
		s.declined(card, 2500)
	}},
	{"an expired hold is no charge, unless it is captured late", func(s suite) {
		card := s.issue(2500)
		hold := s.charge(card, 2500)
		s.must(s.network.Expire(hold))
		s.expect(card, used, 0)
		s.must(s.network.Capture(hold, 2500, true))
		s.expect(card, used, 2500)
	}},
	{"a partial capture frees the rest", func(s suite) {
		card := s.issue(2500)
		s.must(s.network.Capture(s.charge(card, 2500), 1800, true))
		s.expect(card, used, 1800)
	}},
	{"several captures of one hold count once", func(s suite) {
		card := s.issue(2500)
		hold := s.charge(card, 2500)
		s.must(s.network.Capture(hold, 1000, false))
		s.expect(card, used, 2500)
		s.must(s.network.Capture(hold, 1200, true))
		s.expect(card, used, 2200)
	}},
	{"a capture of more than was held is reported in full", func(s suite) {
		card := s.issue(2500)
		s.must(s.network.Capture(s.charge(card, 2500), 2900, true))
		s.expect(card, used, 2900)
	}},
	{"a forced capture on a closed card is reported", func(s suite) {
		card := s.issue(2500)
		s.close(card)
		s.must(s.network.ForceCapture(card, 900))
		s.expect(card, used, 900)
	}},
}
