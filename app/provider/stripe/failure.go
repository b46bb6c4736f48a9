package stripe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	sdk "github.com/stripe/stripe-go/v85"

	"purser/app/base/answer"
	"purser/app/base/label"
	"purser/app/base/pan"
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
	return fmt.Sprintf("Stripe answered %d (%s) to request %s: %s", f.status, f.reason(), cmp.Or(f.requestID, "with no id"), f.message)
}

// Unwrap gives the failure its meaning for callers. Without one, the result is simply unknown.
func (f *failure) Unwrap() error {
	switch {
	case f.status >= http.StatusInternalServerError, f.rateLimited():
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

// explain replaces stripe-go's error. It never wraps it, as that can hold a whole response body.
func (i *Issuer) explain(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	if e, ok := errors.AsType[*sdk.Error](err); ok {
		return &failure{
			status: e.HTTPStatusCode, kind: sdk.ErrorType(i.redact(string(e.Type))), code: sdk.ErrorCode(i.redact(string(e.Code))),
			message: i.redact(e.Msg), requestID: i.redact(e.RequestID),
			replayed: e.LastResponse.Header.Get("Idempotent-Replayed") == "true",
		}
	}
	if ctx.Err() != nil {
		return fmt.Errorf("%w: %w", ErrUnreachable, ctx.Err())
	}
	if e, ok := errors.AsType[*url.Error](err); ok {
		// net/http puts in quotes whatever it received and could not parse.
		cause, _, _ := strings.Cut(e.Err.Error(), ` "`)
		return fmt.Errorf("%w: %s", ErrUnreachable, cause)
	}
	return errUnreadable
}

// secrets matches a key, whole or starred out as Stripe quotes it, and any
// number that could be a security code or a part of a card number.
var secrets = regexp.MustCompile(`\b[a-z]k_(test|live|org)_[\w*.]*[\w*]|\S*\*{3,}\w*|\b\d{3,}\b`)

func (i *Issuer) redact(text string) string {
	if i.key != "" {
		text = strings.ReplaceAll(text, i.key, "[hidden]")
	}
	return label.Cut(secrets.ReplaceAllString(pan.Mask(text), "[hidden]"), 400)
}
