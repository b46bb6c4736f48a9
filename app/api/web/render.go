package web

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"html/template"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"sync"
	"time"

	"purser/app/core/page"
	"purser/app/core/spend"
)

// policy is the part of the Content-Security-Policy that differs between pages.
type policy struct{ formAction, frameAncestors string }

var (
	walletPolicy = policy{formAction: "'self'", frameAncestors: "'none'"}
	// linkPolicy is a value of its own, so that letting a trusted page embed a
	// Link would not also open the wallet's other pages.
	linkPolicy = policy{formAction: "'self'", frameAncestors: "'none'"}
	// Chrome holds every redirect after a form to form-action, and a client's
	// callback may redirect again to anywhere, so consent leaves it out.
	consentPolicy = policy{frameAncestors: "'none'"}
)

func (p policy) String() string {
	text := "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; frame-ancestors " + p.frameAncestors
	if p.formAction != "" {
		text += "; form-action " + p.formAction
	}
	return text
}

// templates holds each page with the layout, parsed on first use.
type templates map[string]func() *template.Template

func loadTemplates() templates {
	pages, _ := fs.Glob(files, "templates/*.html")
	all := templates{}
	for _, file := range pages {
		all[strings.TrimSuffix(path.Base(file), ".html")] = sync.OnceValue(func() *template.Template {
			return template.Must(template.New("").Funcs(functions).ParseFS(files, "templates/parts/*.html", file))
		})
	}
	return all
}

var functions = template.FuncMap{
	"asset":          assetURL,
	"approvalPath":   page.Approval,
	"connectionPath": page.Connection,
	"receiptPath":    page.Receipt,
	"bindPath":       page.Bind,
	"initial":        initial,
	"purchase":       purchaseLabel,
	"lowBudget":      spend.LowBudget,
	"join":           strings.Join,
	"iso":            func(t time.Time) string { return t.UTC().Format(time.RFC3339) },
	"utc":            func(t time.Time) string { return t.UTC().Format("2 Jan 2006, 15:04 UTC") },
}

// view is what a template sees: the visit, and the page's own data.
type view struct {
	*visit
	Page any
}

func (v *visit) render(name string, data any) error {
	v.Notice = v.takeNotice()
	var html bytes.Buffer
	if err := v.server.templates[name]().ExecuteTemplate(&html, "layout", view{v, data}); err != nil {
		return err
	}
	header := v.w.Header()
	header.Set("Content-Type", "text/html; charset=utf-8")
	header.Set("Content-Security-Policy", v.policy.String())
	header.Set("Cache-Control", "no-store")
	header.Set("Referrer-Policy", "same-origin")
	v.w.WriteHeader(v.status())
	_, _ = html.WriteTo(v.w)
	return nil
}

// With lets a template hand a part other data, along with the visit.
func (v view) With(data any) view { return view{v.visit, data} }

// Until says roughly how long it is until t.
func (v *visit) Until(t time.Time) string {
	switch left := t.Sub(v.server.DB.Now()); {
	case left >= 48*time.Hour:
		return fmt.Sprintf("%d days", left.Round(24*time.Hour)/(24*time.Hour))
	case left >= 90*time.Minute:
		return fmt.Sprintf("%d hours", left.Round(time.Hour)/time.Hour)
	case left >= 90*time.Second:
		return fmt.Sprintf("%d minutes", left.Round(time.Minute)/time.Minute)
	}
	return "about a minute"
}

// assetVersion changes with the files, so that browsers can keep them for good.
var assetVersion = sync.OnceValue(func() string {
	hash := sha256.New()
	names, _ := fs.Glob(files, "static/*")
	for _, name := range names {
		content, _ := files.ReadFile(name)
		hash.Write(content)
	}
	return fmt.Sprintf("%.6x", hash.Sum(nil))
})

func assetURL(name string) string { return "/app/static/" + name + "?v=" + assetVersion() }

func staticFiles() http.Handler {
	server := http.FileServerFS(files)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Has("v") {
			w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
		}
		server.ServeHTTP(w, r)
	})
}
