// Package process talks to a child process that answers each line with a line.
package process

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"time"
)

// MaxLine is the size in bytes of the longest line that is read.
const MaxLine = 256 << 20

// grace is how long a process has to end by itself once its input is closed.
const grace = 2 * time.Second

// A Process is a running child. After an error it is stopped.
type Process struct {
	cmd   *exec.Cmd
	in    io.WriteCloser
	out   io.ReadCloser
	lines *bufio.Scanner
}

// Start runs a program with its arguments, and passes on its standard error.
func Start(command []string, stderr io.Writer) (*Process, error) {
	if len(command) == 0 {
		return nil, errors.New("the command is empty")
	}
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Stderr, cmd.WaitDelay = stderr, grace
	in, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	out, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &Process{cmd: cmd, in: in, out: out, lines: bufio.NewScanner(out)}
	p.lines.Buffer(nil, MaxLine)
	return p, nil
}

// Exchange writes a line and returns the next one, which is valid until the next call.
func (p *Process) Exchange(line []byte, timeout time.Duration) ([]byte, error) {
	timer := time.AfterFunc(timeout, p.kill)
	_, err := p.in.Write(append(line, '\n'))
	answered := err == nil && p.lines.Scan()
	inTime := timer.Stop()
	if answered && inTime {
		return p.lines.Bytes(), nil
	}
	p.Stop()
	switch {
	case !inTime:
		return nil, fmt.Errorf("it gave no answer in %v; it must end each with a newline, and flush it", timeout)
	case errors.Is(p.lines.Err(), bufio.ErrTooLong):
		return nil, fmt.Errorf("it wrote a line of over %d bytes", MaxLine)
	}
	return nil, fmt.Errorf("it ended with no answer (%v)", p.cmd.ProcessState)
}

// kill also closes the pipes, since a child of the process may hold their other ends.
func (p *Process) kill() {
	_ = p.cmd.Process.Kill() // it may have ended already
	p.in.Close()
	p.out.Close()
}

// Stop closes the pipes and waits for the process to end. One that lingers is killed.
func (p *Process) Stop() {
	p.in.Close()
	p.out.Close()
	timer := time.AfterFunc(grace, p.kill)
	defer timer.Stop()
	_ = p.cmd.Wait() // how it ended is in ProcessState
}
