package stripe

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	sdk "github.com/stripe/stripe-go/v85"

	"purser/app/base/label"
	"purser/app/base/pan"
)

const maxErrorBytes = 64 << 10

// transport turns every answer but a success into a failure, so no redirect is
// followed. stripe-go would do it with a type that costs megabytes to decode.
type transport struct {
	next http.RoundTripper
	key  string
}

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.next.RoundTrip(request)
	if err != nil || response.StatusCode < http.StatusMultipleChoices {
		return response, err
	}
	defer response.Body.Close()
	var body struct {
		Error struct{ Type, Code, Message string }
	}
	// A proxy's page leaves the type empty, and such a failure is never definite.
	_ = json.NewDecoder(io.LimitReader(response.Body, maxErrorBytes)).Decode(&body)
	return nil, &failure{
		status:    response.StatusCode,
		kind:      sdk.ErrorType(t.redact(body.Error.Type)),
		code:      sdk.ErrorCode(t.redact(body.Error.Code)),
		message:   t.redact(body.Error.Message),
		requestID: t.redact(response.Header.Get("Request-Id")),
		replayed:  response.Header.Get("Idempotent-Replayed") == "true",
	}
}

// secrets matches a key, whole or starred out as Stripe quotes it, and any
// number that could be a security code or a part of a card number.
var secrets = regexp.MustCompile(`\b[a-z]k_(test|live|org)_[\w*.]*[\w*]|\S*\*{3,}\w*|\b\d{3,}\b`)

func (t transport) redact(text string) string {
	if t.key != "" {
		text = strings.ReplaceAll(text, t.key, "[hidden]")
	}
	return label.Cut(secrets.ReplaceAllString(pan.Mask(text), "[hidden]"), 400)
}

// explain replaces stripe-go's error. It never wraps it, as that can quote a response body.
func explain(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	if f, ok := errors.AsType[*failure](err); ok {
		return f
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
