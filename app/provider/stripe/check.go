package stripe

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	sdk "github.com/stripe/stripe-go/v85"
)

var keyForm = regexp.MustCompile(`^[sr]k_(test|live)_[0-9A-Za-z]+$`)

// Check says in plain words why the key cannot issue cards, and changes nothing
// at Stripe. With ErrUnreachable inside the error, the key may well be fine.
func (i *Issuer) Check(ctx context.Context) error {
	if strings.HasPrefix(i.key, "pk_") {
		return errors.New("the Stripe key is a publishable key; use a secret key (sk_…) or a restricted key (rk_…)")
	}
	if !keyForm.MatchString(i.key) {
		return errors.New("the Stripe key is malformed: it must be sk_ or rk_, then live_ or test_, then only letters and digits")
	}
	for _, need := range []struct{ permission, path string }{
		{"read Issuing cards", cardsPath},
		{"read Issuing cardholders", holdersPath},
		{"read Issuing authorizations", authorizationsPath},
		{"read Issuing transactions", transactionsPath},
	} {
		if _, err := readPage[object](ctx, i, need.path, &sdk.ListParams{Limit: new(int64(1))}); err != nil {
			return diagnose(err, need.permission)
		}
	}
	// An empty update of something that does not exist tries a permission and writes nothing.
	for _, need := range []struct{ permission, path string }{
		{"write Issuing cards", cardsPath + "/ic_purserCheck"},
		{"write Issuing cardholders", holdersPath + "/ich_purserCheck"},
	} {
		err := i.call(ctx, http.MethodPost, need.path, &sdk.Params{}, &object{})
		if f, ok := errors.AsType[*failure](err); err != nil && (!ok || !f.definite()) {
			return diagnose(err, need.permission)
		}
	}
	return nil
}

func diagnose(err error, permission string) error {
	f, ok := errors.AsType[*failure](err)
	switch {
	case !ok, errors.Is(err, ErrUnreachable):
		return fmt.Errorf("the Stripe key could not be checked: %w", err)
	case f.status == http.StatusUnauthorized:
		return errors.New("the key was rejected by Stripe: it is mistyped, expired or revoked")
	// Stripe gives this refusal no code of its own.
	case strings.Contains(f.message, "not set up to use Issuing"):
		return errors.New("the Stripe account does not have Issuing enabled; turn it on in Stripe's Dashboard")
	case f.status == http.StatusForbidden:
		return fmt.Errorf("the Stripe key lacks the permission to %s; grant it in Stripe's Dashboard", permission)
	}
	return fmt.Errorf("the Stripe key cannot %s: %w", permission, err)
}
