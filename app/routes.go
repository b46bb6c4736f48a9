package app

import (
	"fmt"
	"io"
	"net/http"
	"sync"

	"purser/app/api/guide"
	"purser/app/api/mcp"
	"purser/app/api/oauth"
	"purser/app/api/rules"
	"purser/app/api/web"
	"purser/app/base/config"
	"purser/app/base/store"
	"purser/app/provider/ucp"
)

// handler is every way in.
func (p *parts) handler() http.Handler {
	mux := p.mux
	authorization := oauth.New(p.site, p.clients, p.tokens, p.Log)
	authorization.Register(mux)

	agents := mcp.New(mcp.Deps{
		Name: p.settings.ServerName, Version: version, Site: p.site, Sandbox: !p.Live, Log: p.Log, Observe: p.metrics.observe,
		MaxWait: p.settings.Limits.MaxWait, MaxWaiters: p.settings.Limits.Waiters,
		DB: p.db, OAuth: authorization, Spend: p.spend, Transfers: p.transfers, Travel: p.travel,
		BrowserPay: p.browserPay, Instructions: p.instructions, Checkouts: p.checkouts, Refunds: p.refunds,
	})
	p.metrics.watch(p.db, agents.Waiters)
	mux.Handle(oauth.ResourcePath, agents)
	mux.Handle(oauth.ResourcePath+"/{$}", agents)

	integrationGuide := sync.OnceValue(func() string { return guide.Markdown(p.deployment(agents)) })
	web.New(web.Deps{
		Name: p.settings.ServerName, Site: p.site, Currency: p.settings.Sandbox.Currency, Key: p.Key.Derive("web"), Log: p.Log,
		DB: p.db, OAuth: authorization, Owners: p.owners, Clients: p.clients, Control: p.control, Spend: p.spend, Links: p.links,
		BrowserPay: p.browserPay, Merchants: p.directory, Guide: integrationGuide,
	}).Register(mux)
	if p.shop != nil {
		p.shop.Register(mux)
	}
	mux.Handle("GET "+ucpProfilePath, ucp.ProfileHandler())

	mux.Handle("GET /docs.md", markdown(integrationGuide))
	mux.Handle("GET /SKILL.md", markdown(func() string { return rules.Skill(p.site.URL(oauth.ResourcePath)) }))
	mux.HandleFunc("GET "+healthPath, p.health)
	return p.checkHost(mux)
}

func markdown(text func() string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/markdown; charset=utf-8")
		_, _ = io.WriteString(w, text())
	}
}

// deployment is what the integration guide says about this server.
func (p *parts) deployment(agents *mcp.Server) guide.Deployment {
	return guide.Deployment{
		Site: p.site, Sandbox: !p.Live, Tools: agents.Tools(), Resources: agents.Resources(), Clients: p.clients.Configured,
		Settings: convert(p.settings.Public(), func(s config.Setting) guide.Setting { return guide.Setting(s) }),
	}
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
	if err := p.db.Read(r.Context(), func(tx *store.Tx) error { return tx.Exec(`SELECT 1 FROM installation`) }); err != nil {
		http.Error(w, "the database does not answer", http.StatusServiceUnavailable)
		return
	}
	_, _ = io.WriteString(w, "ok\n")
}
