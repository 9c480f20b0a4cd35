package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"strings"
	"sync"

	"github.com/mesoscheck/mesoscheck/fixtures/known"
)

// An answer is what a program printed when given one flag.
type answer struct {
	output string
	err    error
}

// readPrograms asks all its questions at once, and then reads the answers in order.
func (t *target) readPrograms(ctx context.Context) error {
	var masterVersion, agentVersion, masterHelp, agentHelp answer
	var asking sync.WaitGroup
	ask := func(p program, flag string, a *answer) {
		asking.Go(func() { a.output, a.err = t.build[p].ask(ctx, flag) })
	}
	ask(masterProgram, "--version", &masterVersion)
	ask(agentProgram, "--version", &agentVersion)
	ask(masterProgram, "--help", &masterHelp)
	ask(agentProgram, "--help", &agentHelp)
	if asking.Wait(); ctx.Err() != nil { // An answer may be cut short.
		return fmt.Errorf("the daemons do not end when given --version or --help: %w", context.Cause(ctx))
	}
	return cmp.Or(
		t.readVersion(masterProgram, masterVersion), t.readVersion(agentProgram, agentVersion),
		t.readFlags(masterProgram, masterHelp, t.options.MasterFlags),
		t.readFlags(agentProgram, agentHelp, t.options.AgentFlags),
	)
}

var versionLine = regexp.MustCompile(`(?mi)^[a-z][\w-]* (\d+\.\d+\.\d+\S*)`)

// readVersion keeps the first version that it reads. One simulated program is
// enough to make the whole target a simulator.
func (t *target) readVersion(p program, a answer) error {
	output, err := a.output, a.err
	if err != nil {
		return fmt.Errorf("%s does not run: %w", p, err)
	}
	match := versionLine.FindStringSubmatch(output)
	if match == nil {
		return fmt.Errorf("%s --version names no version, so it does not seem to be Mesos%s", p, quoteLog(output))
	}
	if err := known.CheckSupported(match[1]); err != nil {
		return usagef("%s: %w", p, err)
	}
	if t.info.Version == "" {
		t.info.Version = match[1]
	}
	if strings.Contains(output, simulatorMark) {
		t.info.Simulator = true
	}
	return nil
}

func (t *target) readFlags(p program, a answer, userFlags []string) error {
	help, err := a.output, a.err
	known := parseHelp(help)
	if _, ok := known["work_dir"]; !ok { // The status of --help varies, so only its text counts.
		return errors.Join(fmt.Errorf("%s --help does not list Mesos's flags%s", p, quoteLog(help)), err)
	}
	user, err := parseUserFlags(p, userFlags)
	if err != nil {
		return err
	}
	t.known[p], t.user[p] = known, user
	t.given[p] = known.flagsIn(t.options.Env)
	maps.Copy(t.given[p], user)
	if err := known.check(p, user); err != nil {
		return err
	}
	t.mentionUnknownFlags(p)
	return nil
}
