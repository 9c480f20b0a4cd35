package cli

import (
	"fmt"
	"io"
	"os"
	"time"

	"golang.org/x/term"

	"github.com/mesoscheck/mesoscheck/harness/internal/report"
	"github.com/mesoscheck/mesoscheck/harness/internal/runner"
)

// A progressLine shows how a run is going: rewritten in place on a terminal, and as plain lines elsewhere.
type progressLine struct {
	w            io.Writer
	terminal     bool
	began, shown time.Time
}

func newProgressLine(w io.Writer) *progressLine {
	file, isFile := w.(*os.File)
	return &progressLine{
		w: w, terminal: isFile && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb",
		began: time.Now(), shown: time.Now(),
	}
}

func (p *progressLine) show(progress runner.Progress) {
	every, end := 10*time.Second, "\n"
	if p.terminal {
		every, end = 100*time.Millisecond, ""
	}
	if progress.News != "" {
		p.clear()
		fmt.Fprintln(p.w, report.Printable(progress.News))
	} else if time.Since(p.shown) >= every {
		p.shown = time.Now()
		p.clear()
		fmt.Fprintf(p.w, "%3.0f s: %d cases, %d steps, %d failures%s",
			time.Since(p.began).Seconds(), progress.Cases, progress.Steps, progress.Failures, end)
	}
}

func (p *progressLine) clear() {
	if p.terminal {
		fmt.Fprint(p.w, "\r\x1b[K")
	}
}
