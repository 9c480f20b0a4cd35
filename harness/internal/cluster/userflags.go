package cluster

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/mesoscheck/mesoscheck/harness/internal/cluster/relay"
)

// reservation says why a user may not set a flag, or returns "".
func reservation(name string) string {
	for _, r := range rulesFor(masterProgram, name) { // a reserved flag is so for both programs
		if r.kind == reserved {
			return r.because
		}
	}
	return ""
}

var (
	flagName = regexp.MustCompile(`^--(no-)?(\w[\w-]*)$`)
	envName  = regexp.MustCompile(`^[A-Za-z_]\w*$`)
)

// parseUserFlags reads --name=value, --name and --no-name. The last of a name wins.
// Its errors never show a value, which may be a secret.
func parseUserFlags(p program, args []string) (flagSet, error) {
	flags := flagSet{}
	for _, arg := range args {
		written, value, hasValue := strings.Cut(strings.TrimSpace(arg), "=")
		match := flagName.FindStringSubmatch(written)
		if match == nil || match[1] != "" && hasValue || strings.ContainsRune(value, 0) {
			firstWord, _, _ := strings.Cut(written, " ")
			return nil, usagef("the %s flag that starts with %q is malformed; write --name=value, --name or --no-name",
				p, firstWord)
		}
		name := canonical(match[2])
		if reason := reservation(name); reason != "" {
			return nil, usagef("the %s flag --%s cannot be set: %s", p, name, reason)
		}
		switch {
		case match[1] != "":
			value = "false"
		case !hasValue:
			value = "true"
		}
		flags[name] = value
	}
	return flags, nil
}

func (known flagSyntax) check(p program, flags flagSet) error {
	for _, name := range slices.Sorted(maps.Keys(flags)) {
		if _, ok := known[name]; !ok {
			return usagef("this %s has no flag --%s; see its --help", p, name)
		}
	}
	return nil
}

// flagsIn returns the flags that a program takes from MESOS_* variables.
func (known flagSyntax) flagsIn(env []string) flagSet {
	flags := flagSet{}
	for _, entry := range env {
		variable, value, _ := strings.Cut(entry, "=")
		name, isFlag := strings.CutPrefix(variable, "MESOS_")
		if _, has := known[canonical(name)]; isFlag && has {
			flags[canonical(name)] = value
		}
	}
	return flags
}

// mentionUnknownFlags tells the user which of their flags the table lacks, such as a fork's own.
func (t *target) mentionUnknownFlags(p program) {
	for _, name := range slices.Sorted(maps.Keys(t.given[p])) {
		if len(rulesFor(p, name)) == 0 {
			fmt.Fprintf(t.options.Progress,
				"The suite does not know %s's --%s, and judges as if it changed nothing.\n", p, name)
		}
	}
}

// checkUserEnv refuses variables that stand for reserved flags, since Mesos reads those too.
func checkUserEnv(env []string) error {
	for i, entry := range env {
		name, value, ok := strings.Cut(entry, "=")
		if !ok || !envName.MatchString(name) || strings.ContainsRune(value, 0) {
			return usagef("environment setting %d is malformed; write NAME=value", i+1)
		}
		if reason := envRefusal(name, value); reason != "" {
			return usagef("the variable %s cannot be set: %s", name, reason)
		}
	}
	return nil
}

// envRefusal says why a user may not give a variable some value, or returns "".
func envRefusal(name, value string) string {
	if r, ok := variableTable[strings.ToUpper(name)]; ok {
		return phraseIf(r.when(setting{value: value}) != "", r.because)
	}
	switch prefix, flag, _ := strings.Cut(name, "_"); {
	case name == relay.HomeVariable:
		return "the harness finds its processes by it"
	case prefix == "MESOS", prefix == "LIBPROCESS":
		return reservation(canonical(flag))
	}
	return ""
}
