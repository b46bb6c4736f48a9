package web

import (
	"html/template"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
)

type guideView struct {
	HTML     template.HTML
	Sections []guideSection
}

type guideSection struct{ ID, Title string }

// renderGuide turns the guide into HTML. The renderer drops any raw HTML, so the result is safe.
func renderGuide(markdown string) (view guideView, err error) {
	source := []byte(markdown)
	converter := goldmark.New(goldmark.WithExtensions(extension.Table), goldmark.WithParserOptions(parser.WithAutoHeadingID()))
	document := converter.Parser().Parse(text.NewReader(source))
	for node := document.FirstChild(); node != nil; node = node.NextSibling() {
		if heading, ok := node.(*ast.Heading); ok && heading.Level == 2 {
			id, _ := heading.AttributeString("id")
			view.Sections = append(view.Sections, guideSection{string(id.([]byte)), string(heading.Lines().Value(source))})
		}
	}
	var html strings.Builder
	err = converter.Renderer().Render(&html, source, document)
	view.HTML = template.HTML(html.String())
	return view, err
}

func (s *Server) docsPage(v *visit) error {
	view, err := s.guide()
	if err != nil {
		return err
	}
	return v.render("docs", view)
}
