# TARGET is docker:IMAGE, local:PREFIX or sim. FLAGS are more flags for the command that a goal runs.
TARGET ?= $(or $(MESOSCHECK_TARGET),sim)
FLAGS ?=
PACKAGES ?= ./...
VERSION := $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
LDFLAGS = -s -w -X github.com/mesoscheck/mesoscheck/harness/internal/report.Version=$(VERSION)
PLATFORMS = linux-amd64 linux-arm64 darwin-amd64 darwin-arm64
BUILD = CGO_ENABLED=0 go build -trimpath -ldflags '$(LDFLAGS)'
RELAYS = $(addprefix harness/internal/cluster/prebuilt/,amd64 arm64)
export TARGET

.PHONY: build conformance test mutants tampers bench lint dist $(PLATFORMS) $(RELAYS)

build:
	go build -ldflags '$(LDFLAGS)' -o bin/mesoscheck ./cmd/mesoscheck

conformance: build
	bin/mesoscheck run --target "$$TARGET" $(FLAGS)

test:
	go test $(FLAGS) $(PACKAGES)

mutants:
	go run ./harness/internal/mutants $(FLAGS)

tampers:
	go run ./harness/internal/tampers $(FLAGS)

bench:
	go run ./harness/internal/bench -target "$$TARGET" $(FLAGS)

lint:
	go vet ./...
	golangci-lint run ./...

dist: $(PLATFORMS)

# Each archive's program holds the relay for both architectures, since the Docker engine may be another machine.
$(RELAYS):
	GOOS=linux GOARCH=$(@F) $(BUILD) -o $@ ./harness/internal/cluster/relay/cmd

$(PLATFORMS): $(RELAYS)
	GOOS=$(word 1,$(subst -, ,$@)) GOARCH=$(word 2,$(subst -, ,$@)) $(BUILD) -tags dist -o dist/mesoscheck-$@/mesoscheck ./cmd/mesoscheck
	cp LICENSE README.md dist/mesoscheck-$@/
	tar -C dist -czf dist/mesoscheck-$(VERSION)-$@.tar.gz mesoscheck-$@
	rm -r dist/mesoscheck-$@
