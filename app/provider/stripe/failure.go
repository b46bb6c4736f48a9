package stripe

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"

	sdk "github.com/stripe/stripe-go/v85"

	"purser/app/base/answer"
)

// ErrUnreachable is inside an error when Stripe could not be reached or is failing.
var ErrUnreachable = errors.New("no usable answer from Stripe")

var errUnreadable = fmt.Errorf("%w: what came back is not what its API sends", ErrUnreachable)

// failure is an error that Stripe answered with, less anything secret.
type failure struct {
	status    int
	kind      sdk.ErrorType
	code      sdk.ErrorCode
	message   string
	requestID string
	// replayed marks the stored result of an earlier request with the same idempotency key.
	replayed bool
}

func (f *failure) Error() string {
	if f.kind == "" {
		return fmt.Sprintf("status %d came back, without an error in Stripe's form", f.status)
	}
	return fmt.Sprintf("Stripe answered %d (%s, %s): %s", f.status, f.reason(), cmp.Or(f.requestID, "no request id"), f.message)
}

// Unwrap gives the failure its meaning for callers. Without one, the result is simply unknown.
func (f *failure) Unwrap() error {
	switch {
	case f.status >= http.StatusInternalServerError, f.rateLimited(), f.kind == "":
		return ErrUnreachable
	case f.definite():
		return &answer.No{Code: f.reason(), Detail: f.message}
	}
	return nil
}

func (f *failure) reason() string { return cmp.Or(string(f.code), string(f.kind)) }

func (f *failure) rateLimited() bool {
	return f.status == http.StatusTooManyRequests || f.code == sdk.ErrorCodeRateLimit
}

func (f *failure) missing() bool { return f.code == sdk.ErrorCodeResourceMissing }

// definite reports whether Stripe judged the request itself. A clash of
// idempotency keys says the opposite: that an earlier request may have worked.
func (f *failure) definite() bool {
	if f.kind != sdk.ErrorTypeInvalidRequest && f.kind != sdk.ErrorTypeCard || f.code == sdk.ErrorCodeIdempotencyKeyInUse {
		return false
	}
	return f.status == http.StatusBadRequest || f.status == http.StatusPaymentRequired || f.status == http.StatusNotFound && f.missing()
}
