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
	Kinds:     kinds("master *", "agent *"),
	Benign:    true, // a crash is reported whatever came before it; Judge itself stops there
	Watch: func(c *Checker) {
		triggersOf := followTriggers(c)
		On(c, func(e model.Settled) { c.Exercised(e.At) })
		c.Finally(func() {
			c.ExercisedIf(len(c.Settles) == 0 && c.Ended, c.At)
			for _, crash := range c.Crashes[:min(len(c.Crashes), 1)] {
				triggers, when := triggersOf(crash), ""
				if slices.Contains(triggers, destroyedMeanwhile) {
					when = ", after offering a destroyed volume"
				}
				c.Violation(crash.At, crashKind(crash), "%v ended with status %d%s: %s%v",
					named(crash.Daemon, crash.Agent), Fact("status", crash.Status), when, Fact("fatal", crash.Fatal),
					unspoken("trigger", strings.Join(triggers, " ")))
			}
		})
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
