package history

// Reading is what a [Start] says about the master's answers to reads.
type Reading struct {
	// Abridged is set if answers may leave out entries and fields, as they do in a history that a test has written.
	// Such an answer can end a wait, but is not compared whole.
	Abridged bool `json:"abridged,omitempty"`
}
