package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const (
	docsFolder = "../../docs"
	readme     = "../../README.md"
)

// The limits count the README, and not the generated command reference.
func TestTheManualStaysShort(t *testing.T) {
	const maxPages, maxWords = 20, 30000
	pages := slices.DeleteFunc(manualPages(t), func(page string) bool { return filepath.Base(page) == "commands.md" })
	words := 0
	for _, page := range pages {
		words += len(strings.Fields(fileText(t, page)))
	}
	if len(pages) > maxPages || words > maxWords {
		t.Errorf("the manual has %d pages and %d words, and may have %d and %d", len(pages), words, maxPages, maxWords)
	}
}

var (
	markdownLink    = regexp.MustCompile(`\]\(([^)]+)\)`)
	markdownHeading = regexp.MustCompile(`(?m)^#+ .*`)
	codeBlock       = regexp.MustCompile("(?ms)^ *```.*?^ *```")
	notInAnchor     = regexp.MustCompile(`[^\w -]`)
)

func TestNoPageRepeatsAHeading(t *testing.T) {
	for _, page := range manualPages(t) {
		headings := markdownHeading.FindAllString(codeBlock.ReplaceAllString(fileText(t, page), ""), -1)
		for i, heading := range headings {
			if slices.Contains(headings[:i], heading) {
				t.Errorf("%s has %q twice, and a link reaches only the first", page, heading)
			}
		}
	}
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	prose := func(page string) string { return codeBlock.ReplaceAllString(fileText(t, page), "") }
	for _, page := range append(manualPages(t), "../../CHANGELOG.md") {
		for _, link := range markdownLink.FindAllStringSubmatch(prose(page), -1) {
			if strings.Contains(link[1], "://") {
				continue
			}
			target := page
			file, anchor, _ := strings.Cut(link[1], "#")
			if file != "" {
				target = filepath.Join(filepath.Dir(page), file)
			}
			isAnchor := func(heading string) bool { return anchorOf(heading) == anchor }
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s links to %s: %v", page, link[1], err)
			} else if anchor != "" && !slices.ContainsFunc(markdownHeading.FindAllString(prose(target), -1), isAnchor) {
				t.Errorf("%s links to %s, and that page has no such heading", page, link[1])
			}
		}
	}
}

// anchorOf turns a heading's line into the anchor that GitHub gives it.
func anchorOf(heading string) string {
	words := notInAnchor.ReplaceAllString(strings.ToLower(strings.TrimLeft(heading, "# ")), "")
	return strings.ReplaceAll(words, " ", "-")
}

func manualPages(t *testing.T) []string {
	t.Helper()
	pages, err := filepath.Glob(filepath.Join(docsFolder, "*.md"))
	if len(pages) == 0 {
		t.Fatalf("no page in %s: %v", docsFolder, err)
	}
	return append(pages, readme)
}

func fileText(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}
