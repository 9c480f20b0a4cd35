package cluster

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"
)

// A shell is a POSIX sh, local or in a container, that reads commands from us
// and ends when we do. It is the parent of a daemon, so it tells us of an exit
// without being asked. Its reports share one stream with the daemon's log, and
// therefore never overtake a fatal line.
type shell struct {
	input  io.Writer
	mark   string // starts each report
	output logTail
	gone   chan struct{} // closed when the output has ended

	mu      sync.Mutex
	serial  int
	awaited map[int]*outcome
}

var errShellGone = errors.New("its container or supervising shell is gone")

func newShell(input io.Writer, output io.Reader) *shell {
	s := &shell{input: input, mark: "mesoscheck:" + rand.Text(), gone: make(chan struct{}), awaited: map[int]*outcome{}}
	go s.read(output)
	return s
}

func (s *shell) read(output io.Reader) {
	defer close(s.gone)
	lines := bufio.NewReaderSize(output, 64<<10)
	for {
		line, err := lines.ReadSlice('\n')
		text, report, _ := bytes.Cut(line, []byte(s.mark))
		if len(report) == 0 {
			_, _ = s.output.Write(text)
		} else {
			_, _ = s.output.Write(bytes.TrimSuffix(text, []byte("\n")))
			s.deliver(string(report))
		}
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return
		}
	}
}

// expect returns a command that reports a number, and the outcome that will hold it.
func (s *shell) expect(number string) (string, *outcome) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.serial++
	s.awaited[s.serial] = newOutcome()
	return fmt.Sprintf(`echo "%s %d %s"`, s.mark, s.serial, number), s.awaited[s.serial]
}

func (s *shell) deliver(report string) {
	var serial, number int
	if _, err := fmt.Sscan(report, &serial, &number); err != nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if o := s.awaited[serial]; o != nil {
		delete(s.awaited, serial)
		o.set(number)
	}
}

// send runs a script and waits for an outcome that it reports. The braces keep
// the shell from running half of a script if we die while writing it.
func (s *shell) send(ctx context.Context, script string, o *outcome) (int, error) {
	if _, err := io.WriteString(s.input, "{ "+script+"\n} </dev/null 2>&1\n"); err != nil {
		return 0, errShellGone
	}
	select {
	case <-o.ended:
		return o.status, nil
	case <-s.gone:
		return 0, errShellGone
	case <-ctx.Done():
		return 0, context.Cause(ctx)
	}
}

// run returns all that was printed while a script ran, and fails if the script does.
func (s *shell) run(ctx context.Context, script string) (string, error) {
	start := s.output.offset()
	report, o := s.expect("$?")
	status, err := s.send(ctx, script+"\n"+report, o)
	output := string(s.output.since(start))
	if err == nil && status != 0 {
		err = fmt.Errorf("exit status %d%s", status, quoteLog(output))
	}
	return output, err
}

// repeat sends a script that prints nothing, again and again, until the shell is gone.
func (s *shell) repeat(script string, every time.Duration) {
	for ticks := time.Tick(every); ; {
		select {
		case <-ticks:
			_, _ = io.WriteString(s.input, script+"\n") // if this fails, the shell is going
		case <-s.gone:
			return
		}
	}
}

// launch runs a command in the background.
func (s *shell) launch(ctx context.Context, c command) (process, error) {
	reportPID, started := s.expect("$!")
	reportStatus, ended := s.expect("$?")
	pid, err := s.send(ctx, fmt.Sprintf("( %s & %s; wait $! 2>/dev/null; %s ) &", c.script(), reportPID, reportStatus), started)
	if err != nil {
		return nil, err
	}
	return &shellProcess{shell: s, pid: pid, ended: ended}, nil
}

func (s *shell) lost() error {
	select {
	case <-s.gone:
		return errShellGone
	default:
		return nil
	}
}

type shellProcess struct {
	shell *shell
	pid   int
	ended *outcome
}

var signalNames = map[syscall.Signal]string{
	syscall.SIGKILL: "KILL", syscall.SIGUSR1: "USR1", syscall.SIGSTOP: "STOP", syscall.SIGCONT: "CONT",
}

// signal does not fail for a process that has just ended.
func (p *shellProcess) signal(ctx context.Context, signal syscall.Signal) error {
	_, err := p.shell.run(ctx, "kill -s "+signalNames[signal]+" "+strconv.Itoa(p.pid)+" 2>/dev/null || :")
	return err
}

func (p *shellProcess) outcome() *outcome { return p.ended }

// A command is a program's path and arguments, with variables to add to its environment.
type command struct {
	env  []string
	argv []string
}

// script is a subshell that turns into the program, so that both have one pid.
func (c command) script() string {
	script := "( ulimit -c 0; "
	if len(c.env) > 0 {
		script += "export " + quote(c.env...) + "; "
	}
	return script + "exec " + quote(c.argv...) + " )"
}

// quote makes each word one literal word of a script.
func quote(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	return strings.Join(quoted, " ")
}
