package docs_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	link        = regexp.MustCompile(`(?m)\]\(([^)\s]+)[^)]*\)|^\[[^\]]+\]: +(\S+)`)
	codeSpan    = regexp.MustCompile("`[^`]*`")
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	punctuation = regexp.MustCompile(`[^\pL\pN _-]`)
)

func TestEveryLinkLeadsSomewhere(t *testing.T) {
	for _, page := range manual(t) {
		for _, target := range links(read(t, page)) {
			file, anchor, hasAnchor := strings.Cut(target, "#")
			path := page
			if file != "" {
				path = filepath.Join(filepath.Dir(page), file)
			}
			if _, err := os.Stat(path); err != nil {
				t.Errorf("%s links to %s: %v", page, target, err)
			} else if hasAnchor && !anchors(read(t, path))[anchor] {
				t.Errorf("%s links to %s, which is no heading", page, target)
			}
		}
	}
}

func TestTheReadmeLinksToEveryPage(t *testing.T) {
	targets := links(read(t, "../README.md"))
	for _, page := range manual(t) {
		if page != "../README.md" && !slices.Contains(targets, "docs/"+page) {
			t.Errorf("the README does not link to %s", page)
		}
	}
}

// links lists the targets of a page's relative links and pictures.
func links(page string) (targets []string) {
	for _, m := range link.FindAllStringSubmatch(codeSpan.ReplaceAllString(prose(page), "code"), -1) {
		if target := m[1] + m[2]; !strings.Contains(target, "://") {
			targets = append(targets, target)
		}
	}
	return targets
}

// anchors names a page's headings as GitHub does.
func anchors(page string) map[string]bool {
	set := map[string]bool{}
	for _, m := range heading.FindAllStringSubmatch(prose(page), -1) {
		name := strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(m[1]), ""), " ", "-")
		anchor := name
		for n := 1; set[anchor]; n++ {
			anchor = fmt.Sprintf("%s-%d", name, n)
		}
		set[anchor] = true
	}
	return set
}
