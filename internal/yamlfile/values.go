package yamlfile

import (
	"fmt"
	"math"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/goccy/go-yaml/ast"
)

// scalarText returns a scalar as it is spelled.
func scalarText(node ast.Node) (string, bool) {
	if block, ok := node.(*ast.LiteralNode); ok {
		return block.Value.Value, true
	}
	_, ok := node.(ast.ScalarNode)
	return node.GetToken().Value, ok
}

func describe(node ast.Node) string {
	if text, ok := scalarText(node); ok {
		return fmt.Sprintf("it is %.40q", text)
	} else if node.Type() == ast.SequenceType {
		return "it is a list"
	}
	return "it has keys of its own"
}

var truths = map[string]bool{"true": true, "yes": true, "on": true, "false": false, "no": false, "off": false}

// fillScalar reads text, a truth, a number or a duration.
// A number with the tag unit:"seconds" may be given as a duration.
func fillScalar(node ast.Node, into reflect.Value, tag reflect.StructTag) error {
	text, isScalar := scalarText(node)
	var value any
	var wanted string
	ok := true
	switch {
	case into.Type() == reflect.TypeFor[time.Duration]():
		value, ok = parseDuration(text)
		wanted = "a duration with its unit, such as 500ms, 2s or 2mins, of less than 292 years"
	case into.Kind() == reflect.Bool:
		value, ok = truths[strings.ToLower(text)]
		wanted = "true or false"
	case into.Kind() == reflect.Int:
		n, err := strconv.Atoi(text)
		value, ok, wanted = n, err == nil, "a whole number"
	case tag.Get("unit") == "seconds":
		value, ok = parseSeconds(text)
		wanted = "a number of seconds, such as 5, or a duration, such as 2mins"
	case into.Kind() == reflect.Float64:
		value, ok = parseNumber(text)
		wanted = "a number, such as 2 or 0.5"
	default:
		value, wanted = text, "text"
	}
	if !ok || !isScalar {
		return fmt.Errorf("%s, and must be %s", describe(node), wanted)
	}
	into.Set(reflect.ValueOf(value).Convert(into.Type()))
	return nil
}

func parseNumber(text string) (float64, bool) {
	n, err := strconv.ParseFloat(text, 64)
	return n, err == nil && !math.IsNaN(n) && !math.IsInf(n, 0)
}

func parseSeconds(text string) (float64, bool) {
	if d, ok := parseDuration(text); ok {
		return d.Seconds(), true
	}
	return parseNumber(text)
}

const day = 24 * time.Hour

// mesosUnits are the units of Mesos's flags that Go does not have.
var (
	mesosUnits = map[string]time.Duration{
		"sec": time.Second, "min": time.Minute, "hr": time.Hour, "day": day, "week": 7 * day,
	}
	mesosDuration = regexp.MustCompile(`^([\d.]+) ?(sec|min|hr|day|week)s?$`)
)

// parseDuration reads a duration as Go or as Mesos spells it.
func parseDuration(text string) (time.Duration, bool) {
	match := mesosDuration.FindStringSubmatch(text)
	if match == nil {
		d, err := time.ParseDuration(text)
		return d, err == nil
	}
	count, ok := parseNumber(match[1])
	nanoseconds := math.Round(count * float64(mesosUnits[match[2]]))
	return time.Duration(nanoseconds), ok && nanoseconds < math.MaxInt64
}
