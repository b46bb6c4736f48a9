package args_test

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"purser/app/api/mcp/args"
)

type item struct {
	ID       string      `json:"id"`
	Quantity float64     `json:"quantity,omitempty"`
	Extra    args.Object `json:"extra,omitempty"`
}

type input struct {
	Amount int64     `json:"amount" min:"1" doc:"Minor units."`
	Note   args.Text `json:"note,omitempty" max:"40"`
	Auto   *bool     `json:"auto,omitempty"`
	Cabin  string    `json:"cabin,omitempty" enum:"economy first"`
	Items  []item    `json:"items,omitempty" min:"1" max:"2"`
}

var shape = args.For[input]()

func TestWhatConvertsWithoutLossIsAccepted(t *testing.T) {
	for raw, want := range map[string]input{
		`{"amount":1250}`:     {Amount: 1250},
		`{"amount":" 01250"}`: {Amount: 1250},
		`{"amount":1250.0}`:   {Amount: 1250},
		`{"amount":1.25e3}`:   {Amount: 1250},
		`{"amount":999999999999999,"note":null,"auto":null,"cabin":"","items":""}`: {Amount: 999999999999999},
		`{"amount":1,"auto":"False","cabin":"First","note":12.50}`:                 {Amount: 1, Auto: new(false), Cabin: "first", Note: "12.50"},
		`{"amount":1,"note":"a\n\u202eb 4242 4242 4242 4242"}`:                     {Amount: 1, Note: "a b •••• 4242"},
		`{"amount":1,"items":"[{\"id\":7,\"quantity\":\"1.5\"}]"}`:                 {Amount: 1, Items: []item{{ID: "7", Quantity: 1.5}}},
		`{"amount":1,"items":{"id":"a","extra":{"any":[1]}}}`:                      {Amount: 1, Items: []item{{ID: "a", Extra: args.Object(`{"any":[1]}`)}}},
	} {
		var got input
		if err := shape.Decode([]byte(raw), &got); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s gave %+v, %v", raw, got, err)
		}
	}
}

func TestTheRestIsRefusedByName(t *testing.T) {
	for raw, want := range map[string]string{
		``:                                       "amount is required",
		`[1]`:                                    "arguments must be an object",
		`{"amount":null}`:                        "amount is required",
		`{"amount":12.5}`:                        "amount must be a whole number (Minor units)",
		`{"amount":"12.00"}`:                     "amount must be a whole number",
		`{"amount":1250.0000000000000001}`:       "amount must be a whole number",
		`{"amount":true}`:                        "amount must be a whole number",
		`{"amount":1e400}`:                       "amount must be a whole number",
		`{"amount":0}`:                           "amount must be 1 to",
		`{"amount":18446744073709551617}`:        "amount must be 1 to",
		`{"amount":1,"Amount":2}`:                "Amount is not accepted here (accepted: amount, note",
		`{"amount":1,"auto":"maybe"}`:            "auto must be true or false",
		`{"amount":1,"cabin":"hold"}`:            "cabin must be one of: economy, first",
		`{"amount":1,"note":{}}`:                 "note must be a string",
		`{"amount":1,"items":[]}`:                "items must have 1 to 2 items",
		`{"amount":1,"items":[{"id":" "}]}`:      "items[0].id must be 1 to 200 characters",
		`{"amount":1,"items":[{"id":1,"x":1}]}`:  "items[0].x is not accepted",
		`{"amount":1,"items":[{"id":"a"},null]}`: "items[1] must be an object",

		`{"amount":1,"items":{"id":1,"extra":` + strings.Repeat(`{"a":`, 16) + `[]` + strings.Repeat(`}`, 18): "extra must be at most 4096 bytes of JSON, nested at most 16 deep",
	} {
		if err := shape.Decode([]byte(raw), new(input)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %q in it", raw, err, want)
		}
	}
}

// Whatever is accepted must, written out again, satisfy the published schema.
func FuzzDecode(f *testing.F) {
	f.Add(`{"amount":"1","note":"x","auto":"true","cabin":"FIRST","items":"[{\"id\":1,\"quantity\":2e0}]"}`)
	schema, err := shape.Schema().Resolve(nil)
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, raw string) {
		var got input
		if shape.Decode([]byte(raw), &got) != nil {
			return
		}
		for i := range got.Items {
			got.Items[i].Extra = nil
		}
		encoded, _ := json.Marshal(got)
		var value any
		if err := json.Unmarshal(encoded, &value); err != nil {
			t.Fatal(err)
		}
		if err := schema.Validate(value); err != nil {
			t.Errorf("%q was accepted as %s: %v", raw, encoded, err)
		}
	})
}
