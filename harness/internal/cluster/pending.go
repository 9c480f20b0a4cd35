package cluster

import (
	"errors"
)

const simulatorMark = "(mesoscheck simulator)"

func openSimulator(string) (runtime, error) {
	return nil, errors.New("sim targets are not implemented")
}
