package harness

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/xtxp/xtxp/harness/internal/process"
	"github.com/xtxp/xtxp/session"
)

// Serve is the adaptor of this engine, which leaves nothing out: it answers the
// requests of docs/adaptors.md until in ends. Compare your own adaptor with it.
func Serve(in io.Reader, out io.Writer) error {
	lines := bufio.NewScanner(in)
	lines.Buffer(nil, process.MaxLine)
	s := newServer()
	for lines.Scan() {
		if len(bytes.TrimSpace(lines.Bytes())) == 0 {
			continue
		}
		line, err := json.Marshal(s.answer(lines.Bytes()), json.Deterministic(true))
		if err != nil {
			return err
		}
		if _, err := out.Write(append(line, '\n')); err != nil {
			return err
		}
	}
	return lines.Err()
}

type server struct {
	impl     *native
	replicas map[int]replica
	hosts    map[int]host
}

func newServer() *server { return &server{new(native), map[int]replica{}, map[int]host{}} }

func (s *server) answer(line []byte) answer {
	var q request
	if err := json.Unmarshal(line, &q, json.RejectUnknownMembers(true)); err != nil {
		return refusalOf(err)
	}
	a, err := s.do(q, orZero(q.Host))
	if err != nil {
		return refusalOf(err)
	}
	return a
}

func (s *server) do(q request, h hostRequest) (answer, error) {
	switch q.Do {
	case "hello":
		return answer{Protocol: protocolVersion, Name: "xtxp", Types: true, Saving: true}, nil
	case "reset":
		*s = *newServer()
		return answer{}, nil
	case "open", "open_saved", "import":
		made, a, err := s.impl.create(q)
		return a, keep(s.replicas, q.ID, made, err)
	case "fork":
		if s.replicas[q.From] == nil {
			return answer{}, fmt.Errorf("there is no replica %d", q.From)
		}
		made, err := s.replicas[q.From].fork(q.Snapshot)
		return answer{}, keep(s.replicas, q.ID, made, err)
	case "host":
		caps := orZero(h.Caps)
		made, err := s.impl.newHost(h.Address, session.Config{Owner: orZero(h.Key), Genesis: q.Update, Limits: caps.limits()})
		return answer{}, keep(s.hosts, q.ID, made, err)
	case "verify_answer":
		return answer{}, s.impl.verifyAnswer(h.Address, h.Nonce, orZero(h.Key), h.Signature)
	case "verify_token":
		t, err := s.impl.verifyToken(h.Token, h.Address, time.Unix(h.Now, 0))
		return answer{Host: &hostAnswer{Level: &t.Level, Expires: new(t.Expires.Unix()), Key: &t.Key}}, err
	}
	if r := s.replicas[q.ID]; r != nil {
		return r.ask(q)
	}
	if m := s.hosts[q.ID]; m != nil {
		return serveHost(m, q, h)
	}
	return s.impl.ask(q)
}

// keep enters what was made, unless making it failed.
func keep[T any](table map[int]T, id int, made T, err error) error {
	if err == nil {
		table[id] = made
	}
	return err
}
