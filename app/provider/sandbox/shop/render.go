package shop

import (
	"bytes"
	"cmp"
	"embed"
	"html/template"
	"net/http"
	"sync"

	"purser/app/base/answer"
	"purser/app/base/money"
)

//go:embed templates static
var files embed.FS

var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.ParseFS(files, "templates/*.html"))
})

// The shop shares an origin with the wallet, so its pages may run no script at all.
const securityPolicy = "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

const (
	cartCookie     = "shop_cart"
	currencyCookie = "shop_currency"
)

// visit is one request for a page.
type visit struct {
	*http.Request
	w        http.ResponseWriter
	shop     *Shop
	currency money.Currency
}

// view is what a template may show.
type view struct {
	Title string
	// Alert is what went wrong, and Text the body of a page with nothing else to show.
	Alert, Text string
	Currency    money.Currency
	Currencies  []string
	Products    []product
	Product     product
	Deliveries  []delivery
	Cart        cart
	Order       order
	Fields      map[string][]field
}

// page makes a handler that knows the visitor's currency, and shows any error.
func (s *Shop) page(serve func(*visit) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", securityPolicy)
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("Referrer-Policy", "same-origin")
		v := &visit{Request: r, w: w, shop: s, currency: s.Currency}
		err := v.begin()
		if err == nil {
			err = serve(v)
		}
		if err != nil {
			v.fail(err)
		}
	}
}

func (v *visit) begin() error {
	if err := v.ParseForm(); err != nil {
		return invalid("The form is too large, or could not be read.")
	}
	asked := v.URL.Query().Get("currency")
	currency, err := money.ParseCurrency(cmp.Or(asked, v.cookie(currencyCookie)))
	switch {
	case err == nil:
		v.currency = currency
		v.setCookie(currencyCookie, string(currency))
	case asked != "":
		return invalid("That is not a currency. Use a code such as USD, EUR or JPY.")
	}
	return nil
}

func invalid(detail string) *answer.No { return &answer.No{Code: "invalid", Detail: detail} }

func (v *visit) fail(err error) {
	status, page := http.StatusInternalServerError, view{Title: "Something went wrong", Text: "The shop could not finish this. If you were paying, the result is unknown."}
	switch no, ok := answer.Refused(err); {
	case ok && no.Code == "not_found":
		status, page = http.StatusNotFound, view{Title: "Not found", Text: no.Detail}
	case ok:
		status, page = http.StatusBadRequest, view{Title: "That did not work", Text: no.Detail}
	case v.Context().Err() == nil:
		v.shop.Log.Error("a shop page failed", "page", v.Pattern, "error", err)
	}
	if err := v.show(status, "notice", page); err != nil {
		http.Error(v.w, page.Text, status)
	}
}

func (v *visit) show(status int, name string, page view) error {
	page.Currency = v.currency
	var body bytes.Buffer
	if err := templates().ExecuteTemplate(&body, name+".html", page); err != nil {
		return err
	}
	v.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	v.w.WriteHeader(status)
	_, _ = body.WriteTo(v.w)
	return nil
}

func (v *visit) redirect(path string) error {
	http.Redirect(v.w, v.Request, path, http.StatusSeeOther)
	return nil
}

func (v *visit) cookie(name string) string {
	cookie, err := v.Cookie(name)
	if err != nil {
		return ""
	}
	return cookie.Value
}

func (v *visit) setCookie(name, value string) {
	http.SetCookie(v.w, &http.Cookie{Name: name, Value: value, Path: "/shop", HttpOnly: true, Secure: v.shop.Site.IsHTTPS(), SameSite: http.SameSiteLaxMode})
}

func serveStatic(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Security-Policy", securityPolicy)
	w.Header().Set("Cache-Control", "public, max-age=600")
	http.ServeFileFS(w, r, files, "static/"+r.PathValue("file"))
}
