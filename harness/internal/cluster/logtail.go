package cluster

import (
	"bytes"
	"regexp"
	"strings"
	"sync"
	"unicode"
)

// logLimit is how much of the end of a log is kept.
const logLimit = 512 << 10

// A logTail keeps the end of what is written to it. It is safe for concurrent use.
type logTail struct {
	mu      sync.Mutex
	data    []byte
	written int64
	lack    string // the first match of lacks that was written
}

// lacks match what the system tells a program that has run out of something. Go spells it in lower case.
// Each begins with plain text, which makes it many times quicker to look for than one pattern for all.
var lacks = func() (patterns []*regexp.Regexp) {
	for _, text := range []string{
		"No space left on device", "Disk quota exceeded",
		"Cannot allocate memory", "Too many open files", "File too large",
	} {
		patterns = append(patterns, regexp.MustCompile(text), regexp.MustCompile(strings.ToLower(text)))
	}
	for _, call := range []string{"fork", "clone", "thread", "system_error"} {
		const refusal = `[^\n]{0,80}\s*(?:what\(\):\s*)?[Rr]esource temporarily unavailable`
		patterns = append(patterns, regexp.MustCompile(call+refusal))
	}
	return patterns
}()

// findLack returns what a log says has run out, or nothing.
func findLack(log []byte) string {
	for _, pattern := range lacks {
		if lack := pattern.Find(log); lack != nil {
			return string(lack)
		}
	}
	return ""
}

func (l *logTail) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.written += int64(len(p))
	l.data = append(l.data, p...)
	if l.lack == "" {
		l.lack = findLack(p)
	}
	if len(l.data) > 2*logLimit {
		l.data = append(l.data[:0], l.data[len(l.data)-logLimit:]...)
	}
	return len(p), nil
}

// trim forgets all but the last few lines, and frees their memory.
func (l *logTail) trim() {
	const kept = 8 << 10
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.data) > 2*kept {
		l.data = bytes.Clone(l.data[len(l.data)-kept:])
	}
}

// lacking returns what the machine has run out of, according to all that was ever written, or nothing.
func (l *logTail) lacking() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.lack
}

// offset is the number of bytes ever written.
func (l *logTail) offset() int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.written
}

// since returns what was written from an offset on, up to the last logLimit bytes.
func (l *logTail) since(offset int64) []byte {
	l.mu.Lock()
	defer l.mu.Unlock()
	size := int(min(l.written-offset, logLimit, int64(len(l.data))))
	return bytes.Clone(l.data[len(l.data)-size:])
}

// text is all that is kept.
func (l *logTail) text() string { return string(l.since(0)) }

var glogFatal = regexp.MustCompile(`(?m)^F\d{4,8} \d\d:.*`)

// fatalPatterns are tried in order, since an error line may quote a failed check.
var fatalPatterns = []*regexp.Regexp{
	glogFatal,
	regexp.MustCompile(`(?m)^(?:ABORT: |terminate called |.*Assertion .* failed).*`),
	regexp.MustCompile(`(?m)^.*Check failed.*`),
	regexp.MustCompile(`(?m)^\*\*\* SIG[A-Z]+ .*`),
	regexp.MustCompile(`(?m)^E\d{4,8} .*EXIT with status.*`),
}

// fatalLine returns the line that says why a daemon crashed, or nothing.
func fatalLine(log string) string {
	for _, pattern := range fatalPatterns {
		if line := pattern.FindString(log); line != "" {
			return printable(line)
		}
	}
	return ""
}

// quoteLog returns the end of a program's output, to be appended to a message.
// A fatal line is included even if a stack trace has pushed it out.
func quoteLog(log string) string {
	const shown = 12
	log = strings.TrimSpace(log)
	if log == "" {
		return "; it printed nothing"
	}
	lines := strings.Split(log, "\n")
	if cut := len(lines) - shown; cut > 0 {
		fatal := fatalLine(strings.Join(lines[:cut], "\n"))
		if lines = lines[cut:]; fatal != "" {
			lines = append([]string{fatal, "..."}, lines...)
		}
	}
	for i, line := range lines {
		lines[i] = printable(line)
	}
	return "; its last lines were:\n    " + strings.Join(lines, "\n    ")
}

// printable makes a line short and safe for a terminal.
func printable(line string) string {
	const longest = 1000
	if len(line) > longest {
		line = line[:longest] + "..."
	}
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, line))
}
