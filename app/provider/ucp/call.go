package ucp

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/google/uuid"

	"purser/app/base/answer"
	"purser/app/flow/checkout"
	"purser/app/provider/ucp/wire"
)

const userAgent = "Purser"

// call is one request, before it is given to a transport.
type call struct {
	wire.Operation
	id, key string
	body    any
}

// do makes a call, and reads a successful answer into result.
func (c *Client) do(ctx context.Context, merchant checkout.Merchant, call call, result any) (json.RawMessage, error) {
	if call.TakesID() && !isID(call.id) {
		return nil, &answer.No{Code: NotFound, Detail: "No merchant could have that id."}
	}
	b, err := c.discover(ctx, merchant)
	if err != nil {
		return nil, err
	}
	if !b.offers(call.Capability) {
		return nil, &answer.No{Code: NotOffered, Detail: "The merchant does not offer " + call.Capability + "."}
	}
	arguments := wire.Arguments{ID: call.id, Meta: wire.Meta{Agent: wire.Agent{Profile: c.profileURL(b.version)}}}
	if call.Keyed {
		// UCP's keys are UUIDs. The same call always derives the same one.
		arguments.Meta.IdempotencyKey = uuid.NewSHA1(uuid.NameSpaceURL, []byte(call.Name+" "+call.key)).String()
	}
	if call.body != nil {
		if *arguments.Body(call.Operation), err = json.Marshal(call.body); err != nil {
			return nil, err
		}
	}
	send := sendREST
	if b.transport == wire.MCP {
		send = sendMCP
	}
	raw, err := send(ctx, c.via(merchant, b.endpoint), b.endpoint, call.Operation, arguments)
	if err != nil {
		return nil, err
	}
	if err := failure(raw); err != nil {
		return nil, err
	}
	if err := json.Unmarshal(raw, result); err != nil {
		return nil, nonsense(err.Error())
	}
	return raw, nil
}

func sendREST(ctx context.Context, client *http.Client, endpoint *url.URL, op wire.Operation, arguments wire.Arguments) (json.RawMessage, error) {
	target := endpoint.JoinPath(strings.Replace(op.Path, "{id}", url.PathEscape(arguments.ID), 1))
	status, body, err := exchange(ctx, client, op.Method, target.String(), headers(arguments.Meta), *arguments.Body(op))
	if err != nil {
		return nil, unreached(err)
	}
	if status/100 != 2 {
		return nil, httpFailure(status, body)
	}
	return body, nil
}

func headers(meta wire.Meta) http.Header {
	header := http.Header{}
	header.Set("UCP-Agent", fmt.Sprintf("profile=%q", meta.Agent.Profile))
	header.Set("Request-Id", uuid.NewString())
	header.Set("User-Agent", userAgent)
	if meta.IdempotencyKey != "" {
		header.Set("Idempotency-Key", meta.IdempotencyKey)
	}
	return header
}

func exchange(ctx context.Context, client *http.Client, method, target string, header http.Header, body []byte) (int, []byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, target, bytes.NewReader(body))
	if err != nil {
		return 0, nil, err
	}
	request.Header = header
	header.Set("Accept", "application/json")
	header.Set("User-Agent", userAgent)
	if body != nil {
		header.Set("Content-Type", "application/json")
	}
	response, err := client.Do(request)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	answered, err := io.ReadAll(response.Body)
	return response.StatusCode, answered, err
}

// isPassing reports whether the same request might get another status later, or be under way.
func isPassing(status int) bool {
	switch status {
	case http.StatusRequestTimeout, http.StatusConflict, http.StatusTooEarly, http.StatusTooManyRequests:
		return true
	}
	return status >= http.StatusInternalServerError
}

// httpFailure is a no only for a status which says that the request itself is at fault.
func httpFailure(status int, body []byte) error {
	if status < http.StatusBadRequest || isPassing(status) {
		return fmt.Errorf("the merchant answered HTTP %d", status)
	}
	if no, refused := answer.Refused(failure(body)); refused {
		return no
	}
	fallback := wire.Problem{Code: Rejected, Content: fmt.Sprintf("The merchant answered HTTP %d.", status)}
	if status == http.StatusNotFound || status == http.StatusGone {
		fallback.Code = NotFound
	}
	return problem(body, fallback)
}

// problem reads the optional body of a rejection.
func problem(body []byte, fallback wire.Problem) *answer.No {
	var sent wire.Problem
	_ = json.Unmarshal(body, &sent)
	return &answer.No{Code: clean(cmp.Or(sent.Code, fallback.Code), maxCodeRunes), Detail: clean(cmp.Or(sent.Content, fallback.Content), maxNoticeRunes)}
}

// failure returns the business's no, if that is what the answer is.
func failure(raw []byte) error {
	var sent struct {
		wire.Failure
		Order any `json:"order"`
	}
	if err := json.Unmarshal(raw, &sent); err != nil {
		return nonsense(err.Error())
	}
	if sent.UCP.Status != wire.Error {
		return nil
	}
	for _, message := range sent.Messages {
		if message.Type == wire.Error && message.Code != "" && sent.Order == nil {
			return &answer.No{Code: clean(message.Code, maxCodeRunes), Detail: clean(message.Content, maxNoticeRunes)}
		}
	}
	return nonsense("it is an error that gives no reason, or that names an order")
}

// nonsense is an answer that cannot be believed, so the result is unknown.
func nonsense(why string) error {
	return fmt.Errorf("the merchant's answer makes no sense: %s", clean(why, maxNoticeRunes))
}
