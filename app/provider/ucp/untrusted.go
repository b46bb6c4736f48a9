package ucp

import (
	"bytes"
	"encoding/json"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"purser/app/base/label"
	"purser/app/base/pan"
	"purser/app/flow/checkout"
)

// Bounds on what a merchant can make the wallet keep or show.
const (
	maxSnapshotBytes      = 64 << 10
	maxListedProductBytes = 12 << 10
	maxProducts           = 2 * pageSize
	maxRows               = 100
	maxNotices            = 20
	maxDepth              = 16

	maxIDBytes     = 1024
	maxLinkBytes   = 2048
	maxCodeRunes   = 64
	maxTitleRunes  = 200
	maxNoticeRunes = 500
)

// clean makes a merchant's text safe to keep and show.
func clean(text string, limit int) string {
	return label.Cut(pan.Mask(anyToken.ReplaceAllString(label.Clean(text), "[token]")), limit)
}

// cleanError is an error whose text may quote a merchant.
type cleanError struct{ cause error }

func (e cleanError) Error() string { return clean(e.cause.Error(), maxNoticeRunes) }
func (e cleanError) Unwrap() error { return e.cause }

// isID reports whether an id can be kept as it is, since a cleaned one would name nothing.
func isID(id string) bool {
	return strings.Trim(id, ".") != "" && len(id) <= maxIDBytes && id == strings.TrimSpace(id) &&
		!strings.ContainsFunc(id, func(r rune) bool { return !unicode.IsPrint(r) }) && !anyToken.MatchString(id)
}

// parseLink reads an HTTP or HTTPS URL that every browser would read the same way.
func parseLink(link string) (*url.URL, bool) {
	if len(link) > maxLinkBytes || strings.ContainsFunc(link, func(r rune) bool { return r <= ' ' || r > '~' || r == '\\' }) {
		return nil, false
	}
	u, err := url.Parse(link)
	return u, err == nil && (u.Scheme == "https" || u.Scheme == "http") && u.Hostname() != "" && u.User == nil
}

// isSafeLink reports whether a link may be handed to the owner.
func isSafeLink(merchant checkout.Merchant, link string) bool {
	u, ok := parseLink(link)
	return ok && (u.Scheme == "https" || isOwnOrigin(merchant, u)) && !anyToken.MatchString(link)
}

// scrubber copies a merchant's JSON within limits.
type scrubber struct {
	merchant           checkout.Merchant
	maxRunes, maxItems int
	truncated          bool
}

// scrub returns a merchant's JSON object with clean text, and with no credential or unsafe
// link. To fit maxBytes it shortens text and lists, and then says "truncated": true.
func scrub(merchant checkout.Merchant, raw json.RawMessage, maxBytes int) (json.RawMessage, error) {
	var object map[string]any
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	if err := decoder.Decode(&object); err != nil || object == nil {
		return nil, nonsense("an object is missing")
	}
	for _, s := range []scrubber{{maxRunes: 4000, maxItems: maxRows}, {maxRunes: 500, maxItems: 20}, {maxRunes: 100, maxItems: 3}} {
		s.merchant = merchant
		copied := s.object(object, 0)
		if s.truncated {
			copied["truncated"] = true
		}
		if scrubbed, err := json.Marshal(copied); err != nil || len(scrubbed) <= maxBytes {
			return scrubbed, err
		}
	}
	return json.RawMessage(`{"truncated":true}`), nil
}

var secretMembers = []string{"credential", "credentials", "token", "cvc", "cryptogram", "ap2"}

func (s *scrubber) object(object map[string]any, depth int) map[string]any {
	copied := map[string]any{}
	for name, member := range object {
		name = clean(name, maxTitleRunes)
		if slices.Contains(secretMembers, strings.ToLower(name)) {
			continue
		}
		if value, keep := s.value(name, member, depth+1); keep {
			copied[name] = value
		}
	}
	return copied
}

func (s *scrubber) value(name string, value any, depth int) (copied any, keep bool) {
	if depth > maxDepth {
		s.truncated = true
		return nil, false
	}
	switch value := value.(type) {
	case map[string]any:
		return s.object(value, depth), true
	case []any:
		s.truncated = s.truncated || len(value) > s.maxItems
		items := []any{}
		for _, item := range value[:min(len(value), s.maxItems)] {
			if item, keep := s.value(name, item, depth+1); keep {
				items = append(items, item)
			}
		}
		return items, true
	case string:
		// One long number in ten has a card's check digit, so ids and links are never masked.
		switch name[strings.LastIndex(name, "_")+1:] {
		case "url":
			return value, isSafeLink(s.merchant, value)
		case "id", "ids", "sku":
			return value, isID(value)
		}
		text := clean(value, s.maxRunes)
		s.truncated = s.truncated || len(value) > s.maxRunes && strings.HasSuffix(text, "…")
		return text, true
	}
	return value, true
}
