package session_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/session"
)

// A releasedLog is what the first release stored and decided.
type releasedLog struct {
	Name        string
	First, Last []byte                   // checkpoints
	Middle      []byte                   // if set, the checkpoint after half of the records
	Authors     map[string][]session.Key // of each run of edits that a session gained
	Records     [][]byte
	Decisions   []string
	Snapshots   map[string]string // the hash of each shared session at the end
}

func decision(out session.Outcome) string {
	text := fmt.Sprint(out.Status, " ", string(errcode.Of(out.Err)))
	for _, g := range out.Gains {
		text += fmt.Sprintf(", %s gains %x", g.Session, g.Update)
	}
	for _, c := range out.Changed {
		text += fmt.Sprintf(", %s is %v %s", c.Session, c.Status, string(errcode.Of(c.Err)))
	}
	return text
}

// The file holds the first release's logs of the scenarios in session_readers.feature and
// session_writers.feature, most of which it decided otherwise than today's rules do.
func TestReleasedLogsReplayToTheirDecisions(t *testing.T) { checkLogs(t, "decisions1") }

// The files hold runs of TestSessionsFollowModel, as the first release and the second format stored and decided them.
func TestEarlierFormatsOpenWithTheirAuthors(t *testing.T) {
	checkLogs(t, "model1")
	checkLogs(t, "model2")
}

func checkLogs(t *testing.T, name string) {
	file := must(os.Open("testdata/" + name + ".json.gz"))
	defer file.Close()
	var logs []releasedLog
	if err := json.NewDecoder(must(gzip.NewReader(file))).Decode(&logs); err != nil || len(logs) == 0 {
		t.Fatal(err)
	}
	for _, log := range logs {
		t.Run(log.Name, func(t *testing.T) { checkReleased(t, log) })
	}
}

func checkReleased(t *testing.T, log releasedLog) {
	m := redecide(t, log, log.First, 0)
	if log.Middle != nil {
		state := m.Checkpoint()
		if !bytes.Equal(state, redecide(t, log, log.Middle, len(log.Records)/2).Checkpoint()) || !bytes.Equal(state, replay(log.Last, nil).Checkpoint()) {
			t.Error("hosts that start from different checkpoints of one log differ")
		}
	}
	if strings.HasSuffix(log.Name, "origins-are-in-two-sequences") {
		return // the release showed that unit in some orders only; it is now collected in all
	}
	for _, m := range []*session.Machine{m, replay(m.Checkpoint(), nil), replay(log.Last, nil)} {
		for name, want := range log.Snapshots {
			if got := must(m.Snapshot(name)).Hash(); got != want {
				t.Errorf("session %s is at %s, and was at %s", name, got, want)
			}
		}
		for name, want := range log.Authors {
			if got := authorsIn(m, name); !slices.Equal(got, want) {
				t.Errorf("session %s has edits by %v, and had by %v", name, got, want)
			}
		}
	}
}

func redecide(t *testing.T, log releasedLog, checkpoint []byte, from int) *session.Machine {
	m := replay(checkpoint, nil)
	for i := from; i < len(log.Records); i++ {
		if got := decision(m.Apply(log.Records[i])); got != log.Decisions[i] {
			t.Fatalf("record %d is\n%s\nand was\n%s", i, got, log.Decisions[i])
		}
	}
	return m
}

func authorsIn(m *session.Machine, name string) (keys []session.Key) {
	for _, c := range must(m.Authors(name)) {
		if c.Session == name {
			keys = append(keys, c.Author)
		}
	}
	return keys
}
