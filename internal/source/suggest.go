package source

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
	"golang.org/x/text/unicode/norm"
)

// longestSuggested keeps the quadratic distance cheap.
const longestSuggested = 100

// Suggest is the candidate that word most likely misspells, or "" if none is near. The order of the candidates
// does not matter.
func Suggest(word string, candidates []string) string {
	length := utf8.RuneCountInString(word)
	if length > longestSuggested {
		return ""
	}
	// Two swapped letters cost two edits, which a word of four letters can afford.
	allowed := min((length+2)/3, length-1, 3)
	best, bestDistance := "", allowed+1
	for _, candidate := range candidates {
		if gap := utf8.RuneCountInString(candidate) - length; candidate == word || max(gap, -gap) > allowed {
			continue
		}
		distance := levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(candidate))
		if distance < bestDistance || distance == bestDistance && candidate < best {
			best, bestDistance = candidate, distance
		}
	}
	return best
}

// DidYouMean is Suggest as a hint: a question, or "" if no candidate is near. One that only looks the same is spelt out.
func DidYouMean(word string, candidates []string) string {
	composed := norm.NFC.String(word)
	if at := slices.IndexFunc(candidates, func(c string) bool { return c != word && norm.NFC.String(c) == composed }); at >= 0 {
		return fmt.Sprintf("the accents are encoded differently: this is %+q, and the declared name is %+q", word, candidates[at])
	}
	if near := Suggest(word, candidates); near != "" {
		return "did you mean " + near + "?"
	}
	return ""
}
