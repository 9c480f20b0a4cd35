package main

import (
	"bytes"
	"regexp"

	"github.com/mesoscheck/mesoscheck/properties/history"
)

// localPath matches an absolute path of two or more parts, with what precedes it. Its last part is the second group.
var localPath = regexp.MustCompile(`([\s"'=:(])(?:/[\w.@+-]+)+/([\w.@+-]+)`)

// scrub cuts each path in a history down to its last part, since the rest says only where the recording was made.
func scrub(h history.History) (history.History, error) {
	var text bytes.Buffer
	if err := h.Write(&text); err != nil {
		return nil, err
	}
	return history.Read("the scrubbed history",
		bytes.NewReader(localPath.ReplaceAll(text.Bytes(), []byte("${1}.../$2"))))
}
