package shop

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"purser/app/base/money"
	"purser/app/provider/ucp/wire"
)

const (
	defaultPageSize = 10
	maxLookupIDs    = 50
)

func (s *Shop) search(_ context.Context, r request, in wire.SearchRequest) (wire.Products[wire.Product], error) {
	page := wire.Products[wire.Product]{UCP: wire.NewHeader(r.version, r.Capability), Products: []wire.Product{}, Pagination: &wire.Page{}}
	from, err := strconv.Atoi(cmp.Or(in.Pagination.Cursor, "0"))
	switch {
	case in.Query == "" && in.Filters == nil:
		return page, badRequest("A search needs a query or filters.")
	case err != nil || from < 0 || from > len(catalog) || in.Pagination.Limit < 0:
		return page, badRequest("Use the cursor of the last page, and a limit of 1 or more.")
	}
	currency, words := currencyFor(in.Context, s.Currency), strings.Fields(strings.ToLower(tidy(in.Query)))
	found := slices.DeleteFunc(slices.Clone(catalog), func(p product) bool {
		return len(words) > 0 && p.relevance(words) == 0 || !p.passes(in.Filters, currency)
	})
	slices.SortStableFunc(found, func(a, b product) int { return b.relevance(words) - a.relevance(words) })
	for i := from; i < len(found); i++ {
		if len(page.Products) == cmp.Or(in.Pagination.Limit, defaultPageSize) {
			page.Pagination = &wire.Page{Cursor: strconv.Itoa(i), HasNextPage: true}
			break
		}
		page.Products = append(page.Products, s.describeProduct(found[i], currency))
	}
	return page, nil
}

// relevance counts the words that a product has, and counts them again in its title.
func (p product) relevance(words []string) (score int) {
	title := strings.ToLower(p.ID + " " + p.Title)
	all := title + strings.ToLower(" "+p.Category+" "+p.Description+" "+p.Quirk.Label())
	for _, word := range words {
		for _, text := range []string{title, all} {
			// A word matches from its start, and in the plural.
			if strings.Contains(" "+text, " "+cmp.Or(strings.TrimSuffix(word, "s"), word)) {
				score++
			}
		}
	}
	return score
}

func (p product) passes(filters *wire.Filters, currency money.Currency) bool {
	if filters == nil {
		return true
	}
	price, bounds := p.Price(currency).Minor, filters.Price
	inCategory := slices.ContainsFunc(filters.Categories, func(category string) bool { return strings.EqualFold(category, p.Category) })
	return (inCategory || len(filters.Categories) == 0) && (bounds.Min == nil || price >= *bounds.Min) && (bounds.Max == nil || price <= *bounds.Max)
}

func (s *Shop) lookup(_ context.Context, r request, in wire.LookupRequest) (wire.Products[wire.Product], error) {
	found := wire.Products[wire.Product]{UCP: wire.NewHeader(r.version, r.Capability), Products: []wire.Product{}}
	if len(in.IDs) == 0 || len(in.IDs) > maxLookupIDs {
		rejected := badRequest(fmt.Sprintf("A lookup takes 1 to %d ids.", maxLookupIDs))
		if len(in.IDs) > 0 {
			rejected.Code = "request_too_large"
		}
		return found, rejected
	}
	currency := currencyFor(in.Context, s.Currency)
	for i, id := range in.IDs {
		switch p, ok := findProduct(id); {
		case slices.Index(in.IDs, id) < i:
		case !ok:
			found.Messages = append(found.Messages, wire.Message{Type: "info", Code: "not_found", Content: tidy(id)})
		case p.passes(in.Filters, currency):
			described := s.describeProduct(p, currency)
			described.Variants[0].Inputs = []wire.Ref{{ID: id}}
			found.Products = append(found.Products, described)
		}
	}
	return found, nil
}

func (s *Shop) getProduct(_ context.Context, r request, in wire.ProductRequest) (wire.ProductDetail[wire.Product], error) {
	p, ok := findProduct(in.ID)
	if !ok {
		return wire.ProductDetail[wire.Product]{}, errNoProduct
	}
	return wire.ProductDetail[wire.Product]{UCP: wire.NewHeader(r.version, r.Capability), Product: s.describeProduct(p, currencyFor(in.Context, s.Currency))}, nil
}

func (s *Shop) describeProduct(p product, currency money.Currency) wire.Product {
	price := wire.Price{Amount: p.Price(currency).Minor, Currency: string(currency)}
	described := wire.Product{
		ID: p.ID, Title: p.Title, Description: wire.Description{Plain: p.Description}, URL: s.Site.URL(p.Path()),
		Categories: []wire.Category{{Value: p.Category}}, PriceRange: wire.PriceRange{Min: price, Max: price},
		Media: []wire.Media{{Type: "image", URL: s.Site.URL(p.Image())}},
	}
	if p.Quirk != 0 {
		described.Tags = []string{p.Quirk.Label()}
		described.Description.Plain += " Test product: " + p.Quirk.Explanation()
	}
	described.Variants = []wire.Variant{{ID: p.ID, Title: p.Title, Description: described.Description, Price: price, Availability: wire.Availability{Available: true}}}
	return described
}
