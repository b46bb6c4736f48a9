// Package drive uses a running Purser from outside, as an owner's browser and
// an agent do. The demo and the tests are built on it.
package drive

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"

	"golang.org/x/net/html"
)

// Browser keeps cookies and fills in forms. It runs no script, and stays on its own site.
type Browser struct {
	Site string
	HTTP *http.Client
}

// NewBrowser returns a browser that has never visited site.
func NewBrowser(site string, transport http.RoundTripper) *Browser {
	jar, _ := cookiejar.New(nil)
	return &Browser{Site: site, HTTP: &http.Client{
		Transport: transport, Jar: jar,
		CheckRedirect: func(next *http.Request, _ []*http.Request) error {
			if !strings.HasPrefix(next.URL.String(), site+"/") {
				return http.ErrUseLastResponse
			}
			return nil
		},
	}}
}

// Page is where a browser ended up.
type Page struct {
	Status int
	URL    *url.URL
	Header http.Header
	Body   string

	browser  *Browser
	document *html.Node
}

// Fields are what is typed into a form.
type Fields map[string]string

// Open loads a path or a URL.
func (b *Browser) Open(ctx context.Context, link string) (*Page, error) {
	return b.load(ctx, http.MethodGet, link, nil)
}

// Post sends a form to a path or a URL.
func (b *Browser) Post(ctx context.Context, link string, values url.Values) (*Page, error) {
	return b.load(ctx, http.MethodPost, link, strings.NewReader(values.Encode()))
}

// Submit opens a page and presses one of its buttons.
func (b *Browser) Submit(ctx context.Context, link, button string, fields Fields) (*Page, error) {
	page, err := b.Open(ctx, link)
	if err != nil {
		return nil, err
	}
	return page.Press(ctx, button, fields)
}

func (b *Browser) load(ctx context.Context, method, link string, form io.Reader) (*Page, error) {
	if strings.HasPrefix(link, "/") {
		link = b.Site + link
	}
	request, err := http.NewRequestWithContext(ctx, method, link, form)
	if err != nil {
		return nil, err
	}
	if form != nil {
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	response, err := b.HTTP.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, err
	}
	page := &Page{Status: response.StatusCode, URL: response.Request.URL, Header: response.Header, Body: string(body), browser: b}
	page.document, err = html.Parse(strings.NewReader(page.Body))
	return page, err
}

// Text is what a person would read on the page.
func (p *Page) Text() string { return textOf(p.document) }

// Err is nil unless the page reports a failure.
func (p *Page) Err() error {
	if p.Status < http.StatusBadRequest {
		return nil
	}
	return fmt.Errorf("%s answered %d: %s", p.URL.Path, p.Status, p.Text())
}

// Link returns the target of the first link whose text contains text, or "".
func (p *Page) Link(text string) string {
	for node := range p.document.Descendants() {
		if node.Data == "a" && strings.Contains(textOf(node), text) {
			href, _ := attribute(node, "href")
			return href
		}
	}
	return ""
}

// Press sends the form of the first button with this label. An empty field is left out, as an unticked box is.
func (p *Page) Press(ctx context.Context, button string, fields Fields) (*Page, error) {
	action, values, err := p.Form(button)
	if err != nil {
		return nil, err
	}
	for name, value := range fields {
		values.Set(name, value)
	}
	maps.DeleteFunc(values, func(name string, value []string) bool {
		_, given := fields[name]
		return given && value[0] == ""
	})
	return p.browser.Post(ctx, action, values)
}

// Form returns where pressing the button would send its form, and with what.
func (p *Page) Form(button string) (action string, values url.Values, err error) {
	for node := range p.document.Descendants() {
		if node.Data != "button" || textOf(node) != button {
			continue
		}
		for form := range node.Ancestors() {
			if form.Data == "form" {
				action, _ = attribute(form, "action")
				return cmp.Or(action, p.URL.String()), valuesOf(form, node), nil
			}
		}
	}
	return "", nil, fmt.Errorf("no %q button on %s (%d): %s", button, p.URL.Path, p.Status, p.Text())
}

func valuesOf(form, pressed *html.Node) url.Values {
	values := url.Values{}
	for node := range form.Descendants() {
		name, _ := attribute(node, "name")
		value, hasValue := attribute(node, "value")
		kind, _ := attribute(node, "type")
		_, checked := attribute(node, "checked")
		_, selected := attribute(node, "selected")
		switch {
		case selected:
			name, _ = attribute(node.Parent, "name")
			if !hasValue {
				value = textOf(node)
			}
			values.Add(name, value)
		case checked:
			values.Add(name, cmp.Or(value, "on"))
		case name != "" && (node == pressed || node.Data == "input" && kind != "checkbox" && kind != "radio"):
			values.Add(name, value)
		}
	}
	return values
}

func attribute(node *html.Node, name string) (string, bool) {
	for _, a := range node.Attr {
		if a.Key == name {
			return a.Val, true
		}
	}
	return "", false
}

func textOf(root *html.Node) string {
	var words []string
	for node := range root.Descendants() {
		if node.Type == html.TextNode {
			words = append(words, strings.Fields(node.Data)...)
		}
	}
	return strings.Join(words, " ")
}
