package cases

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// An Amount is how much of one resource a step asks for.
type Amount struct {
	Name  string
	Value float64
}

var amountText = regexp.MustCompile(`^\s*([\w.-]+)(\(.*\))?\s*:\s*(\S.*?)\s*$`)

// ParseAmounts reads the resources of an operation or a quota, such as "cpus:1;mem:128;ports:2". It keeps a zero.
func ParseAmounts(text string) ([]Amount, error) {
	var amounts []Amount
	named := map[string]bool{}
	for part := range strings.SplitSeq(text, ";") {
		if strings.TrimSpace(part) == "" {
			continue
		}
		amount, err := parseAmount(part)
		if err != nil {
			return nil, err
		}
		if named[amount.Name] {
			return nil, fmt.Errorf("%.60s is named twice", amount.Name)
		}
		named[amount.Name], amounts = true, append(amounts, amount)
	}
	return amounts, nil
}

func parseAmount(text string) (Amount, error) {
	match := amountText.FindStringSubmatch(text)
	if match == nil {
		return Amount{}, fmt.Errorf("%.60q is not of the form cpus:1;mem:128", text)
	}
	name, role, number := match[1], match[2], match[3]
	value, err := strconv.ParseFloat(number, 64)
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'f', 3, 64), 64)
	switch {
	case role != "":
		return Amount{}, fmt.Errorf("%.60q names a role, and only an agent's resources can; "+
			"see role and reserved", text)
	case strings.HasPrefix(number, "["):
		return Amount{}, fmt.Errorf("%.60q is a range; give a count, such as ports:2", text)
	case err != nil || value < 0 || math.IsNaN(value) || math.IsInf(value, 0):
		return Amount{}, fmt.Errorf("%.60q is not an amount: "+
			"a number of 0 or more, with no unit, and ; before the next", number)
	case rounded != value:
		return Amount{}, fmt.Errorf("%.60q has more than the three decimals that Mesos keeps", text)
	case name == "ports" && value != math.Trunc(value):
		return Amount{}, fmt.Errorf("%.60q is not a whole number of ports", text)
	}
	return Amount{name, value}, nil
}
