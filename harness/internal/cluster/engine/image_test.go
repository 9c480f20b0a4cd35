package engine

import (
	"encoding/base64"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/ory/dockertest/v3/docker"
)

func TestImagesArePulledOnlyWhenMissing(t *testing.T) {
	digest := "sha256:" + strings.Repeat("ab", 32)
	for _, test := range []struct{ has, name, platform, pulled string }{
		{"amd64", "mesos", "", ""},
		{"amd64", "mesos", "linux/x86_64", ""},
		{"amd64", digest, "", ""},
		{"", "localhost:5000/mesos", "", "localhost:5000/mesos latest "},
		{"", "mesos:1@" + digest, "", "mesos " + digest + " "},
		{"arm64", "mesos:1", "amd64", "mesos 1 linux/amd64"},
	} {
		const messages = `{"id":"f00","status":"Pull \u001b complete"}`
		fake := &fakeEngine{api: 41, has: strings.Fields(test.has), messages: messages}
		var progress strings.Builder
		image, err := fake.connect(t).Image(t.Context(), test.name, test.platform, &progress)
		if err != nil || CheckName(test.name) != nil || image.Platform() != "linux/amd64" ||
			fake.pulled != test.pulled {
			t.Errorf("%+v: got %+v, %v, and pulled %q", test, image, err, fake.pulled)
		}
		if shown := strings.Contains(progress.String(), `f00 Pull \x1b complete`); shown != (test.pulled != "") {
			t.Errorf("%+v: the progress is %q", test, &progress)
		}
	}
}

func TestFailedPullsAreExplained(t *testing.T) {
	fake := &fakeEngine{api: 41, messages: `{"status":"Pulling"}{"error":"manifest unknown"}`}
	_, err := fake.connect(t).Image(t.Context(), "mesos:9", "", io.Discard)
	wantError(t, err, "mesos:9 is not in Docker and cannot be pulled: manifest unknown")
}

func TestContainersAreOfThePlatformThatWasAskedFor(t *testing.T) {
	for _, kind := range []struct {
		api        int
		containerd bool
	}{{40, false}, {41, false}, {49, false}, {47, true}, {49, true}} {
		stocks := []string{"", "arm64", "amd64"}
		if kind.containerd {
			stocks = append(stocks, "arm64 amd64")
		}
		for _, stock := range stocks {
			t.Run(fmt.Sprintf("%+v with %s", kind, stock), func(t *testing.T) {
				fake := &fakeEngine{api: kind.api, containerd: kind.containerd, has: strings.Fields(stock)}
				e := fake.connect(t)
				image, err := e.Image(t.Context(), "mesos", "linux/amd64", io.Discard)
				if err != nil || image.Platform() != "linux/amd64" || !slices.Equal(image.Env, []string{"FOR=amd64"}) {
					t.Fatalf("got %+v, %v", image, err)
				}
				if needless := strings.Contains(stock, "amd64"); needless == (fake.pulled != "") {
					t.Errorf("pulled %q", fake.pulled)
				}
				id, err := e.NewSession().create(t.Context(), Spec{Image: image, Command: []string{"/bin/sh"}})
				if err != nil || !maps.Equal(fake.containers, map[string]string{id: "amd64"}) {
					t.Errorf("the containers are %v, with error %v", fake.containers, err)
				}
				_, err = e.Image(t.Context(), "mesos", "linux/s390x", io.Discard)
				wantError(t, err, "64, not linux/s390x")
			})
		}
	}
}

func TestPullsCarryTheCredentialsOfTheirOwnRegistry(t *testing.T) {
	const helper = `#!/bin/sh
read -r registry
case $registry in
token.test) echo '{"Username":"<token>","Secret":"hunter2"}' ;;
password.test) echo '{"Username":"me","Secret":"hunter2"}' ;;
*) echo 'credentials not found in native keychain'; exit 1 ;;
esac`
	stored := func(key string) string {
		return fmt.Sprintf(`{"auths":{%q:{"auth":%q}}}`, key, base64.StdEncoding.EncodeToString([]byte("me:hunter2")))
	}
	type login = docker.AuthConfiguration
	password, token := login{Username: "me", Password: "hunter2"}, login{IdentityToken: "hunter2"}
	for _, test := range []struct {
		config, image string
		want          login
		warning       string
	}{
		{stored("registry.test"), "registry.test/mesos", password, ""},
		{stored("https://registry.test"), "registry.test/mesos", password, ""},
		{stored("https://registry.test:5000/v2/"), "registry.test:5000/mesos", password, ""},
		{stored("https://index.docker.io/v1/"), "team/mesos", password, ""},
		{stored("https://index.docker.io/v1/"), "index.docker.io/team/mesos", password, ""},
		{stored("https://index.docker.io/v1/"), "registry.test/mesos", login{}, ""},
		{stored("registry.test"), "registry.test:5000/mesos", login{}, ""},
		{`{"auths":{"registry.test":{"identitytoken":"hunter2"}}}`, "registry.test/mesos", token, ""},
		{`{"credsStore":"fake"}`, "token.test/mesos", token, ""},
		{`{"credsStore":"fake"}`, "registry.test/mesos", login{}, ""},
		{`{"credsStore":"absent","credHelpers":{"password.test":"fake"}}`, "password.test/mesos", password, ""},
		{`{"credsStore":"absent"}`, "registry.test/mesos", login{}, "docker-credential-absent"},
		{`{"auths":hunter2}`, "registry.test/mesos", login{}, "config.json"},
	} {
		fake := &fakeEngine{api: 41}
		e := fake.connect(t)
		write(t, configPath("config.json"), test.config)
		write(t, configPath("docker-credential-fake"), helper)
		var progress strings.Builder
		_, err := e.Image(t.Context(), test.image, "", &progress)
		fake.login.ServerAddress = ""
		if err != nil || fake.login != test.want {
			t.Errorf("%+v: sent %+v, with error %v", test, fake.login, err)
		}
		if !strings.Contains(progress.String(), test.warning) || strings.Contains(progress.String(), "hunter2") {
			t.Errorf("%+v: the progress is %q", test, &progress)
		}
	}
}
