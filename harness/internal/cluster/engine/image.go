package engine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/distribution/reference"
	"github.com/docker/cli/cli/config"
	"github.com/ory/dockertest/v3/docker"
)

// An Image is one that the engine has.
type Image struct {
	Name         string // as it was asked for
	ID           string
	OS           string
	Architecture string
	Env          []string

	chosen platform // what its containers must be made for
}

// Platform is such as linux/amd64.
func (i Image) Platform() string { return i.OS + "/" + i.Architecture }

// CheckName refuses what cannot name an image.
func CheckName(name string) error {
	if _, err := reference.ParseAnyReference(name); err != nil {
		return fmt.Errorf("%q is not an image name such as mesos:1.11.0 or registry.example/team/mesos:dev", name)
	}
	return nil
}

// Image returns an image, and pulls it only if the engine has none of that
// name and platform. An empty platform accepts any.
func (e *Engine) Image(ctx context.Context, name, platformName string, progress io.Writer) (Image, error) {
	wanted, err := parsePlatform(platformName)
	if err != nil {
		return Image{}, err
	}
	image, err := e.findImage(ctx, name, wanted)
	lack := "the image " + name + " is not in Docker"
	switch {
	case err == nil:
		return image, nil
	case errors.As(err, &otherPlatformError{}):
		lack = err.Error() + ","
	case !errors.Is(err, docker.ErrNoSuchImage):
		return image, fmt.Errorf("inspect the image %s: %w", name, err)
	}
	fmt.Fprintf(progress, "Pulling %s\n", name)
	if err := e.pull(ctx, name, wanted, progress); err != nil {
		return image, fmt.Errorf("%s and cannot be pulled: %w\nCheck the name and --platform, try docker pull, "+
			"or pack an installed Mesos with: mesoscheck image PREFIX --tag TAG", lack, err)
	}
	return e.findImage(ctx, name, wanted)
}

func (e *Engine) findImage(ctx context.Context, name string, wanted platform) (Image, error) {
	image, err := inspectImage(ctx, e.client, name)
	if err != nil || wanted == (platform{}) {
		return image, err
	}
	return e.choosePlatform(ctx, image, wanted)
}

func inspectImage(ctx context.Context, client *docker.Client, name string) (Image, error) {
	found, err := bounded(ctx, func() (*docker.Image, error) { return client.InspectImage(name) })
	if err != nil {
		return Image{}, err
	}
	image := Image{Name: name, ID: found.ID, OS: found.OS, Architecture: found.Architecture}
	if found.Config != nil {
		image.Env = found.Config.Env
	}
	return image, nil
}

func (e *Engine) pull(ctx context.Context, name string, wanted platform, progress io.Writer) error {
	repository, tag, err := splitName(name)
	if err != nil {
		return err
	}
	login := credentials(repository, progress)
	return followProgress(progress, func(messages io.Writer) error {
		return e.client.PullImage(docker.PullImageOptions{
			Repository: reference.FamiliarName(repository), Tag: tag, Platform: wanted.String(),
			OutputStream: messages, RawJSONStream: true, InactivityTimeout: 2 * time.Minute, Context: ctx,
		}, login)
	})
}

// Import makes an image of one layer from a tar archive.
func (e *Engine) Import(ctx context.Context, name string, archive io.Reader) error {
	repository, tag, err := splitName(name)
	if err != nil {
		return err
	}
	return followProgress(io.Discard, func(messages io.Writer) error {
		return e.client.ImportImage(docker.ImportImageOptions{
			Repository: reference.FamiliarName(repository) + ":" + tag, // Podman 4 ignores a tag that is given apart.
			Source:     "-", InputStream: archive, OutputStream: messages, RawJSONStream: true, Context: ctx,
		})
	})
}

// splitName gives the digest as the tag, if there is one.
// It never gives an empty tag, which to the engine means every tag.
func splitName(name string) (repository reference.Named, tag string, err error) {
	repository, err = reference.ParseDockerRef(name)
	switch named := repository.(type) {
	case reference.Digested:
		tag = named.Digest().String()
	case reference.Tagged:
		tag = named.Tag()
	}
	return repository, tag, err
}

// credentials returns what the docker command would send to a repository's own registry.
// If they cannot be read it says so, and returns none, since the image may be public.
func credentials(repository reference.Named, progress io.Writer) docker.AuthConfiguration {
	registry := reference.Domain(repository)
	if registry == "docker.io" {
		registry = "https://index.docker.io/v1/" // where docker login keeps them
	}
	stored, err := config.LoadDefaultConfigFile(progress).GetAuthConfig(registry)
	if err != nil {
		fmt.Fprintf(progress, "  Going on without credentials for %s: %s\n", registry, plain(err.Error()))
		return docker.AuthConfiguration{}
	}
	return docker.AuthConfiguration{
		Username: stored.Username, Password: stored.Password, ServerAddress: stored.ServerAddress,
		IdentityToken: stored.IdentityToken, RegistryToken: stored.RegistryToken,
	}
}

// followProgress runs a request whose reply is a stream of messages, any of which may be its error.
func followProgress(progress io.Writer, request func(messages io.Writer) error) error {
	messages, sink := io.Pipe()
	defer messages.Close()
	go func() { sink.CloseWithError(request(sink)) }()

	lastShown := time.Now()
	for decoder := json.NewDecoder(messages); ; {
		var m struct {
			ID, Status, Error string
			ProgressDetail    struct{ Current, Total int64 }
		}
		switch err := decoder.Decode(&m); {
		case err == io.EOF: // A wrapped EOF is a broken connection, not the end of the stream.
			return nil
		case err != nil:
			return err
		case m.Error != "":
			return errors.New(plain(m.Error))
		case m.ProgressDetail.Current == 0:
			fmt.Fprintf(progress, "  %s\n", plain(m.ID+" "+m.Status))
		case time.Since(lastShown) > 2*time.Second:
			lastShown = time.Now()
			fmt.Fprintf(progress, "  %s %d of %d MB\n",
				plain(m.ID+" "+m.Status), m.ProgressDetail.Current/1e6, m.ProgressDetail.Total/1e6)
		}
	}
}

// plain escapes the control characters in a registry's text.
func plain(text string) string {
	quoted := strconv.Quote(strings.TrimSpace(text))
	return strings.ReplaceAll(quoted[1:len(quoted)-1], `\"`, `"`)
}
