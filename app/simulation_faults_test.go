package app

import (
	"context"
	"errors"
	"slices"
	"testing/synctest"

	"purser/app/base/money"
	"purser/app/base/store"
	"purser/app/core/operation"
	"purser/app/flow/browserpay"
	"purser/app/flow/checkout"
	"purser/app/flow/refund"
	"purser/app/flow/travel"
)

var errSilence = errors.New("no answer")

// through carries one of a flow's calls to a provider. On the way it may be
// lost or stall, its answer may be lost, the process may die, and anything else may happen meanwhile.
func through[T any](ctx context.Context, s *simulation, name string, paying bool, call func(context.Context) (T, error)) (result T, err error) {
	operationID, ok := ctx.Value(advancingKey{}).(string)
	if !ok {
		return call(ctx)
	}
	synctest.Wait()
	s.readLedger()
	if paying {
		s.checkSending(operationID)
	}
	arrive := func() {
		result, err = call(context.Background())
		s.note("%s for %s arrives: %v", name, operationID, err)
		s.checkPurchase(operationID)
	}
	meanwhile := func() {
		if len(s.advancing) < 3 {
			buyer := s.agent(rows(s, store.Column[string], `SELECT connection_id FROM operations WHERE id = ?`, operationID)[0])
			s.choose(choice{6, s.step}, choice{1, func() { s.narrow(buyer) }})
		}
	}
	if !s.faulty {
		arrive()
		return result, err
	}
	answered := false
	s.choose(
		choice{150, func() { arrive(); answered = true }},
		choice{15, func() { meanwhile(); arrive(); answered = true }},
		choice{15, func() { arrive(); meanwhile(); answered = true }},
		choice{14, func() {}},
		choice{14, arrive},
		choice{10, func() { s.late = append(s.late, arrive) }},
		choice{1, func() { s.choose(choice{1, arrive}, choice{1, func() {}}); s.crash() }},
	)
	if !answered {
		s.note("%s for %s is not answered", name, operationID)
		return *new(T), errSilence
	}
	return result, err
}

func (s *simulation) send(ctx context.Context, name string, paying bool, call func(context.Context) error) error {
	_, err := through(ctx, s, name, paying, func(ctx context.Context) (struct{}, error) { return struct{}{}, call(ctx) })
	return err
}

func (s *simulation) deliverLate() {
	if len(s.late) > 0 {
		i := s.IntN(len(s.late))
		arrive := s.late[i]
		s.late = slices.Delete(s.late, i, i+1)
		arrive()
	}
}

func (s *simulation) addFaults(p *Providers) {
	s.real = *p
	p.Supplier, p.Rail, p.Issuer, p.Platform = faultySupplier{p.Supplier, s}, faultyRail{s}, faultyIssuer{p.Issuer, s}, faultyPlatform{p.Platform, s}
	p.RefunderFor = func(kind operation.Kind, merchant string) refund.Provider {
		if provider := s.real.RefunderFor(kind, merchant); provider == nil || kind == operation.TravelOrder { // that one goes by the rail
			return provider
		}
		return func(ctx context.Context, key string, bought refund.Purchase, amount money.Money) error {
			return s.send(ctx, "refund", false, func(ctx context.Context) error { return s.real.RefunderFor(kind, merchant)(ctx, key, bought, amount) })
		}
	}
}

type faultySupplier struct {
	travel.Supplier
	s *simulation
}

func (f faultySupplier) Requote(ctx context.Context, offerID string) (travel.Offer, error) {
	return through(ctx, f.s, "requote", false, func(ctx context.Context) (travel.Offer, error) { return f.s.real.Supplier.Requote(ctx, offerID) })
}

func (f faultySupplier) Hold(ctx context.Context, key, offerID string) (travel.Hold, error) {
	return through(ctx, f.s, "hold", false, func(ctx context.Context) (travel.Hold, error) { return f.s.real.Supplier.Hold(ctx, key, offerID) })
}

