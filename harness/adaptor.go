package harness

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/harness/internal/process"
)

// DefaultTimeout is how long an [Adaptor] may take over one answer, unless it says otherwise.
const DefaultTimeout = 30 * time.Second

// An Adaptor is a program that lends the replicas of another implementation, by
// the protocol of docs/adaptors.md. Put it in [Options], and close it when done.
// It runs one vector at a time.
//
// If the program ends, keeps silent or writes something that is no answer, the
// vector fails with [errcode.AdaptorFailed], and the next one starts it again.
type Adaptor struct {
	Command []string      // the program and its arguments
	Timeout time.Duration // for each answer; the first includes the start
	Stderr  io.Writer     // gets the program's standard error; may be nil

	mu      sync.Mutex
	process *process.Process
	hello   answer
}

// Start starts the program unless it is running, and returns the name that it
// gives itself and the parts that it leaves out. A run calls it when needed.
func (a *Adaptor) Start() (name string, leavesOut []string, err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	err = a.start()
	return a.hello.Name, slices.Clone(a.hello.LeavesOut), err
}

// KnownDifferences returns the sorted names of the vectors that the program, once started, says it fails.
func (a *Adaptor) KnownDifferences() []string {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Sorted(maps.Keys(a.hello.KnownDifferences))
}

// leftOut returns the parts that a leaves out. A nil adaptor stands for this engine, and has none.
func (a *Adaptor) leftOut() ([]string, error) {
	if a == nil {
		return nil, nil
	}
	_, parts, err := a.Start()
	return parts, err
}

// Close ends the program.
func (a *Adaptor) Close() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.stop()
}

func (a *Adaptor) start() (err error) {
	if a.process != nil {
		return nil
	}
	a.process, err = process.Start(a.Command, a.Stderr)
	if err != nil {
		return errcode.AdaptorFailed.Errorf("it does not start: %w", err)
	}
	a.hello, err = a.exchange(request{Do: "hello", Protocol: protocolVersion})
	if err != nil {
		return err
	}
	if a.hello.Protocol != protocolVersion {
		a.stop()
		got := cmp.Or(a.hello.Failure, fmt.Sprint("protocol ", a.hello.Protocol))
		return errcode.AdaptorFailed.Errorf("hello: want protocol %d, got: %s", protocolVersion, got)
	}
	if err := checkParts(a.hello.LeavesOut); err != nil {
		a.stop()
		return errcode.AdaptorFailed.Errorf("hello: %w", err)
	}
	a.leaveOutUnless(a.hello.Types, partTypes)
	a.leaveOutUnless(a.hello.Saving, partSaving)
	return nil
}

func (a *Adaptor) leaveOutUnless(offered bool, part string) {
	if !offered && !slices.Contains(a.hello.LeavesOut, part) {
		a.hello.LeavesOut = append(a.hello.LeavesOut, part)
	}
}

func (a *Adaptor) stop() {
	if a.process != nil {
		a.process.Stop()
		a.process = nil
	}
}

// exchange sends one request. If that fails, the program is stopped.
func (a *Adaptor) exchange(q request) (answer, error) {
	asked, err := json.Marshal(q)
	if err != nil {
		return answer{}, err
	}
	line, err := a.process.Exchange(asked, cmp.Or(max(a.Timeout, 0), DefaultTimeout))
	if err != nil {
		a.process = nil
		return answer{}, errcode.AdaptorFailed.Errorf("%w\nrequest: %.200s", err, asked)
	}
	got, err := parseAnswer(q.Do, line)
	if err != nil {
		a.stop()
		return answer{}, errcode.AdaptorFailed.Errorf("bad answer: %w\nrequest: %.200s\n answer: %.200q", err, asked, line)
	}
	return got, nil
}

// run holds the implementation to one vector.
func (a *Adaptor) run(v *Vector, o Options, r *Report) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if err := a.start(); err != nil {
		return err
	}
	impl := &remote{adaptor: a}
	o.impl = impl
	err := impl.run(v, o, r)
	reason, known := a.hello.KnownDifferences[v.Name]
	switch {
	case errors.Is(impl.trouble, errcode.LeftOut):
		*r = Report{LeftOut: impl.leftOut}
		return nil
	case impl.trouble != nil:
		return impl.trouble
	case !known || r.Skipped:
		return err
	case err == nil:
		return fmt.Errorf("it passes, but the adaptor lists it as a known difference: %s", reason)
	}
	*r = Report{KnownDifference: cmp.Or(reason, "no reason is given")}
	return nil
}
