package stripe

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"slices"

	sdk "github.com/stripe/stripe-go/v85"
)

const (
	// keyField is the metadata that names the key an object was made for.
	keyField = "purser_key"
	// maxAttempts bounds the idempotency keys that one object may use up.
	maxAttempts = 8
)

// createOnce returns the id of the object made for key, making it if there is
// none among those that filter lists. The params' metadata must hold keyField.
//
// An idempotency key alone would not do: Stripe forgets it after a day, and
// until then replays even a 500. So the object is first looked for, and an
// attempt that is known to have ended in a 500 is followed by one under the next
// idempotency key. Concurrent callers go through the same keys in the same order.
func (i *Issuer) createOnce(ctx context.Context, path, key string, filter sdk.ListParamsContainer, params sdk.ParamsContainer) (string, error) {
	for attempt := 1; ; attempt++ {
		if id, err := i.find(ctx, path, key, filter); id != "" || err != nil {
			return id, err
		}
		params.GetParams().SetIdempotencyKey(fmt.Sprintf("purser-%x-%d", sha256.Sum256([]byte(path+" "+key)), attempt))
		var made object
		err := i.call(ctx, http.MethodPost, path, params, &made)
		if f, ok := errors.AsType[*failure](err); ok && f.replayed && f.status >= http.StatusInternalServerError && attempt < maxAttempts {
			continue
		}
		if err == nil && made.ID == "" {
			err = errUnreadable
		}
		return made.ID, err
	}
}

func (i *Issuer) find(ctx context.Context, path, key string, filter sdk.ListParamsContainer) (string, error) {
	existing, err := readAll[object](ctx, i, path, filter)
	if f, ok := errors.AsType[*failure](err); ok && f.definite() && !f.missing() {
		// A refusal to list says nothing about what an earlier attempt made, so it is no answer.No.
		return "", errors.New("could not look for an earlier attempt: " + f.Error())
	}
	if at := slices.IndexFunc(existing, func(o object) bool { return o.Metadata[keyField] == key }); at >= 0 {
		return existing[at].ID, nil
	}
	return "", err
}
