package app

import (
	"fmt"
	"io"
	"net/http"

	"purser/app/api/mcp"
	"purser/app/api/oauth"
	"purser/app/api/rules"
	"purser/app/api/web"
	"purser/app/base/store"
)

// handler is every way in.
func (p *parts) handler() http.Handler {
	mux := http.NewServeMux()
	authorization := oauth.New(p.site, p.clients, p.tokens, p.Log)
	authorization.Register(mux)

	agents := mcp.New(mcp.Deps{
		Name: p.settings.ServerName, Version: version, Site: p.site, MaxWait: p.settings.Limits.MaxWait, Log: p.Log,
		DB: p.db, OAuth: authorization, Spend: p.spend, Transfers: p.transfers,
	})
	mux.Handle(oauth.ResourcePath, agents)
	mux.Handle(oauth.ResourcePath+"/{$}", agents)

	web.New(web.Deps{
		Name: p.settings.ServerName, Site: p.site, Currency: p.settings.Sandbox.Currency, Key: p.key.Derive("web"), Log: p.Log,
		DB: p.db, OAuth: authorization, Owners: p.owners, Clients: p.clients, Control: p.control, Spend: p.spend, Links: p.links,
	}).Register(mux)

	mux.HandleFunc("GET /SKILL.md", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/markdown; charset=utf-8")
		_, _ = io.WriteString(w, rules.Skill(p.site.URL(oauth.ResourcePath)))
	})
	mux.HandleFunc("GET "+healthPath, p.health)
	return p.checkHost(mux)
}

// checkHost stops DNS rebinding, and tells an operator what to set.
func (p *parts) checkHost(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		if _, ours := p.site.Under(r.Host); !ours && r.URL.Path != healthPath {
			http.Error(w, fmt.Sprintf("This request is for the host %q, but this wallet's address is %s.\n"+
				"To use that host, set public_url (PURSER_PUBLIC_URL) to it. A reverse proxy must pass the Host header on.", r.Host, p.site),
				http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}

func (p *parts) health(w http.ResponseWriter, r *http.Request) {
	if err := p.db.Read(r.Context(), func(tx *store.Tx) error { return tx.Exec(`SELECT 1 FROM signing_key`) }); err != nil {
		http.Error(w, "the database does not answer", http.StatusServiceUnavailable)
		return
	}
	_, _ = io.WriteString(w, "ok\n")
}
