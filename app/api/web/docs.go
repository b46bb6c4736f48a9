package web

import (
	"html/template"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
)

// renderGuide turns the guide into HTML. The renderer drops any raw HTML, so the result is safe.
func renderGuide(markdown string) (template.HTML, error) {
	var html strings.Builder
	err := goldmark.New(goldmark.WithExtensions(extension.Table)).Convert([]byte(markdown), &html)
	return template.HTML(html.String()), err
}

func (s *Server) docsPage(v *visit) error {
	html, err := s.guide()
	if err != nil {
		return err
	}
	return v.render("docs", html)
}
