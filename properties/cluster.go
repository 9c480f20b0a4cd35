package properties

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/mesoscheck/mesoscheck/properties/model"
)

var clusterProperties = []Property{{
	ID:        "cluster.survives",
	Guarantee: "No master or agent dies unless a step killed it.",
	Source:    Suite,
	Benign:    true, // a crash is reported whatever came before it; Judge itself stops there
	Check: func(c *Checker) {
		for _, s := range c.Settles {
			c.Exercised(s.At)
		}
		for _, crash := range c.Crashes[:min(len(c.Crashes), 1)] {
			when := ""
			if slices.ContainsFunc(c.Offers, (*model.Offer).OfDestroyedVolume) {
				when = ", after offering a destroyed volume"
			}
			c.Violation(crash.At, crashKind(crash), "%s ended with status %d%s: %s", crash.Daemon, crash.Status, when, crash.Fatal)
		}
	},
}}

var sourceLine = regexp.MustCompile(`[\w.-]+\.(?:[ch]pp|go):\d+`)

// crashKind tells crashes apart by the daemon and the source line that gave up.
func crashKind(crash model.Crash) string {
	daemon, _, _ := strings.Cut(crash.Daemon, "-")
	if line := sourceLine.FindString(crash.Fatal); line != "" {
		return daemon + " " + line
	}
	return fmt.Sprintf("%s status %d", daemon, crash.Status)
}
