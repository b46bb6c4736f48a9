package app_test

import (
	"cmp"
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "purser/app/apptest"
)

var update = flag.Bool("update", false, "write the generated files")

func TestTheReferenceIsCurrent(t *testing.T) {
	t.Parallel()
	s := Start(t)
	s.SetUp("USD")
	generated := strings.ReplaceAll(s.Stranger().Get("/docs.md").Body, s.URL, "http://localhost:8402")
	if *update {
		Must(t, os.WriteFile("../docs/reference.md", []byte(generated), 0o644))
	}
	if ReadFile(t, "docs/reference.md") != generated {
		t.Error("docs/reference.md is stale; run: go test ./app -run Reference -update")
	}
}

func TestEveryLinkInTheManualLeadsSomewhere(t *testing.T) {
	t.Parallel()
	pages, err := filepath.Glob("../docs/*.md")
	Must(t, err)
	readme, links := ReadFile(t, "README.md"), regexp.MustCompile(`(?:\]\(|src=")([\w./-]*)(?:#([\w-]+))?[)"]`)
	for _, page := range append(pages, "../README.md") {
		if name := strings.TrimPrefix(filepath.ToSlash(page), "../"); name != "README.md" {
			Contains(t, readme, "]("+name+")")
		}
		text, err := os.ReadFile(page)
		Must(t, err)
		for _, link := range links.FindAllStringSubmatch(string(text), -1) {
			target, err := os.ReadFile(filepath.Join(filepath.Dir(page), cmp.Or(link[1], filepath.Base(page))))
			heading := regexp.MustCompile(`(?im)^#+ ` + strings.ReplaceAll(link[2], "-", "[ -]") + `$`)
			if err != nil || link[2] != "" && !heading.Match(target) {
				t.Errorf("%s links to %s#%s, which is not there", page, link[1], link[2])
			}
		}
	}
}
