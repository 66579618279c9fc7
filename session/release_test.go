package session_test

import (
	"compress/gzip"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/session"
)

// A releasedLog is what the first release stored and decided.
type releasedLog struct {
	Name        string
	First, Last []byte // checkpoints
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
func TestReleasedLogsReplayToTheirDecisions(t *testing.T) {
	file := must(os.Open("testdata/decisions1.json.gz"))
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
	m := must(session.Load(home, log.First))
	for i, record := range log.Records {
		if got := decision(m.Apply(record)); got != log.Decisions[i] {
			t.Fatalf("record %d is\n%s\nand was\n%s", i, got, log.Decisions[i])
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
	}
}
