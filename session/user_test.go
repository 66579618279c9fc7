package session_test

import (
	"slices"
	"testing"

	"github.com/xtxp/xtxp/session"
)

var userKey = session.Key{1}

func enrol(level session.Level) session.Enrol {
	return session.Enrol{Session: session.Main, Key: userKey, User: "ana", Level: level}
}

func TestAnEditForReviewWaitsWhateverIsGranted(t *testing.T) {
	m := newMachine(sampleXML)
	late := must(m.Prepare(enrol(session.Read)))
	accept(t, m, enrol(session.Read))
	edit := session.Edit{Session: "c", Parent: session.Main, By: userKey, Claim: true, Review: true, Update: setAttr(replicaOf(m, session.Main, 1), "k", "1")}
	m.Do(edit)
	accept(t, m, enrol(session.Write))
	m.Apply(late)
	m = replay(m.Checkpoint(), nil)
	accept(t, m, grant(m, olga, session.Main, session.Anyone, session.Write))
	waiting := must(m.Waiting(session.Main))
	if len(waiting) != 1 || waiting[0].Status != session.Refused || waiting[0].User != "ana" || m.Level(session.Main, userKey) != session.Write {
		t.Fatalf("%+v waits", waiting)
	}
	edit.Review = false
	if out := accept(t, m, edit); len(out.Gains) != 1 || must(m.Authors(session.Main))[0].User != "ana" {
		t.Errorf("the same edit of a writer gains %+v", out.Gains)
	}
}

func TestTellingsThatOverlapCountAsTheEarlier(t *testing.T) {
	for _, laterFirst := range []bool{false, true} {
		m := newMachine(sampleXML)
		d := replicaOf(m, session.Main, 1)
		var told []session.Told
		for _, value := range []string{"1", "2"} {
			accept(t, m, sending(d, session.Main, setAttr(d, "k", value)))
			told = append(told, must(m.Untold())[0].Told)
		}
		if laterFirst {
			slices.Reverse(told)
		}
		accept(t, m, told[0])
		accept(t, m, told[1])
		m = replay(m.Checkpoint(), nil)
		rest := must(m.Untold())
		if len(rest) != 1 || rest[0].From != 1 || rest[0].To != 2 || !slices.Equal(rest[0].Authors, []session.Key{session.KeyOf(olga)}) {
			t.Fatalf("%+v is untold", rest)
		}
		accept(t, m, rest[0].Told)
		if m.HasUntold() {
			t.Error("a telling that overlaps none does not count")
		}
	}
}
