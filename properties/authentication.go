package properties

import (
	"net/http"

	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/model"
)

var authenticationProperties = []Property{{
	ID:        "http.credentials-required",
	Guarantee: "With HTTP authentication on, a scheduler or operator call with missing or wrong credentials gets 401 and has no effect.",
	Source:    "authentication.md, Master, and configuration/master.md, --authenticate_http_frameworks",
	Needs:     needs(history.Authentication),
	Check: func(c *Checker) {
		for _, x := range c.Trespasses {
			c.Require(x.Status == http.StatusUnauthorized, x.At, "admitted-"+x.Credentials, "%v (%s) got %d, not 401", x, x.Credentials, x.Status)
		}
		c.Kept(model.TrespassIgnored, "had-effect")
	},
}}
