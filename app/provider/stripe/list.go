package stripe

import (
	"context"
	"fmt"
	"net/http"

	sdk "github.com/stripe/stripe-go/v85"
	"github.com/stripe/stripe-go/v85/form"
)

const (
	pageSize = 100
	maxPages = 100
)

// object is what all of Stripe's objects have. Answers are read into small
// types like this one: stripe-go's own refer to most of its API, and
// encoding/json would keep a description of all that in memory.
type object struct {
	sdk.APIResource
	ID       string            `json:"id"`
	Metadata map[string]string `json:"metadata"`
}

func (o object) cursor() string { return o.ID }

type page[T any] struct {
	sdk.APIResource
	Object  string `json:"object"`
	Data    []T    `json:"data"`
	HasMore bool   `json:"has_more"`
}

func readPage[T any](ctx context.Context, i *Issuer, path string, filter sdk.ListParamsContainer) (page[T], error) {
	var query form.Values
	form.AppendTo(&query, filter)
	var p page[T]
	err := i.send(ctx, func() error {
		return i.backend.CallRaw(http.MethodGet, path, i.key, []byte(query.Encode()), &sdk.Params{Context: ctx}, &p)
	})
	// Some other server's JSON must not pass for "nothing happened".
	if err == nil && (p.Object != "list" || p.HasMore && len(p.Data) == 0) {
		err = errUnreadable
	}
	return p, err
}

// readAll returns a whole list, newest first, or an error. It never returns a part.
func readAll[T interface{ cursor() string }](ctx context.Context, i *Issuer, path string, filter sdk.ListParamsContainer) ([]T, error) {
	paging := filter.GetListParams()
	paging.Limit, paging.StartingAfter = new(int64(pageSize)), nil
	var all []T
	for range maxPages {
		p, err := readPage[T](ctx, i, path, filter)
		if err != nil {
			return nil, err
		}
		if all = append(all, p.Data...); !p.HasMore {
			return all, nil
		}
		paging.StartingAfter = new(all[len(all)-1].cursor())
	}
	return nil, fmt.Errorf("the list %s at Stripe is longer than %d pages", path, maxPages)
}
