package args

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math/big"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"purser/app/base/fault"
	"purser/app/base/label"
	"purser/app/base/pan"
)

var (
	jsonNumber = regexp.MustCompile(`^-?\d{1,30}(\.\d{1,30})?([eE][-+]?\d{1,2})?$`)
	// "12.00" in quotes is a price in major units, not 12 of them, so it has no place here.
	quotedInteger = regexp.MustCompile(`^-?\d{1,30}$`)
)

// Decode reads raw into the struct that into points to. It accepts what converts
// without loss, takes null as unset, and refuses the rest by the field's name.
func (s *Shape) Decode(raw []byte, into any) error {
	value, _ := parse(raw)
	if value == nil {
		value = map[string]any{}
	}
	return s.assign(reflect.ValueOf(into).Elem(), value, "")
}

func parse(raw []byte) (value any, ok bool) {
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	ok = decoder.Decode(&value) == nil && !decoder.More()
	return value, ok
}

func refuse(path, rule string, args ...any) error {
	return fault.New(fault.Invalid, "%s %s. Nothing was changed; correct it and call again.", cmp.Or(path, "arguments"), fmt.Sprintf(rule, args...))
}

func (s *Shape) assign(target reflect.Value, value any, path string) error {
	if target.Kind() == reflect.Pointer {
		target.Set(reflect.New(s.goType))
		target = target.Elem()
	}
	switch s.jsonType {
	case "string":
		return s.assignString(target, value, path)
	case "integer", "number":
		return s.assignNumber(target, value, path)
	case "boolean":
		switch strings.ToLower(fmt.Sprint(value)) {
		case "true":
			target.SetBool(true)
		case "false":
		default:
			return refuse(path, "must be true or false")
		}
		return nil
	}
	// Some hosts send lists and objects as JSON inside a string.
	if text, isText := value.(string); isText && strings.IndexAny(text, "[{") == 0 {
		if inner, ok := parse([]byte(text)); ok {
			value = inner
		}
	}
	if s.jsonType == "array" {
		return s.assignList(target, value, path)
	}
	return s.assignObject(target, value, path)
}

func (s *Shape) assignString(target reflect.Value, value any, path string) error {
	var text string
	switch value := value.(type) {
	case string:
		text = strings.TrimSpace(value)
	case json.Number:
		text = value.String()
	default:
		return refuse(path, "must be a string")
	}
	if len(s.enum) > 0 {
		i := slices.IndexFunc(s.enum, func(choice string) bool { return strings.EqualFold(choice, text) })
		if i < 0 {
			return refuse(path, "must be one of: %s", strings.Join(s.enum, ", "))
		}
		text = s.enum[i]
	}
	if length := int64(utf8.RuneCountInString(text)); length < s.min || length > s.max {
		return refuse(path, "must be %s characters long", s.span())
	}
	switch s.goType {
	case reflect.TypeFor[Text]():
		text = pan.Mask(label.Clean(text))
	case reflect.TypeFor[Decimal]():
		if !jsonNumber.MatchString(text) || text[0] == '-' {
			return refuse(path, "must be a decimal such as 12.50, and not negative")
		}
	}
	target.SetString(text)
	return nil
}

func (s *Shape) assignNumber(target reflect.Value, value any, path string) error {
	text, form := "", jsonNumber
	switch value := value.(type) {
	case json.Number:
		text = value.String()
	case string:
		text = strings.TrimSpace(value)
		if s.jsonType == "integer" {
			form = quotedInteger
		}
	}
	number := new(big.Rat)
	if whole, err := strconv.ParseInt(text, 10, 64); err == nil {
		number.SetInt64(whole)
	} else if !form.MatchString(text) {
		return s.refuseNumber(path)
	} else {
		number.SetString(text)
	}
	approximate, _ := number.Float64()
	switch {
	case s.jsonType == "integer" && !number.IsInt():
		return s.refuseNumber(path)
	case approximate < float64(s.min) || approximate > float64(s.max):
		return refuse(path, "must be %s", s.span())
	case s.jsonType == "integer":
		target.SetInt(number.Num().Int64())
	default:
		target.SetFloat(approximate)
	}
	return nil
}

func (s *Shape) refuseNumber(path string) error {
	rule := "must be a number"
	if s.jsonType == "integer" {
		rule = "must be a whole number"
	}
	if s.doc != "" {
		rule += " (" + strings.TrimSuffix(s.doc, ".") + ")"
	}
	return refuse(path, "%s", rule)
}

func (s *Shape) assignList(target reflect.Value, value any, path string) error {
	items, isList := value.([]any)
	if !isList {
		items = []any{value}
	}
	if count := int64(len(items)); count < s.min || count > s.max {
		return refuse(path, "must have %s items", s.span())
	}
	target.Set(reflect.MakeSlice(s.goType, len(items), len(items)))
	for i, item := range items {
		if err := s.item.assign(target.Index(i), item, fmt.Sprintf("%s[%d]", path, i)); err != nil {
			return err
		}
	}
	return nil
}

func (s *Shape) assignObject(target reflect.Value, value any, path string) error {
	members, isObject := value.(map[string]any)
	if !isObject {
		return refuse(path, "must be an object")
	}
	if s.goType == reflect.TypeFor[Object]() {
		encoded, err := json.Marshal(members)
		if err != nil || len(encoded) > maxObjectBytes || depth(value) > maxObjectDepth {
			return refuse(path, "must be at most %d bytes of JSON, nested at most %d deep", maxObjectBytes, maxObjectDepth)
		}
		target.SetBytes(encoded)
		return nil
	}
	if path != "" {
		path += "."
	}
	if err := s.refuseUnknown(members, path); err != nil {
		return err
	}
	for _, f := range s.fields {
		member := members[f.name]
		if member == nil || member == "" && !f.required && (f.jsonType != "string" || f.min == 0) {
			if f.required {
				return refuse(path+f.name, "is required")
			}
			continue
		}
		if err := f.assign(target.FieldByIndex(f.index), member, path+f.name); err != nil {
			return err
		}
	}
	return nil
}

func depth(value any) int {
	var inner []any
	switch value := value.(type) {
	case []any:
		inner = value
	case map[string]any:
		inner = slices.Collect(maps.Values(value))
	default:
		return 0
	}
	deepest := 0
	for _, item := range inner {
		deepest = max(deepest, depth(item))
	}
	return 1 + deepest
}

func (s *Shape) refuseUnknown(members map[string]any, path string) error {
	names := make([]string, len(s.fields))
	for i, f := range s.fields {
		names[i] = f.name
	}
	for _, name := range slices.Sorted(maps.Keys(members)) {
		if !slices.Contains(names, name) {
			return refuse(path+label.Cut(name, 64), "is not accepted here (accepted: %s)", cmp.Or(strings.Join(names, ", "), "no arguments"))
		}
	}
	return nil
}

func (s *Shape) span() string {
	if s.min == s.max {
		return strconv.FormatInt(s.min, 10)
	}
	return fmt.Sprintf("%d to %d", s.min, s.max)
}
