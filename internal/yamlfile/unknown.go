package yamlfile

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Unknown says that a word is not valid. It names a valid one that is near, and otherwise lists them,
// unless they are too many.
func Unknown(word string, valid []string) string {
	const mostListed = 60
	valid = slices.Sorted(slices.Values(valid))
	if near, ok := Near(word, valid); ok {
		return fmt.Sprintf("%.60q is not known; did you mean %q?", word, near)
	}
	if len(valid) == 0 || len(valid) > mostListed {
		return fmt.Sprintf("%.60q is not known", word)
	}
	return fmt.Sprintf("%.60q is not known; it can be: %s", word, strings.Join(valid, ", "))
}

// Near returns the valid word of which a word is a slip of the finger, or a longer form,
// as refuse_seconds is of refuse.
func Near(word string, valid []string) (nearest string, ok bool) {
	const longest, farthest = 100, 2
	word = fold(word[:min(len(word), longest)])
	best := farthest + 1
	for _, candidate := range valid {
		distance := levenshtein.ComputeDistance(word, fold(candidate))
		if distance > len(word)/4 && !swapped(word, fold(candidate)) {
			distance = farthest + 1
		}
		if strings.HasPrefix(word, fold(candidate)+"-") {
			distance = farthest
		}
		if distance < best {
			nearest, best = candidate, distance
		}
	}
	return nearest, best <= farthest
}

// fold drops the differences between Mesos's spelling and ours, as in UPDATE_FRAMEWORK.
func fold(word string) string { return strings.ReplaceAll(strings.ToLower(word), "_", "-") }

// swapped reports whether two words have the same letters.
func swapped(a, b string) bool {
	return slices.Equal(slices.Sorted(slices.Values([]byte(a))), slices.Sorted(slices.Values([]byte(b))))
}
