package engine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/ory/dockertest/v3/docker"
)

// An Image is one that the engine has.
type Image struct {
	Name         string // as it was asked for
	ID           string
	OS           string
	Architecture string
	Env          []string
}

// Platform is such as linux/amd64.
func (i Image) Platform() string { return i.OS + "/" + i.Architecture }

var (
	imageName    = regexp.MustCompile(`^([\w.-]+(:\d+)?/)?[a-z0-9]+([._/-]+[a-z0-9]+)*(:\w[\w.-]{0,127})?(@\w+:[0-9a-f]+)?$`)
	platformName = regexp.MustCompile(`^(?:linux/)?([a-z0-9_]+)(?:/v[\d.]+)?$`)
)

// CheckName refuses what cannot name an image.
func CheckName(name string) error {
	if !imageName.MatchString(name) {
		return fmt.Errorf("%q is not an image name such as mesos:1.11.0 or registry.example/team/mesos:dev", name)
	}
	return nil
}

// CheckPlatform refuses what is neither empty nor a Linux platform.
func CheckPlatform(platform string) error {
	if platform != "" && !platformName.MatchString(platform) {
		return fmt.Errorf("%q is not a platform such as linux/amd64 or linux/arm64", platform)
	}
	return nil
}

func (i Image) suits(platform string) bool {
	match := platformName.FindStringSubmatch(platform)
	if match == nil {
		return platform == ""
	}
	return i.Architecture == strings.NewReplacer("x86_64", "amd64", "aarch64", "arm64").Replace(match[1])
}

// Image returns an image, and pulls it only if the engine has none of that
// name and platform. An empty platform accepts any.
func (e *Engine) Image(ctx context.Context, name, platform string, progress io.Writer) (Image, error) {
	image, err := e.inspectImage(name)
	lack := "the image " + name + " is not in Docker"
	switch {
	case err == nil && image.suits(platform):
		return image, nil
	case err == nil:
		lack = fmt.Sprintf("the image %s in Docker is for %s, not %s,", name, image.Platform(), platform)
	case !errors.Is(err, docker.ErrNoSuchImage):
		return image, fmt.Errorf("inspect the image %s: %w", name, err)
	}
	fmt.Fprintf(progress, "Pulling %s\n", name)
	if err := e.pull(ctx, name, platform, progress); err != nil {
		return image, fmt.Errorf("%s and cannot be pulled: %w\nCheck the name and --platform, try docker pull, "+
			"or pack an installed Mesos with: mesoscheck image PREFIX --tag TAG", lack, err)
	}
	if image, err = e.inspectImage(name); err == nil && !image.suits(platform) {
		err = fmt.Errorf("the image %s is for %s, not %s", name, image.Platform(), platform)
	}
	return image, err
}

func (e *Engine) inspectImage(name string) (Image, error) {
	found, err := e.client.InspectImage(name)
	if err != nil {
		return Image{}, err
	}
	image := Image{Name: name, ID: found.ID, OS: found.OS, Architecture: found.Architecture}
	if found.Config != nil {
		image.Env = found.Config.Env
	}
	return image, nil
}

func (e *Engine) pull(ctx context.Context, name, platform string, progress io.Writer) error {
	repository, tag := splitName(name)
	return followProgress(progress, func(messages io.Writer) error {
		return e.client.PullImage(docker.PullImageOptions{
			Repository: repository, Tag: tag, Platform: platform,
			OutputStream: messages, RawJSONStream: true, InactivityTimeout: 2 * time.Minute, Context: ctx,
		}, credentials(repository))
	})
}

// Import makes an image of one layer from a tar archive.
func (e *Engine) Import(ctx context.Context, name string, archive io.Reader) error {
	repository, tag := splitName(name)
	return followProgress(io.Discard, func(messages io.Writer) error {
		return e.client.ImportImage(docker.ImportImageOptions{
			Repository: repository, Tag: tag, Source: "-", InputStream: archive,
			OutputStream: messages, RawJSONStream: true, Context: ctx,
		})
	})
}

// splitName never gives an empty tag, which to the engine means every tag.
func splitName(name string) (repository, tag string) {
	name, digest, pinned := strings.Cut(name, "@")
	repository, tag = docker.ParseRepositoryTag(name)
	switch {
	case pinned:
		tag = digest
	case tag == "":
		tag = "latest"
	}
	return repository, tag
}

// credentials returns what docker login stored for a repository's own registry, if anything.
func credentials(repository string) docker.AuthConfiguration {
	registry, _, qualified := strings.Cut(repository, "/")
	if !qualified || registry == "docker.io" || !strings.ContainsAny(registry, ".:") && registry != "localhost" {
		registry = "https://index.docker.io/v1/"
	}
	if auth, err := docker.NewAuthConfigurationsFromCredsHelpers(registry); err == nil {
		return *auth
	}
	if stored, err := docker.NewAuthConfigurationsFromFile(configPath("config.json")); err == nil {
		return stored.Configs[registry]
	}
	return docker.AuthConfiguration{}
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
			fmt.Fprintf(progress, "  %s %d of %d MB\n", plain(m.ID+" "+m.Status), m.ProgressDetail.Current/1e6, m.ProgressDetail.Total/1e6)
		}
	}
}

// plain escapes the control characters in a registry's text.
func plain(text string) string {
	quoted := strconv.Quote(strings.TrimSpace(text))
	return strings.ReplaceAll(quoted[1:len(quoted)-1], `\"`, `"`)
}
