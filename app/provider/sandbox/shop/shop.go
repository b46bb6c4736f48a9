// Package shop is the sandbox merchant: a small store that takes the sandbox
// issuer's cards on its pages, and the wallet's tokens over UCP.
package shop

import (
	"log/slog"
	"net/http"
	"sync"

	"purser/app/base/money"
	"purser/app/base/weburl"
	"purser/app/provider/sandbox"
	"purser/app/provider/sandbox/issuer"
	"purser/app/provider/ucp"
	"purser/app/provider/ucp/wire"
)

const maxRequestBytes = 64 << 10

// Config is what the shop works with.
type Config struct {
	World sandbox.World
	Site  weburl.Site
	// Currency prices the goods for a visitor who has chosen none.
	Currency money.Currency
	Issuer   *issuer.Issuer
	Tokens   ucp.Tokens
	Log      *slog.Logger
}

// Shop is the store.
type Shop struct {
	Config
	// till is held from asking the issuer until its answer is written down.
	till sync.Mutex
}

// New returns the shop.
func New(config Config) *Shop { return &Shop{Config: config} }

// Register serves the shop under /shop, and its UCP profile.
func (s *Shop) Register(mux *http.ServeMux) {
	own := http.NewServeMux()
	s.registerPages(own)
	s.registerUCP(own)
	handler := http.MaxBytesHandler(http.NewCrossOriginProtection().Handler(own), maxRequestBytes)
	for _, pattern := range []string{"GET /shop", "GET /shop/", "POST /shop/", "PUT /shop/", "GET " + wire.ProfilePath, "GET " + wire.ProfilePath + "/{version}"} {
		mux.Handle(pattern, handler)
	}
}
