package wire

// SearchRequest needs a query or filters.
type SearchRequest struct {
	Query      string      `json:"query,omitempty"`
	Filters    *Filters    `json:"filters,omitempty"`
	Context    Context     `json:"context,omitzero"`
	Pagination PageRequest `json:"pagination,omitzero"`
}

// Filters narrow a search or a lookup.
type Filters struct {
	Categories []string    `json:"categories,omitempty"`
	Price      PriceFilter `json:"price,omitzero"`
}

// PriceFilter is in minor units of the context's currency.
type PriceFilter struct {
	Min *int64 `json:"min,omitempty"`
	Max *int64 `json:"max,omitempty"`
}

// PageRequest asks for one page.
type PageRequest struct {
	Cursor string `json:"cursor,omitempty"`
	Limit  int    `json:"limit,omitempty"`
}

// LookupRequest asks for products by their ids or their variants'.
type LookupRequest struct {
	IDs     []string `json:"ids"`
	Filters *Filters `json:"filters,omitempty"`
	Context Context  `json:"context,omitzero"`
}

// ProductRequest asks for one product.
type ProductRequest struct {
	ID      string  `json:"id"`
	Context Context `json:"context,omitzero"`
}

// Products answers a search or a lookup. P is Product, or raw JSON for a reader that passes products on.
type Products[P any] struct {
	UCP        Header    `json:"ucp"`
	Products   []P       `json:"products"`
	Pagination *Page     `json:"pagination,omitempty"`
	Messages   []Message `json:"messages,omitempty"`
}

// Page says whether more products follow.
type Page struct {
	Cursor      string `json:"cursor,omitempty"`
	HasNextPage bool   `json:"has_next_page"`
}

// ProductDetail answers a ProductRequest.
type ProductDetail[P any] struct {
	UCP     Header `json:"ucp"`
	Product P      `json:"product"`
}

// Product is an entry of a catalog.
type Product struct {
	ID          string      `json:"id"`
	Title       string      `json:"title"`
	Description Description `json:"description"`
	URL         string      `json:"url"`
	Categories  []Category  `json:"categories"`
	Tags        []string    `json:"tags,omitempty"`
	PriceRange  PriceRange  `json:"price_range"`
	Media       []Media     `json:"media"`
	Variants    []Variant   `json:"variants"`
}

// Variant is what can be bought.
type Variant struct {
	ID           string       `json:"id"`
	Title        string       `json:"title"`
	Description  Description  `json:"description"`
	Price        Price        `json:"price"`
	Availability Availability `json:"availability"`
	// Inputs are the ids of a lookup that led here.
	Inputs []Ref `json:"inputs,omitempty"`
}

// The small parts of a product.
type (
	// Description is plain text.
	Description struct {
		Plain string `json:"plain"`
	}
	// Category is the merchant's own.
	Category struct {
		Value string `json:"value"`
	}
	// Price is in minor units.
	Price struct {
		Amount   int64  `json:"amount"`
		Currency string `json:"currency"`
	}
	// PriceRange spans a product's variants.
	PriceRange struct {
		Min Price `json:"min"`
		Max Price `json:"max"`
	}
	// Media is a picture.
	Media struct {
		Type string `json:"type"`
		URL  string `json:"url"`
	}
	// Availability says whether a variant can be bought now.
	Availability struct {
		Available bool `json:"available"`
	}
	// Ref names something by its id alone.
	Ref struct {
		ID string `json:"id"`
	}
)
