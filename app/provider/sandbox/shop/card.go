package shop

import (
	"context"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/text/width"

	"purser/app/base/answer"
	"purser/app/base/money"
	"purser/app/base/pan"
	"purser/app/base/store"
	"purser/app/flow/browserpay"
	"purser/app/flow/checkout"
	"purser/app/provider/sandbox/issuer"
)

var (
	cardNumber   = regexp.MustCompile(`^\d{13,19}$`)
	securityCode = regexp.MustCompile(`^\d{3,4}$`)
	monthFirst   = regexp.MustCompile(`^(0?[1-9]|1[0-2])[/.-]?(?:20)?(\d\d)$`)
	// Browsers fill cc-exp in this order.
	yearFirst = regexp.MustCompile(`^20(\d\d)[/.-](0?[1-9]|1[0-2])$`)
)

// parseCard reads a card as people type it. Its problems, by field, never quote what was typed.
func parseCard(number, expiry, code string) (browserpay.Card, map[string]string) {
	squeeze := func(typed string) string { return strings.Join(strings.Fields(width.Fold.String(typed)), "") }
	card := browserpay.Card{Number: pan.Digits(squeeze(number)), SecurityCode: squeeze(code)}
	problems := map[string]string{}
	if last := len(card.Number) - 1; !cardNumber.MatchString(card.Number) || pan.CheckDigit(card.Number[:last]) != card.Number[last] {
		problems["card_number"] = "That is not a card number. Check each digit."
	}
	if !securityCode.MatchString(card.SecurityCode) {
		problems["card_cvc"] = "The security code is 3 or 4 digits."
	}
	var month, year string
	if parts := monthFirst.FindStringSubmatch(squeeze(expiry)); parts != nil {
		month, year = parts[1], parts[2]
	} else if parts := yearFirst.FindStringSubmatch(squeeze(expiry)); parts != nil {
		year, month = parts[1], parts[2]
	} else {
		problems["card_expiry"] = "Write the expiry date as month and year, such as 12/30."
	}
	card.ExpiryMonth, _ = strconv.Atoi(month)
	card.ExpiryYear, _ = strconv.Atoi("20" + year)
	return card, problems
}

// payByCard charges for a cart and places its order, unless it has one. form is
// the cart as the visitor filled it in, and shown is the total that they saw.
func (s *Shop) payByCard(ctx context.Context, form cart, shown money.Money, card browserpay.Card) error {
	// A visitor who leaves must not leave a charge without its order.
	ctx = context.WithoutCancel(ctx)
	s.till.Lock()
	defer s.till.Unlock()

	var c cart
	var stopped *answer.No
	err := s.World.Write(ctx, func(tx *store.Tx) (err error) {
		if c, err = loadCart(tx, form.ID); err != nil || c.OrderID != "" {
			return err
		}
		if c.Canceled || len(c.Items) == 0 {
			return errClosed
		}
		c.Currency, c.Buyer, c.Address = form.Currency, form.Buyer, form.Address
		if stopped = c.obstacle(); stopped == nil && c.Bill().Total != shown {
			stopped = errPriceChanged
		}
		c.Paying = stopped == nil
		return c.save(tx)
	})
	switch {
	case err != nil, c.OrderID != "":
		return err
	case stopped != nil:
		return stopped
	}

	cardID, chargeErr := s.Issuer.Charge(ctx, issuer.Charge{Key: c.ID, Merchant: checkout.SandboxShop, Amount: shown, Card: card})
	no, refused := answer.Refused(chargeErr)
	if chargeErr != nil && !refused {
		return chargeErr
	}
	err = s.World.Write(ctx, func(tx *store.Tx) error {
		if refused {
			c.Paying = false
			return c.save(tx)
		}
		return c.place(tx, order{CardID: cardID})
	})
	if err == nil && refused {
		return &answer.No{Code: no.Code, Detail: "The payment was declined. " + no.Detail}
	}
	return err
}
