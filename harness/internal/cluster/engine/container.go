package engine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/ory/dockertest/v3/docker"
)

// ScratchDir is a folder in memory that the containers of a session share. It is empty at first.
const ScratchDir = "/mesoscheck"

// A Spec says what container to start.
type Spec struct {
	Image   Image
	Unset   []string  // variables of the image to leave out
	Command []string  // must end when its input does
	Errors  io.Writer // gets its standard error
}

// A Container has no capabilities, and no network but its session's loopback. When Input
// ends, as it does if this process dies, the container ends and removes itself.
type Container struct {
	Input  io.WriteCloser
	Output io.ReadCloser

	engine *Engine
	id     string
}

// Start returns a running container. It shares the network,
// the processes and the scratch folder of the session's first.
func (s *Session) Start(ctx context.Context, spec Spec) (*Container, error) {
	if err := context.Cause(ctx); err != nil {
		return nil, err
	}
	ctx, cancel := uninterrupted(ctx)
	defer cancel()
	id, err := s.create(ctx, spec)
	if err != nil {
		return nil, fmt.Errorf("create a container of %s: %w", spec.Image.Name, err)
	}
	c := &Container{engine: s.engine, id: id}
	s.containers = append(s.containers, c)
	// It is attached first, so that it never runs without its tie to this process.
	if err = c.attach(ctx, spec.Errors); err == nil {
		err = s.engine.client.StartContainerWithContext(id, nil, ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("start %s in a container of %s: %w", spec.Command[0], spec.Image.Name, err)
	}
	return c, nil
}

// create makes a container that is not yet started, and returns its id.
func (s *Session) create(ctx context.Context, spec Spec) (string, error) {
	client, err := s.engine.clientFor(spec.Image.chosen.String())
	if err != nil {
		return "", err
	}
	options := s.containerOptions(ctx, spec)
	if len(s.containers) > 0 {
		if err := s.containers[0].share(ctx, options.HostConfig); err != nil {
			return "", err
		}
	}
	created, err := client.CreateContainer(options)
	if err != nil {
		return "", err
	}
	return created.ID, nil
}

// scratch is a volume, since a plain tmpfs can be neither shared nor copied into.
// It has no name, so it goes with its containers.
var scratch = docker.HostMount{
	Type: "volume", Target: ScratchDir,
	VolumeOptions: &docker.VolumeOptions{NoCopy: true, DriverConfig: docker.VolumeDriverConfig{
		Name: "local", Options: map[string]string{"type": "tmpfs", "device": "tmpfs", "o": "mode=1777"},
	}},
}

func (s *Session) containerOptions(ctx context.Context, spec Spec) docker.CreateContainerOptions {
	config := &docker.Config{
		Image:       spec.Image.ID,
		Entrypoint:  spec.Command[:1],
		Cmd:         spec.Command[1:],
		Env:         spec.Unset,
		Labels:      s.labels(),
		Healthcheck: &docker.HealthConfig{Test: []string{"NONE"}},
		StopSignal:  "SIGKILL",
		OpenStdin:   true, StdinOnce: true, AttachStdin: true, AttachStdout: true, AttachStderr: true,
	}
	host := &docker.HostConfig{
		AutoRemove:  true,
		NetworkMode: "none",
		Mounts:      []docker.HostMount{scratch},
		CapDrop:     []string{"ALL"},
		SecurityOpt: []string{"no-new-privileges"},
		LogConfig:   docker.LogConfig{Type: "none"},
		PidsLimit:   -1, // Podman's default is too few threads for all the clusters of a run.
	}
	name := s.Prefix() + strconv.Itoa(len(s.containers)+1)
	return docker.CreateContainerOptions{Name: name, Config: config, HostConfig: host, Context: ctx}
}

// share gives another container this one's network, processes and scratch folder.
// Volumes can only be shared all together, so those that this one's image asks for are replaced with new ones,
// or they would hide the other image's files. To name the scratch volume instead would keep it from being removed.
func (c *Container) share(ctx context.Context, other *docker.HostConfig) error {
	state, err := c.engine.client.InspectContainerWithContext(c.id, ctx)
	if err != nil {
		return err
	}
	other.NetworkMode, other.PidMode = "container:"+c.id, "container:"+c.id
	other.VolumesFrom, other.Mounts = []string{c.id}, nil
	for _, volume := range state.Mounts {
		if volume.Destination != ScratchDir {
			other.Mounts = append(other.Mounts, docker.HostMount{Type: "volume", Target: volume.Destination})
		}
	}
	return nil
}

func (c *Container) attach(ctx context.Context, stderr io.Writer) error {
	stdin, input := io.Pipe()
	output, stdout := io.Pipe()
	c.Input, c.Output = input, output
	attached := make(chan struct{})
	stream, err := c.engine.client.AttachToContainerNonBlocking(docker.AttachToContainerOptions{
		Container: c.id, InputStream: stdin, OutputStream: stdout, ErrorStream: stderr, Success: attached,
		Stream: true, Stdin: true, Stdout: true, Stderr: true,
	})
	if err != nil {
		return err
	}
	go func() {
		_ = stream.Wait() // Whatever ended the stream, its reader and its writer see that it has ended.
		stdin.Close()
		stdout.Close()
	}()
	select {
	case <-attached:
		close(attached)
		return nil
	case <-ctx.Done():
		return fmt.Errorf("attach: %w", ctx.Err())
	}
}

// Unpack extracts a tar archive into the scratch folder.
func (c *Container) Unpack(ctx context.Context, archive io.Reader) error {
	options := docker.UploadToContainerOptions{InputStream: archive, Path: ScratchDir, Context: ctx}
	return c.engine.client.UploadToContainer(c.id, options)
}

// remove returns once the container is gone.
func (c *Container) remove(ctx context.Context) error {
	return errors.Join(c.engine.removeContainer(ctx, c.id), c.Input.Close(), c.Output.Close())
}
