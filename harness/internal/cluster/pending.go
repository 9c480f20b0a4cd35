package cluster

import (
	"context"
	"errors"
)

const simulatorMark = "(mesoscheck simulator)"

func openDocker(context.Context, string, Options) (runtime, error) {
	return nil, errors.New("docker: targets are not implemented")
}

func openSimulator(string) (runtime, error) {
	return nil, errors.New("sim targets are not implemented")
}
