package history

import mesos "github.com/mesos/mesos-go/api/v1/lib"

// Reading is what a [Start] says about the master's answers to reads.
type Reading struct {
	// Abridged is set if answers may leave out entries and fields, as they do in a history that a test has written.
	// Such an answer can end a wait, but is not compared whole.
	Abridged bool `json:"abridged,omitempty"`
}

// IsWitness recognises the driver's own framework. A history has none of its calls, though a master may list it.
func IsWitness(info *mesos.FrameworkInfo) bool {
	return info.Name == "mesoscheck-witness" && len(info.Roles) == 0
}
