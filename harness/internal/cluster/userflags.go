package cluster

import (
	"maps"
	"regexp"
	"slices"
	"strings"
)

// refusals says which flags users may not set, and why.
var refusals = []struct {
	reason string
	flags  []string
}{
	{"the harness chooses each daemon's address, and keeps it off the network", []string{
		"ip", "ip6", "port", "advertise_ip", "advertise_port", "ip_discovery_command", "ip6_discovery_command",
	}},
	{"the harness names the daemons and connects them", []string{
		"hostname", "master", "zk", "quorum", "master_contender", "master_detector",
	}},
	{"the harness gives each daemon folders of its own, and removes them", []string{
		"work_dir", "runtime_dir", "fetcher_cache_dir",
	}},
	{"the shape of each case decides it", []string{
		"resources", "attributes", "default_role", "allocation_interval", "offer_timeout", "registry",
	}},
	{"the properties know only the roles, weights and agents that a case sets up", []string{
		"roles", "weights", "whitelist",
	}},
	{"the harness decides who must authenticate", []string{
		"authenticate_http_readonly", "authenticate_http_readwrite", "authenticate_http_frameworks",
		"authenticate_http_executors",
	}},
	{"restarts and executors depend on the harness's value", []string{
		"recover", "reconfiguration_policy", "executor_environment_variables", "switch_user", "root_submissions",
	}},
	{"the harness reads a crash from the daemon's standard error", []string{"quiet", "log_dir"}},
	{"the daemon would exit instead of serving", []string{"help", "version"}},
}

func refusal(name string) (reason string, refused bool) {
	for _, r := range refusals {
		if slices.Contains(r.flags, name) {
			return r.reason, true
		}
	}
	return "", false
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
			return nil, usagef("the %s flag that starts with %q is malformed; write --name=value, --name or --no-name", p, firstWord)
		}
		name := strings.ToLower(match[2]) // as Mesos reads it
		if reason, refused := refusal(name); refused {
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

// checkUserEnv refuses variables that stand for refused flags, since Mesos reads those too.
func checkUserEnv(env []string) error {
	for i, entry := range env {
		name, value, ok := strings.Cut(entry, "=")
		if !ok || !envName.MatchString(name) || strings.ContainsRune(value, 0) {
			return usagef("environment setting %d is malformed; write NAME=value", i+1)
		}
		if reason, refused := envRefusal(name); refused {
			return usagef("the variable %s cannot be set: %s", name, reason)
		}
	}
	return nil
}

func envRefusal(name string) (reason string, refused bool) {
	switch prefix, flag, _ := strings.Cut(name, "_"); {
	case name == homeVariable:
		return "the harness finds its processes by it", true
	case name == "LIBPROCESS_SSL_ENABLED", name == "SSL_ENABLED":
		return "the harness speaks plain HTTP", true
	case prefix == "MESOS", prefix == "LIBPROCESS":
		return refusal(strings.ToLower(flag))
	}
	return "", false
}
