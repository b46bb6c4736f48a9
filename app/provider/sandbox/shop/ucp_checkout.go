package shop

import (
	"bytes"
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"time"

	"purser/app/base/answer"
	"purser/app/base/secret"
	"purser/app/base/store"
	"purser/app/flow/checkout"
	"purser/app/provider/ucp"
	"purser/app/provider/ucp/wire"
)

const slowCompletion = 3 * time.Second

var (
	errBadToken = &answer.No{Code: errDeclined.Code, Detail: "The payment was declined: it needs the wallet's token for this checkout and this total."}
	errNotReady = &answer.No{Code: "not_ready", Detail: "This checkout is not ready to be completed."}
)

// step changes a cart, and may have a complaint to make about the request.
type step func(*store.Tx, *cart) (complaint *answer.No, err error)

// once runs a step on the request's cart, or on a new one, and gives a repeated key the first answer again.
func (s *Shop) once(tx *store.Tx, r request, change step) (wire.Checkout, error) {
	key := hex.EncodeToString(secret.Hash(r.Agent.Profile + " " + r.IdempotencyKey))
	asked := secret.Hash(fmt.Sprintf("%s %s %q %s", r.version, r.Name, r.id, r.body))
	switch earlier, err := loadReply(tx, key); {
	case err == nil && bytes.Equal(earlier.Request, asked):
		return earlier.Checkout, nil
	case err == nil:
		return wire.Checkout{}, errKeyReused
	case !errors.Is(err, store.ErrNoRows):
		return wire.Checkout{}, err
	}

	c, err := newCart(s.Currency), error(nil)
	c.OverUCP = true
	if r.TakesID() {
		if c, err = loadCheckout(tx, r.id); err != nil {
			return wire.Checkout{}, err
		}
	}
	complaint := errClosed
	if c.isOpen() {
		if complaint, err = change(tx, &c); err != nil {
			return wire.Checkout{}, err
		}
		if err := c.save(tx); err != nil {
			return wire.Checkout{}, err
		}
	}
	described := s.describeCheckout(c, r.version, tx.Now)
	if complaint != nil {
		described.Messages = append(described.Messages, recoverable(*complaint, ""))
	}
	if r.IdempotencyKey == "" {
		return described, nil
	}
	return described, reply{asked, described}.save(tx, key)
}

// loadCheckout finds only carts that began over UCP.
func loadCheckout(tx *store.Tx, id string) (cart, error) {
	c, err := loadCart(tx, id)
	if err == nil && !c.OverUCP {
		return cart{}, errNoCart
	}
	return c, err
}

func (s *Shop) write(ctx context.Context, r request, change step) (described wire.Checkout, err error) {
	err = s.World.Write(ctx, func(tx *store.Tx) (err error) {
		described, err = s.once(tx, r, change)
		return err
	})
	return described, err
}

func (s *Shop) createCheckout(ctx context.Context, r request, in wire.CheckoutRequest) (wire.Checkout, error) {
	return s.write(ctx, r, func(_ *store.Tx, c *cart) (*answer.No, error) {
		err := c.replace(in)
		if err == nil && len(c.Items) == 0 {
			err = &c.Shortfall
		}
		return nil, err
	})
}

func (s *Shop) updateCheckout(ctx context.Context, r request, in wire.CheckoutRequest) (wire.Checkout, error) {
	return s.write(ctx, r, func(_ *store.Tx, c *cart) (*answer.No, error) { return nil, c.replace(in) })
}

func (s *Shop) cancelCheckout(ctx context.Context, r request) (any, error) {
	return s.write(ctx, r, func(_ *store.Tx, c *cart) (*answer.No, error) {
		c.Canceled = true
		return nil, nil
	})
}

func (s *Shop) getCheckout(ctx context.Context, r request) (any, error) {
	return store.Get(ctx, s.World.DB, func(tx *store.Tx) (wire.Checkout, error) {
		c, err := loadCheckout(tx, r.id)
		if err != nil {
			return wire.Checkout{}, err
		}
		return s.describeCheckout(c, r.version, tx.Now), nil
	})
}

// replace makes the cart what the platform has asked for.
func (c *cart) replace(in wire.CheckoutRequest) error {
	if len(in.LineItems) == 0 || slices.ContainsFunc(in.LineItems, func(l wire.LineRequest) bool { return l.Quantity < 1 }) {
		return badRequest("A checkout needs line_items, each with a quantity of 1 or more.")
	}
	before, asked := c.Items, map[string]int{}
	c.Items, c.Shortfall, c.Currency = nil, answer.No{}, currencyFor(in.Context, c.Currency)
	for _, line := range in.LineItems {
		p, ok := findProduct(line.Item.ID)
		if !ok {
			c.Shortfall = answer.No{Code: "item_unavailable", Detail: fmt.Sprintf("The shop sells nothing with the id %q.", tidy(line.Item.ID))}
			continue
		}
		if asked[p.ID] += min(line.Quantity, maxQuantity+1); asked[p.ID] > maxQuantity {
			c.Shortfall = answer.No{Code: "out_of_stock", Detail: fmt.Sprintf("The shop has only %d of %q.", maxQuantity, p.ID)}
		}
		c.add(p.ID, line.Quantity)
	}
	c.Reviewed = c.Reviewed && slices.Equal(before, c.Items)

	var destination wire.Destination
	c.Delivery = deliveries[0].ID
	for _, method := range in.Fulfillment.Methods {
		if selected, ok := method.Selected(); ok {
			destination = selected
		} else if len(method.Destinations) > 0 && method.SelectedDestinationID == "" {
			destination = method.Destinations[0]
		}
		for _, group := range method.Groups {
			c.Delivery = cmp.Or(tidy(group.SelectedOptionID), c.Delivery)
		}
	}
	c.AddressID = tidy(destination.ID)
	c.setContact(in.Buyer, destination.Address)
	return nil
}

func (s *Shop) completeCheckout(ctx context.Context, r request, in wire.CompleteRequest) (described wire.Checkout, err error) {
	lost := false
	err = s.World.Commit(ctx, func(tx *store.Tx) (err error) {
		described, err = s.once(tx, r, func(tx *store.Tx, c *cart) (*answer.No, error) {
			if c.status(tx.Now) != checkout.ReadyForComplete {
				return errNotReady, nil
			}
			reference, ok := s.redeem(in.Payment, *c)
			if !ok {
				return errBadToken, nil
			}
			if stopped := c.obstacle(); stopped != nil {
				return stopped, nil
			}
			if c.has(completesSlowly) {
				c.PlacedAt = tx.Now.Add(slowCompletion)
			}
			lost = c.has(neverAnswers)
			return nil, c.place(tx, order{Reference: reference})
		})
		return err
	})
	if err == nil && lost {
		err = errLost
	}
	return described, err
}

// redeem returns the wallet's reference from a token for this cart at its present total.
func (s *Shop) redeem(payment wire.Payment, c cart) (reference string, ok bool) {
	for _, instrument := range payment.Instruments {
		if instrument.HandlerID == handlerID && (instrument.Selected || len(payment.Instruments) == 1) {
			return s.Tokens.Verify(instrument.Credential.Token, ucp.Binding{MerchantID: checkout.SandboxShop, CheckoutID: c.ID, Total: c.Bill().Total})
		}
	}
	return "", false
}
