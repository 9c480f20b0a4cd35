package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mesoscheck/mesoscheck/harness/internal/cluster/engine"
	"github.com/mesoscheck/mesoscheck/harness/internal/cluster/relay"
)

// imageRoots are searched after an image's PATH.
var imageRoots = []string{"/", "/opt/mesos", "/usr/local/mesos", "/mesos", "/mesos/build", "/usr/share/zookeeper"}

// ignoredVariable matches the settings that an image must not make for the harness.
var ignoredVariable = regexp.MustCompile(`^(MESOS_|LIBPROCESS_|GLOG_|SSL_)|(?i:_proxy)$`)

// abandonedAfter is how long the harness waits for a sign of its relay, and a relay in a container for one of the
// harness. If the engine dies, or the network to it fails, their stream never ends.
const abandonedAfter = 20 * time.Second

// A dockerRuntime has one container for each image. All the daemons of that image run in it.
type dockerRuntime struct {
	options Options
	engine  *engine.Engine // nil until the first images are named
	session *engine.Session
	relay   relayProgram
	boxes   []*box
	images  []engine.Image // of each box
}

func openDocker(options Options) (runtime, error) {
	if err := engine.CheckPlatform(options.Platform); err != nil {
		return nil, usageError{err}
	}
	if options.InsecureOpenPorts {
		fmt.Fprintln(options.Progress,
			"--insecure-open-ports changes nothing in Docker, where clusters are always sealed.")
	}
	return &dockerRuntime{options: options}, nil
}

func (r *dockerRuntime) hub() *box { return r.boxes[0] }

func (r *dockerRuntime) load(ctx context.Context, argument string, wanted []program) (build, error) {
	names := strings.Split(argument, ",")
	if len(names) > len(wanted) {
		return nil, usagef("docker:%s names %d images; use docker:IMAGE, or for Mesos docker:IMAGE,AGENT_IMAGE",
			argument, len(names))
	}
	for i := range names {
		names[i] = strings.TrimSpace(names[i])
		if err := engine.CheckName(names[i]); err != nil {
			return nil, usageError{err}
		}
	}
	if err := r.connect(ctx); err != nil {
		return nil, err
	}
	all := build{}
	for i, name := range names {
		its := wanted
		if len(names) > 1 {
			its = wanted[i : i+1]
		}
		image, err := r.engine.Image(ctx, name, r.options.Platform, r.options.Progress)
		if err != nil {
			return nil, err
		}
		found, err := r.loadImage(ctx, image, its)
		if err != nil {
			return nil, err
		}
		maps.Copy(all, found)
	}
	return all, nil
}

func (r *dockerRuntime) describe(ctx context.Context, b build, info *Info) error {
	info.Digests, info.Memory = map[string]string{}, r.engine.Memory(ctx)
	for _, p := range programs {
		image := r.images[slices.Index(r.boxes, b[p].box())]
		if info.Digests[image.Name] = image.ID; image.Architecture != r.engine.Architecture {
			info.Emulated = image.Platform()
		}
	}
	return nil
}

func (r *dockerRuntime) connect(ctx context.Context) (err error) {
	if r.engine != nil {
		return nil
	}
	if r.engine, err = engine.Connect(ctx); err != nil {
		return err
	}
	_, _ = r.engine.Clean(ctx) // What an earlier run left is no reason to fail this one.
	r.session = r.engine.NewSession()
	r.relay, err = findRelay(ctx, r.engine.Architecture, r.options.Progress)
	return err
}

func (r *dockerRuntime) loadImage(ctx context.Context, image engine.Image, wanted []program) (build, error) {
	ctx, cancel := withTimeout(ctx, r.options.stretch(startTimeout))
	defer cancel()
	b, err := r.startBox(ctx, image)
	switch {
	case err != nil && (ctx.Err() != nil || errors.Is(err, context.DeadlineExceeded)):
		return nil, err
	case err != nil && image.Architecture != r.engine.Architecture:
		return nil, fmt.Errorf(
			"%w\nThe image is for %s and the engine is %s: turn on emulation, or choose another --platform",
			err, image.Platform(), r.engine.Architecture)
	case err != nil:
		return nil, fmt.Errorf("%w\nThe image must hold Mesos and /bin/sh", err)
	}
	r.boxes, r.images = append(r.boxes, b), append(r.images, image)
	l, err := findInImage(ctx, b, image, wanted)
	return install(b, l, linuxLibraryVariable, r.options.Env), err
}

// containerScript waits for a line, by which time the relay is in place.
// While the shell waits for the relay, it reaps orphans.
const containerScript = `read _ && "$@" 3>&1 >&2; exit`

// startBox returns once the relay in a new container answers.
func (r *dockerRuntime) startBox(ctx context.Context, image engine.Image) (*box, error) {
	b := &box{home: path.Join(engine.ScratchDir, strconv.Itoa(len(r.boxes))), log: new(logTail)}
	patience := r.options.stretch(abandonedAfter)
	command := slices.Concat([]string{"/bin/sh", "-c", containerScript, "sh"},
		r.relay.command(engine.ScratchDir), relay.Arguments(relay.BelowShell, b.home, patience))
	container, err := r.session.Start(ctx, engine.Spec{
		Image: image, Unset: ignoredVariables(image), Command: command, Errors: b.log,
	})
	if err != nil {
		return nil, err
	}
	if len(r.boxes) == 0 {
		err = streamArchive(r.relay.writeTar, func(archive io.Reader) error { return container.Unpack(ctx, archive) })
	}
	if err == nil {
		_, err = io.WriteString(container.Input, "\n")
	}
	if err == nil {
		b.Client, err = greetRelay(ctx, container.Output, container.Input, patience)
	}
	if err != nil {
		return nil, fmt.Errorf("start the relay in a container of %s: %w%s", image.Name, err, quoteLog(b.log.text()))
	}
	return b, nil
}

func ignoredVariables(image engine.Image) []string {
	var names []string
	for _, entry := range image.Env {
		if name, _, _ := strings.Cut(entry, "="); ignoredVariable.MatchString(name) {
			names = append(names, name)
		}
	}
	return names
}

func findInImage(ctx context.Context, b *box, image engine.Image, wanted []program) (layout, error) {
	searchPath, pathErr := b.Getenv(ctx, "PATH")
	libraryPath, err := b.Getenv(ctx, linuxLibraryVariable)
	dirs := slices.Concat(filepath.SplitList(searchPath), joinAll(imageRoots, programDirs))
	l, missing := findLayout(wanted, dirs, func(file string) bool {
		mode, failure := b.Mode(ctx, file)
		if failure != nil {
			err = failure
		}
		return runnable(mode)
	})
	switch err = errors.Join(pathErr, err); {
	case err != nil:
		return l, fmt.Errorf("look for Mesos in the image %s: %w", image.Name, err)
	case missing != nil:
		return l, fmt.Errorf("the image %s has %w on its PATH or in sbin or bin of a usual prefix; "+
			"name an image of Mesos, "+
			"or two as docker:MASTER_IMAGE,AGENT_IMAGE, or make one with: mesoscheck image PREFIX --tag TAG",
			image.Name, missing)
	}
	l.searchPath, l.libraryPath = searchPath, libraryPath
	return l, nil
}

func (r *dockerRuntime) close() error {
	if r.engine == nil {
		return nil
	}
	defer r.engine.Close()
	err := r.session.Close()
	for _, b := range r.boxes {
		b.Close()
	}
	return err
}
