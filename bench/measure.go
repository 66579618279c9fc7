package main

import (
	"bufio"
	"bytes"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// A result is what one engine did on one job.
type result struct {
	Time   time.Duration // the median, or the cap if Over
	Over   bool
	Runs   int
	Live   int64  // heap bytes held by what the task built
	Work   int64  // Go only: bytes allocated in the timed part, or a command's peak resident set
	Stored int64  // the size of what the task opened
	Fault  string // "", "wrong result" or "failed"
}

// measure starts a runner and returns its result and check value.
//
// For each line on its standard input, a runner sets its task up afresh, prints "start", does the
// timed part and prints "time NANOSECONDS". After the first run it also prints "result LIVE WORK STORED CHECK".
// A run that passes limit ends the measurement.
func (b *bench) measure(argv []string, limit time.Duration) (r result, check string, err error) {
	cmd := exec.Command(argv[0], argv[1:]...)
	var messages bytes.Buffer
	cmd.Stderr, cmd.WaitDelay = &messages, time.Second
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return r, "", err
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return r, "", err
	}
	if err := cmd.Start(); err != nil {
		return r, "", err
	}
	kill := func() { _ = cmd.Process.Kill() } // fails only if the runner has already ended
	defer func() {
		kill()
		if exit := cmd.Wait(); err != nil {
			err = fmt.Errorf("%w (%w)\n%s", err, exit, &messages)
		}
	}()
	lines := bufio.NewScanner(stdout)
	expect := func(word string, values ...any) error {
		lines.Scan()
		rest, ok := strings.CutPrefix(lines.Text(), word)
		if !ok {
			return fmt.Errorf("the runner printed %q instead of %q", lines.Text(), word)
		}
		_, err := fmt.Sscan(rest, values...)
		return err
	}

	var times []time.Duration
	for began := time.Now(); b.again(times, time.Since(began)); {
		if _, err := fmt.Fprintln(stdin); err != nil {
			return r, "", err
		}
		if err := expect("start"); err != nil {
			return r, "", err
		}
		watchdog := time.AfterFunc(limit, kill)
		var elapsed time.Duration
		err := expect("time", &elapsed)
		if inTime := watchdog.Stop(); !inTime {
			if len(times) > 0 { // an earlier run finished, so "over the cap" would overstate the time
				break
			}
			return result{Time: limit, Over: true, Runs: 1}, "", nil
		} else if err != nil {
			return r, "", err
		}
		times = append(times, elapsed)
		if len(times) > 1 {
			continue
		}
		if err := expect("result", &r.Live, &r.Work, &r.Stored, &check); err != nil {
			return r, "", err
		}
		began = time.Now() // a first run may have played a whole history to set itself up
	}
	r.Time, r.Runs = median(times), len(times)
	return r, check, nil
}

// again reports whether to run once more: at least three times, unless one run takes twice the budget.
func (b *bench) again(times []time.Duration, spent time.Duration) bool {
	switch {
	case len(times) == 0:
		return true
	case len(times) >= b.runs || times[0] > 2*b.budget:
		return false
	}
	return len(times) < 3 || spent < b.budget
}

func median(times []time.Duration) time.Duration {
	slices.Sort(times)
	return (times[(len(times)-1)/2] + times[len(times)/2]) / 2
}