func (f faultySupplier) Release(ctx context.Context, key string) error {
	return f.s.send(ctx, "release", false, func(ctx context.Context) error { return f.s.real.Supplier.Release(ctx, key) })
}

func (f faultySupplier) Book(ctx context.Context, key string) (travel.Booking, error) {
	return through(ctx, f.s, "book", false, func(ctx context.Context) (travel.Booking, error) { return f.s.real.Supplier.Book(ctx, key) })
}

type faultyRail struct{ s *simulation }

func (f faultyRail) Charge(ctx context.Context, key, holdKey string, amount money.Money) error {
	return f.s.send(ctx, "charge", true, func(ctx context.Context) error { return f.s.real.Rail.Charge(ctx, key, holdKey, amount) })
}

func (f faultyRail) FindCharge(ctx context.Context, key string) (bool, error) {
	return through(ctx, f.s, "find charge", false, func(ctx context.Context) (bool, error) { return f.s.real.Rail.FindCharge(ctx, key) })
}

func (f faultyRail) Refund(ctx context.Context, key, chargeKey string, amount money.Money) error {
	return f.s.send(ctx, "refund", false, func(ctx context.Context) error { return f.s.real.Rail.Refund(ctx, key, chargeKey, amount) })
}

type faultyIssuer struct {
	browserpay.Issuer
	s *simulation
}

func (f faultyIssuer) Issue(ctx context.Context, key string, request browserpay.CardRequest) (string, error) {
	return through(ctx, f.s, "issue", true, func(ctx context.Context) (string, error) { return f.s.real.Issuer.Issue(ctx, key, request) })
}

func (f faultyIssuer) Close(ctx context.Context, cardID string) error {
	return f.s.send(ctx, "close", false, func(ctx context.Context) error { return f.s.real.Issuer.Close(ctx, cardID) })
}

func (f faultyIssuer) Activity(ctx context.Context, cardID string) (browserpay.Activity, error) {
	return through(ctx, f.s, "activity", false, func(ctx context.Context) (browserpay.Activity, error) { return f.s.real.Issuer.Activity(ctx, cardID) })
}

type faultyPlatform struct {
	checkout.Platform
	s *simulation
}

func (f faultyPlatform) Create(ctx context.Context, m checkout.Merchant, key string, draft checkout.Draft) (checkout.Session, error) {
	return through(ctx, f.s, "create", false, func(ctx context.Context) (checkout.Session, error) {
		return f.s.real.Platform.Create(ctx, m, key, draft)
	})
}

func (f faultyPlatform) Update(ctx context.Context, m checkout.Merchant, key, id string, draft checkout.Draft) (checkout.Session, error) {
	return through(ctx, f.s, "update", false, func(ctx context.Context) (checkout.Session, error) {
		return f.s.real.Platform.Update(ctx, m, key, id, draft)
	})
}

func (f faultyPlatform) Get(ctx context.Context, m checkout.Merchant, id string) (checkout.Session, error) {
	return through(ctx, f.s, "get", false, func(ctx context.Context) (checkout.Session, error) { return f.s.real.Platform.Get(ctx, m, id) })
}

func (f faultyPlatform) Complete(ctx context.Context, m checkout.Merchant, key string, payment checkout.Payment) (checkout.Session, error) {
	return through(ctx, f.s, "complete", true, func(ctx context.Context) (checkout.Session, error) {
		return f.s.real.Platform.Complete(ctx, m, key, payment)
	})
}

func (f faultyPlatform) Cancel(ctx context.Context, m checkout.Merchant, key, id string) (checkout.Session, error) {
	return through(ctx, f.s, "cancel", false, func(ctx context.Context) (checkout.Session, error) { return f.s.real.Platform.Cancel(ctx, m, key, id) })
}

func (f faultyPlatform) Order(ctx context.Context, m checkout.Merchant, id string) (checkout.Order, error) {
	return through(ctx, f.s, "order", false, func(ctx context.Context) (checkout.Order, error) { return f.s.real.Platform.Order(ctx, m, id) })
}
