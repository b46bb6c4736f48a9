// Package args derives a tool's input schema from a struct, and reads arguments
// into that struct. It is the one place where a model's loose JSON is converted.
//
// A field is required unless its json tag has omitempty or omitzero. Further tags:
//
//	doc   the description
//	min   the least value, length or count
//	max   the greatest; every string and list has one
//	enum  the allowed strings, separated by spaces
package args

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"purser/app/base/money"
)

const (
	defaultMaxLength = 200
	defaultMaxItems  = 50
	maxObjectBytes   = 4096
	maxObjectDepth   = 16
)

// Text is an agent's own words. It is put on one line, and card numbers in it are masked.
type Text string

// Decimal is a figure that is not negative, sent as a number or as a string.
type Decimal string

// Object is a JSON object with any members.
type Object json.RawMessage

// Shape is the form of one value.
type Shape struct {
	goType   reflect.Type
	jsonType string
	doc      string
	min, max int64
	enum     []string
	item     *Shape
	fields   []field
}

type field struct {
	name     string
	index    []int
	required bool
	*Shape
}

// For returns the shape of a struct. It panics on a type or tag that it cannot
// honour, so a mistake stops the start instead of switching validation off.
func For[T any]() *Shape { return shapeOf(reflect.TypeFor[T](), "", true) }

func shapeOf(goType reflect.Type, tag reflect.StructTag, required bool) *Shape {
	if goType.Kind() == reflect.Pointer {
		goType = goType.Elem()
	}
	s := &Shape{goType: goType, doc: tag.Get("doc"), enum: strings.Fields(tag.Get("enum"))}
	switch kind := goType.Kind(); {
	case goType == reflect.TypeFor[Object]():
		s.jsonType = "object"
	case kind == reflect.String:
		s.jsonType, s.max = "string", defaultMaxLength
		if required {
			s.min = 1
		}
	case kind == reflect.Int, kind == reflect.Int64:
		s.jsonType, s.max = "integer", money.MaxMinor
	case kind == reflect.Float64:
		s.jsonType, s.max = "number", money.MaxMinor
	case kind == reflect.Bool:
		s.jsonType = "boolean"
	case kind == reflect.Slice:
		s.jsonType, s.max, s.item = "array", defaultMaxItems, shapeOf(goType.Elem(), "", true)
	case kind == reflect.Struct:
		s.jsonType, s.fields = "object", fieldsOf(goType)
	default:
		panic(fmt.Sprintf("args: no JSON form for %s", goType))
	}
	s.min, s.max = bound(tag, "min", s.min), bound(tag, "max", s.max)
	return s
}

func fieldsOf(goType reflect.Type) []field {
	var fields []field
	for _, f := range reflect.VisibleFields(goType) {
		if f.Anonymous {
			continue
		}
		name, option, _ := strings.Cut(f.Tag.Get("json"), ",")
		required := option == ""
		fields = append(fields, field{name, f.Index, required, shapeOf(f.Type, f.Tag, required)})
	}
	return fields
}

func bound(tag reflect.StructTag, key string, fallback int64) int64 {
	text, ok := tag.Lookup(key)
	if !ok {
		return fallback
	}
	value, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		panic(fmt.Sprintf("args: bad tag %s", tag))
	}
	return value
}

// Schema returns the JSON Schema: closed at every depth, with one type for
// each property. Default bounds are left out, as the model pays for each byte.
func (s *Shape) Schema() *jsonschema.Schema {
	schema := &jsonschema.Schema{Type: s.jsonType, Description: s.doc}
	for _, choice := range s.enum {
		schema.Enum = append(schema.Enum, choice)
	}
	switch {
	case len(s.enum) > 0:
	case s.jsonType == "string":
		schema.MinLength, schema.MaxLength = unless(int(s.min), 0), unless(int(s.max), defaultMaxLength)
	case s.jsonType == "integer", s.jsonType == "number":
		schema.Minimum, schema.Maximum = new(float64(s.min)), unless(float64(s.max), money.MaxMinor)
	case s.jsonType == "array":
		schema.Items, schema.MinItems, schema.MaxItems = s.item.Schema(), unless(int(s.min), 0), new(int(s.max))
	case s.goType.Kind() == reflect.Struct:
		schema.Properties = map[string]*jsonschema.Schema{}
		schema.AdditionalProperties = &jsonschema.Schema{Not: &jsonschema.Schema{}}
		for _, f := range s.fields {
			schema.Properties[f.name] = f.Schema()
			schema.PropertyOrder = append(schema.PropertyOrder, f.name)
			if f.required {
				schema.Required = append(schema.Required, f.name)
			}
		}
	}
	return schema
}

func unless[T comparable](value, usual T) *T {
	if value == usual {
		return nil
	}
	return &value
}
