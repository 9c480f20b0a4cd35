package cluster

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/mesoscheck/mesoscheck/harness/internal/cluster/engine"
)

// imageRoots are searched after an image's PATH.
var imageRoots = []string{"/", "/opt/mesos", "/usr/local/mesos", "/mesos", "/mesos/build", "/usr/share/zookeeper"}

// ignoredVariable matches the settings that an image must not make for the harness.
var ignoredVariable = regexp.MustCompile(`^(MESOS_|LIBPROCESS_|GLOG_|SSL_)|(?i:_proxy)$`)

// A dockerRuntime runs each daemon in a container of its own.
type dockerRuntime struct {
	engine   *engine.Engine
	session  *engine.Session
	network  *engine.Network
	images   map[program]*mesosImage
	patience time.Duration // of a container's watchdog
}

// A mesosImage is an image and where Mesos is in it.
type mesosImage struct {
	engine.Image
	build
	probe *shell // in a container that runs until the target is closed, and so marks the run as alive
}

func openDocker(ctx context.Context, argument string, options Options) (runtime, error) {
	names := strings.Split(argument, ",")
	if len(names) > len(programs) {
		return nil, usagef("docker:%s names %d images; use docker:IMAGE or docker:IMAGE,AGENT_IMAGE", argument, len(names))
	}
	for i := range names {
		names[i] = strings.TrimSpace(names[i])
		if err := errors.Join(engine.CheckName(names[i]), engine.CheckPlatform(options.Platform)); err != nil {
			return nil, usageError{err}
		}
	}
	e, err := engine.Connect(ctx)
	if err != nil {
		return nil, err
	}
	_, _ = e.Clean(ctx) // What an earlier run left is no reason to fail this one.
	r := &dockerRuntime{engine: e, session: e.NewSession(), images: map[program]*mesosImage{}, patience: options.stretch(abandonedAfter)}
	if err := r.prepare(ctx, names, options); err != nil {
		return nil, errors.Join(err, r.close())
	}
	return r, nil
}

func (r *dockerRuntime) prepare(ctx context.Context, names []string, options Options) (err error) {
	for i, name := range names {
		wanted := programs
		if len(names) > 1 {
			wanted = programs[i : i+1]
		}
		image, err := r.openImage(ctx, name, wanted, options)
		if err != nil {
			return err
		}
		for _, p := range wanted {
			r.images[p] = image
		}
	}
	r.network, err = r.session.NewNetwork(ctx)
	return err
}

func (r *dockerRuntime) openImage(ctx context.Context, name string, wanted []program, options Options) (*mesosImage, error) {
	found, err := r.engine.Image(ctx, name, options.Platform, options.Progress)
	if err != nil {
		return nil, err
	}
	ctx, cancel := withTimeout(ctx, options.stretch(startTimeout))
	defer cancel()
	image := &mesosImage{Image: found}
	if _, image.probe, err = r.startShell(ctx, image, engine.Spec{}); err != nil {
		switch {
		case ctx.Err() != nil:
			return nil, err
		case found.Architecture != r.engine.Architecture:
			return nil, fmt.Errorf("%w\nThe image is for %s and the engine is %s: turn on emulation, or choose another --platform",
				err, found.Platform(), r.engine.Architecture)
		}
		return nil, fmt.Errorf("%w\nThe image must hold Mesos and /bin/sh", err)
	}
	l, err := image.findLayout(ctx, wanted)
	image.build = newBuild(l, linuxLibraryVariable, options.Env)
	return image, err
}

func (i *mesosImage) findLayout(ctx context.Context, wanted []program) (layout, error) {
	searchPath, err := i.probe.run(ctx, `echo "$PATH"`)
	searchPath = strings.TrimSpace(searchPath)
	dirs := slices.Concat(filepath.SplitList(searchPath), joinAll(imageRoots, programDirs))
	l, missing := findLayout(wanted, dirs, func(file string) bool {
		answer, failure := i.probe.run(ctx, fmt.Sprintf("if [ -f %s ] && [ -x %[1]s ]; then echo yes; fi", quote(file)))
		if failure != nil {
			err = failure
		}
		return answer == "yes\n"
	})
	switch {
	case err != nil:
		return l, fmt.Errorf("look for Mesos in the image %s: %w", i.Name, err)
	case missing != nil:
		return l, fmt.Errorf("the image %s has %w on its PATH or in sbin or bin of a usual prefix; name an image of Mesos, "+
			"or two as docker:MASTER_IMAGE,AGENT_IMAGE, or make one with: mesoscheck image PREFIX --tag TAG", i.Name, missing)
	}
	l.searchPath = searchPath
	for _, entry := range i.Env {
		if value, ok := strings.CutPrefix(entry, linuxLibraryVariable+"="); ok {
			l.libraryPath = value
		}
	}
	return l, nil
}

func (i *mesosImage) ignoredVariables() []string {
	var names []string
	for _, entry := range i.Env {
		if name, _, _ := strings.Cut(entry, "="); ignoredVariable.MatchString(name) {
			names = append(names, name)
		}
	}
	return names
}

func (r *dockerRuntime) describe(info *Info) error {
	digests := map[string]string{}
	for _, p := range programs {
		image := r.images[p]
		digests[image.Name] = image.ID
		if image.Architecture != r.engine.Architecture {
			info.Emulated = image.Platform()
		}
	}
	info.Digests, info.Memory = digests, r.engine.Memory()
	return nil
}

func (r *dockerRuntime) ask(ctx context.Context, p program, flag string) (string, error) {
	image := r.images[p]
	return image.probe.run(ctx, image.command(p, flag).script())
}

func (r *dockerRuntime) flags(p program) flagSet { return r.images[p].flags(p) }

func (r *dockerRuntime) close() error {
	defer r.engine.Close()
	return r.session.Close()
}
