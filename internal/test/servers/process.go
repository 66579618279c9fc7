// Package servers starts hosts as child processes on loopback: xtxp's, and the
// stock Yjs hosts that interop/net/install.sh installs. Tests and benchmarks
// start their other servers with it too.
package servers

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"sync"
	"time"
)

const (
	startTimeout = time.Minute
	keptOutput   = 32 << 10 // an overloaded host can log without end
)

// A Server is a running process. For a host it also says where the document is.
type Server struct {
	// Origin is "ws://127.0.0.1:port", and Path the document's path there.
	Origin, Path string
	// Query holds a write token, from its question mark on, if the host needs one.
	Query string

	cmd *exec.Cmd
	output
	ended chan struct{}
}

// URL returns the address at which a Yjs client can edit the document.
func (s *Server) URL() string { return s.Origin + s.Path + s.Query }

// PID returns the ID of the host's process.
func (s *Server) PID() int { return s.cmd.Process.Pid }

// Kill ends the server with SIGKILL and waits for it. It returns an error if the
// server had ended by itself, which Windows does not tell.
func (s *Server) Kill() error {
	_ = s.cmd.Process.Kill() // fails only if it has ended
	<-s.ended
	if s.cmd.ProcessState.Exited() && runtime.GOOS != "windows" {
		return fmt.Errorf("%s ended by itself with %v:\n%s", s.cmd.Path, s.cmd.ProcessState, s.Output())
	}
	return nil
}

// command returns a command that ends with ctx at the latest. It inherits no
// variable but PATH, since some would change where a host stores or listens.
func command(ctx context.Context, env []string, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH")}, env...)
	return cmd
}

// Start runs cmd, waits for output that matches ready, and returns the submatches.
func Start(cmd *exec.Cmd, ready *regexp.Regexp) (*Server, []string, error) {
	s := &Server{cmd: cmd, output: output{grew: make(chan struct{}, 1)}, ended: make(chan struct{})}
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
		case <-s.grew:
			if match := ready.FindStringSubmatch(s.Output()); match != nil {
				return s, match, nil
			}
		case <-s.ended:
			return nil, nil, fmt.Errorf("%s did not start:\n%s", cmd.Path, s.Output())
		case <-late:
			return nil, nil, errors.Join(fmt.Errorf("%s is not ready after %v:\n%s", cmd.Path, startTimeout, s.Output()), s.Kill())
		}
	}
}

// FreeAddresses returns n addresses on loopback that were free just now.
func FreeAddresses(n int) (addresses []string, err error) {
	for range n {
		l, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		defer l.Close() // only once all are taken, so that they differ
		addresses = append(addresses, l.Addr().String())
	}
	return addresses, nil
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

// Output returns the start of what the server has printed and logged.
func (o *output) Output() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}
