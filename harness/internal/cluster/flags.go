package cluster

import (
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/properties/model"
)

// A flagSet holds values by flag name. Booleans are "true" or "false".
type flagSet map[string]string

// A flagSyntax lists the flags that a program knows, and whether each is a boolean.
type flagSyntax map[string]bool

var (
	helpLine = regexp.MustCompile(`(?m)^ {1,4}--[^\s,]+(?:, +--\S+)?`)
	helpFlag = regexp.MustCompile(`--(\[no-\])?(\w+)`)
)

// parseHelp reads the flags from --help. Those that a description merely mentions are indented further.
func parseHelp(help string) flagSyntax {
	known := flagSyntax{}
	for _, line := range helpLine.FindAllString(help, -1) {
		for _, match := range helpFlag.FindAllStringSubmatch(line, -1) {
			known[match[2]] = match[1] != ""
		}
	}
	return known
}

// render leaves out the flags that the program does not know, since one would stop it.
func (known flagSyntax) render(flags flagSet) []string {
	var args []string
	for _, name := range slices.Sorted(maps.Keys(flags)) {
		boolean, ok := known[name]
		switch value := flags[name]; {
		case !ok:
		case boolean && value == "true":
			args = append(args, "--"+name)
		case boolean && value == "false":
			args = append(args, "--no-"+name)
		default:
			args = append(args, "--"+name+"="+value)
		}
	}
	return args
}

// arguments is the command line of a daemon's next start. The user's flags win over ours.
func (c *cluster) arguments(d *daemon) []string {
	t, at := c.buildOf(d), d.host.site
	flags := commonFlags(d.name, at)
	if d.program == masterProgram {
		maps.Copy(flags, masterFlags(c.shape, t.options))
		maps.Copy(flags, t.credentialFlags(at))
	} else {
		maps.Copy(flags, agentFlags(c.shape, t.options, at))
		agent := grown(d.agent, d.growth)
		flags["master"] = c.master().host.Advertised.String()
		flags["resources"] = agent.Resources
		if agent.Attributes != "" {
			flags["attributes"] = agent.Attributes
		}
	}
	maps.Copy(flags, c.ensembleFlags(d.program))
	maps.Copy(flags, t.build[d.program].flags())
	for name := range t.given[d.program] {
		delete(flags, name) // a flag of ours would override a variable of theirs
	}
	maps.Copy(flags, t.user[d.program])
	return t.known[d.program].render(flags)
}

func commonFlags(name string, at site) flagSet {
	return flagSet{
		"hostname":       name,
		"ip":             at.Listen.Addr().String(),
		"port":           strconv.Itoa(int(at.Listen.Port())),
		"advertise_ip":   at.Advertised.Addr().String(),
		"advertise_port": strconv.Itoa(int(at.Advertised.Port())),
		"work_dir":       at.workDir(),
		"logging_level":  "WARNING",
	}
}

// completedFrameworks is how many removed frameworks a master must remember.
var completedFrameworks = strconv.Itoa(model.RememberedFrameworks)

// A durable shape's pings find a silent agent within seconds.
const (
	durablePingTimeout = time.Second
	durablePings       = 2
)

func masterFlags(shape cases.Shape, options Options) flagSet {
	flags := flagSet{
		"registry":                          "in_memory",
		"allocation_interval":               "1days",
		"publish_per_framework_metrics":     "false",
		"max_completed_frameworks":          completedFrameworks,
		"max_completed_tasks_per_framework": "32",
	}
	if !shape.Stepped() {
		flags["allocation_interval"] = mesosDuration(shape.AllocationInterval)
	}
	if shape.OfferTimeout > 0 {
		flags["offer_timeout"] = mesosDuration(shape.OfferTimeout)
	}
	if shape.Durable {
		flags["registry"] = "replicated_log"
		flags["agent_ping_timeout"] = mesosDuration(options.stretch(durablePingTimeout))
		flags["max_agent_ping_timeouts"] = strconv.Itoa(durablePings)
	}
	return flags
}

func agentFlags(shape cases.Shape, options Options, at site) flagSet {
	flags := flagSet{
		"containerizers":              "mesos",
		"launcher":                    "posix",
		"isolation":                   "posix/cpu,posix/mem",
		"systemd_enable_support":      "false",
		"switch_user":                 "false",
		"registration_backoff_factor": "10ms",
		"reconfiguration_policy":      "additive",
		"runtime_dir":                 at.runtimeDir(),
		"fetcher_cache_dir":           path.Join(at.stateDir(), "fetch"),

		"max_completed_executors_per_framework": "8",
		// Sandboxes go after a fixed time, and not sooner when the disk is nearly full.
		"gc_delay":                            mesosDuration(options.stretch(time.Minute)),
		"disk_watch_interval":                 "1days",
		"gc_non_executor_container_sandboxes": "true",
	}
	if shape.Durable {
		const longest = 15 * time.Second // The agent refuses more.
		flags["executor_reregistration_timeout"] = mesosDuration(min(options.stretch(500*time.Millisecond), longest))
	}
	return flags
}

func mesosDuration(d time.Duration) string {
	if d%time.Millisecond == 0 {
		return fmt.Sprintf("%dms", d.Milliseconds())
	}
	return fmt.Sprintf("%dns", d.Nanoseconds())
}

// grown returns an agent with n more unreserved cpus and n more attributes.
func grown(agent cases.Agent, n int) cases.Agent {
	for i := range n {
		agent.Resources = withAnotherCPU(agent.Resources)
		agent.Attributes = appendItem(agent.Attributes, fmt.Sprintf("grown%d:yes", i+1))
	}
	return agent
}

// withAnotherCPU relies on Mesos adding up resources that are named twice.
func withAnotherCPU(resources string) string {
	if rest, isJSON := strings.CutPrefix(strings.TrimSpace(resources), "["); isJSON {
		return `[{"name":"cpus","type":"SCALAR","scalar":{"value":1}},` + rest
	}
	return appendItem(resources, "cpus:1")
}

func appendItem(list, item string) string {
	return strings.Trim(strings.TrimRight(list, ";")+";"+item, ";")
}
