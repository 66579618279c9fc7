// Package servers starts hosts as child processes on loopback: xtxp's, and the
// stock Yjs hosts that interop/net/install.sh installs. The network checks and
// the load benchmark share it.
package servers

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"sync"
	"time"
)

const (
	startTimeout = time.Minute
	keptOutput   = 32 << 10 // an overloaded host can log without end
)

// A Server is a running host with one document.
type Server struct {
	// Origin is "ws://127.0.0.1:port", and Path the document's path there.
	Origin, Path string
	// Query holds a write token, from its question mark on, if the host needs one.
	Query string

	cmd    *exec.Cmd
	output output
	ended  chan struct{}
}

// URL returns the address at which a Yjs client can edit the document.
func (s *Server) URL() string { return s.Origin + s.Path + s.Query }

// PID returns the ID of the host's process.
func (s *Server) PID() int { return s.cmd.Process.Pid }

// Output returns the start of what the host has printed and logged.
func (s *Server) Output() string { return s.output.String() }

// Kill ends the host with SIGKILL and waits for it. It returns an error if the
// host had ended by itself.
func (s *Server) Kill() error {
	_ = s.cmd.Process.Kill() // fails only if it has ended
	<-s.ended
	if s.cmd.ProcessState.Exited() {
		return fmt.Errorf("%s ended by itself with %v:\n%s", s.cmd.Path, s.cmd.ProcessState, s.Output())
	}
	return nil
}

// start runs a host until ctx ends at the latest. It waits for output that
// matches ready, and returns the submatches.
func start(ctx context.Context, ready *regexp.Regexp, env []string, program string, args ...string) (*Server, []string, error) {
	s := &Server{cmd: exec.CommandContext(ctx, program, args...), ended: make(chan struct{})}
	s.output.grew = make(chan struct{}, 1)
	// A host gets no other variable, since some would change where it stores or listens.
	s.cmd.Env = append([]string{"PATH=" + os.Getenv("PATH")}, env...)
	s.cmd.Stdout, s.cmd.Stderr = &s.output, &s.output
	if err := s.cmd.Start(); err != nil {
		return nil, nil, err
	}
	go func() {
		_ = s.cmd.Wait() // Kill reports how it ended
		close(s.ended)
	}()
	for late := time.After(startTimeout); ; {
		select {
		case <-s.output.grew:
			if match := ready.FindStringSubmatch(s.Output()); match != nil {
				return s, match, nil
			}
		case <-s.ended:
			return nil, nil, fmt.Errorf("%s did not start:\n%s", program, s.Output())
		case <-late:
			return nil, nil, errors.Join(fmt.Errorf("%s is not ready after %v:\n%s", program, startTimeout, s.Output()), s.Kill())
		}
	}
}

type output struct {
	grew chan struct{}
	mu   sync.Mutex
	text bytes.Buffer
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.text.Write(p[:min(len(p), keptOutput-o.text.Len())])
	select {
	case o.grew <- struct{}{}:
	default:
	}
	return len(p), nil
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}
