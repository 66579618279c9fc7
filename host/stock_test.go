package host_test

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/host"
	"github.com/xtxp/xtxp/internal/net/wire"
	"github.com/xtxp/xtxp/internal/test/hosttest"
	"github.com/xtxp/xtxp/session"
)

// resume connects a replica, and opens as y-websocket does.
func resume(t *testing.T, url string, d *doc.Doc) *rawClient {
	t.Helper()
	c := dialRaw(t, url)
	c.doc = d
	c.send(wire.Message{Type: wire.Step1, Data: d.StateVector().Bytes()})
	c.announce(d.Client(), 1, "{}")
	return c
}

// answer waits for a sync step 1, and answers it.
func (c *rawClient) answer() {
	c.t.Helper()
	sv, err := doc.ParseStateVector(c.next(wire.Step1).Data)
	must(c.t, err)
	c.send(wire.Message{Type: wire.Step2, Data: c.doc.Diff(sv)})
}

// settle waits until the edits so far are admitted.
func (c *rawClient) settle() {
	c.t.Helper()
	c.send(wire.Message{Type: wire.Echo, Data: []byte{1}})
	c.next(wire.Echo)
}

func imported(t *testing.T, xml string) *doc.Doc {
	d, err := doc.Import(strings.NewReader(xml))
	must(t, err)
	return d
}

func hosted(t *testing.T, h *hosttest.Host) *doc.Doc {
	return joinRaw(t, h.TokenURL(owner, session.Read)).doc
}

func TestYjsClientMustSayThatItShowsLinkedDocuments(t *testing.T) {
	h := hosttest.Start(t, host.Options{})
	for _, first := range []wire.Message{{Type: wire.Step1, Data: []byte{0}}, {Type: wire.Update, Data: setAttr(t, hosted(t, h), "k", "1")}} {
		c := dialStock(t, h.TokenURL(owner, session.Write))
		c.send(first)
		if reason := c.next(wire.Denial).Err().Error(); !strings.Contains(reason, "tree=linked/1") || !strings.Contains(reason, "--plain") {
			t.Errorf("the reason names no cure: %s", reason)
		}
		c.closed(4409, errcode.WrongProfile)
		if len(c.doc.StateVector()) > 0 || attr(hosted(t, h), "k") != "" {
			t.Error("something was exchanged")
		}
	}
	url := h.Add("plain.svg", hosttest.Drawing, doc.Plain) + "?token=" + h.Token("plain.svg", owner, session.Write, time.Hour)
	dialStock(t, url).sync()
}

func TestYjsClientIsClosedWhenAnEmptyDocumentBecomesLinked(t *testing.T) {
	h := hosttest.Start(t, host.Options{})
	must(t, h.Create(hosttest.Context(t), "empty", session.Config{Owner: session.KeyOf(owner)}))
	url := "ws://" + h.Name + "/empty?token=" + h.Token("empty", owner, session.Write, time.Hour)
	c := dialStock(t, url)
	c.sync()
	flag := []byte("\x01\x01\x07\x00\x28\x01\x04xtxp\x04tree\x01\x77\x08linked/1\x00")
	joinRaw(t, url).send(wire.Message{Type: wire.Update, Data: flag})
	if heard := c.closed(4409, errcode.WrongProfile); slices.Contains(heard, wire.Update) {
		t.Errorf("it heard %v", heard)
	}
}

func TestReplicaOfAnotherGenesisIsTurnedAway(t *testing.T) {
	for _, xml := range []string{"<svg/>", strings.Replace(hosttest.Drawing, `"b"`, `"c"`, 1)} {
		h := hosttest.Start(t, host.Options{})
		writer := joinRaw(t, h.TokenURL(owner, session.Write))
		d := imported(t, xml)
		setAttr(t, d, "offline", "1")
		c := resume(t, h.TokenURL(owner, session.Write), d)
		c.set(wire.Update, 0, "online", "1")
		mine := d.Snapshot()
		writer.write("theirs", "1")
		if xml != "<svg/>" { // it has as many clocks as the host's genesis
			c.answer()
			c.answer()
		}
		c.closed(4409, errcode.GenesisMismatch)
		if d.Snapshot() != mine || hosted(t, h).Snapshot() != writer.doc.Snapshot() {
			t.Errorf("%s: the two have mixed", xml)
		}
	}
}

func TestReplicaOfTheSameGenesisIsLetIn(t *testing.T) {
	h := hosttest.Start(t, host.Options{Limits: host.Limits{MessageBytes: 100}})
	d := imported(t, hosttest.Drawing)
	c := resume(t, h.TokenURL(owner, session.Write), d)
	c.set(wire.Update, 0, "early", "1")
	joinRaw(t, h.TokenURL(owner, session.Write)).write("theirs", "1")
	c.answer()
	c.answer()
	c.settle()
	if attr(hosted(t, h), "early") != "1" || attr(d, "theirs") != "1" {
		t.Error("the two have not synced")
	}
}

// restored returns a host that has only the first edits of two writers, and their replicas with a second each.
func restored(t *testing.T) (h *hosttest.Host, owners, bens *doc.Doc) {
	h = hosttest.Start(t, host.Options{})
	h.Grant(ben, session.Write)
	first, second := joinRaw(t, h.TokenURL(owner, session.Write)), joinRaw(t, h.TokenURL(ben, session.Write))
	first.write("o", "1")
	second.write("b", "1")
	first.sync()
	second.sync()
	_, _ = first.ws.CloseNow(), second.ws.CloseNow()
	h.Restart()
	must(t, first.doc.Apply(setAttr(t, second.doc, "b", "2")))
	must(t, second.doc.Apply(setAttr(t, first.doc, "b", "3")))
	return h, first.doc, second.doc
}

func TestWriterBringsBackTheEditsOfOneWhoIsAway(t *testing.T) {
	h, owners, bens := restored(t)
	c := resume(t, h.TokenURL(owner, session.Write), owners)
	c.answer()
	c.settle()
	if attr(hosted(t, h), "b") != "3" {
		t.Fatal("the edits have not come back")
	}
	back := resume(t, h.TokenURL(ben, session.Write), bens)
	back.answer()
	back.write("b", "4")
}

func TestWriterWaitsForAnOwnerWhoIsThere(t *testing.T) {
	h, owners, bens := restored(t)
	there := resume(t, h.TokenURL(ben, session.Write), bens)
	there.next(wire.Awareness)
	c := resume(t, h.TokenURL(owner, session.Write), owners)
	c.answer()
	c.closed(1013, errcode.Unavailable)
	if attr(hosted(t, h), "b") != "1" {
		t.Fatal("a copy was taken")
	}
	there.send(wire.Message{Type: wire.Step2, Data: bens.State()})
	there.settle()
}

// The live edit overwrites a value that the host has lost, which looks like a premature delete.
func TestEditThatOvertakesWhatWasLostIsAdmitted(t *testing.T) {
	h, owners, bens := restored(t)
	must(t, owners.Apply(setAttr(t, bens, "late", "1")))
	c := resume(t, h.TokenURL(owner, session.Write), owners)
	c.set(wire.Update, 0, "late", "2")
	eventually(t, "the edit is held", func() bool { return metric(t, h, `xtxp_edits_total{outcome="held"}`) == 1 })
	c.answer()
	c.settle()
	if attr(hosted(t, h), "late") != "2" {
		t.Error("the edit is missing")
	}
}

func TestTabKeepsWritingAfterAMigrationOrAChangeOfKey(t *testing.T) {
	h := hosttest.Start(t, host.Options{})
	d := imported(t, hosttest.Drawing)
	setAttr(t, d, "k", "on the old server")
	must(t, h.Create(hosttest.Context(t), "moved", session.Config{Owner: session.KeyOf(owner), Genesis: d.State()}))
	c := resume(t, "ws://"+h.Name+"/moved?token="+h.Token("moved", owner, session.Write, time.Hour), d)
	c.answer()
	c.write("k", "on the new one")
	_ = c.ws.CloseNow()

	h.Grant(ben, session.Write)
	c = joinRaw(t, h.TokenURL(ben, session.Write))
	c.write("k", "as Ben")
	_ = c.ws.CloseNow()
	h.Restart()
	c = resume(t, h.TokenURL(owner, session.Write), c.doc)
	c.answer()
	c.write("k", "as the owner")
}

func TestYjsWriterIsClosedIfItsEditCannotBeAdmitted(t *testing.T) {
	h := hosttest.Start(t, host.Options{})
	c := joinRaw(t, h.TokenURL(owner, session.Write))
	c.send(wire.Message{Type: wire.Update, Data: []byte{0, 1, 0, 1, 0, 1}}) // deletes the root
	c.closed(4400, errcode.ForbiddenDelete)

	c = resume(t, h.TokenURL(owner, session.Write), doc.New())
	must(t, c.doc.Apply([]byte{0, 1, 9, 1, 0, 1})) // deletes what nobody has
	for range 4 {
		c.answer()
	}
	c.closed(4400, errcode.MissingDependency)
}

func TestYjsWriterIsAskedForWhatItsEditBuildsOn(t *testing.T) {
	h := hosttest.Start(t, host.Options{})
	c := resume(t, h.TokenURL(owner, session.Write), doc.New())
	c.answer()
	c.sync()
	must(t, c.doc.Apply(setAttr(t, hosted(t, h), "k", "from a tab that has closed")))
	c.set(wire.Update, 0, "k", "mine")
	c.answer()
	c.settle()
}

// After a restore, the edits of a writer who has become a reader meet other refusals than revoked.
func TestFormerYjsWriterIsClosedWhateverRefusesItsEdit(t *testing.T) {
	h, _, bens := restored(t)
	h.Grant(ben, session.Read)
	c := resume(t, h.TokenURL(ben, session.Write), bens)
	c.answer()
	c.closed(4403, errcode.Revoked)
}

// A reader repeats what the host has lost, and the author then takes its ID back.
func TestPromotedYjsReaderStartsAfreshIfItsSessionIsSpoilt(t *testing.T) {
	h := hosttest.Start(t, host.Options{})
	h.Grant(ben, session.Read)
	authors, readers := hosted(t, h), hosted(t, h)
	must(t, readers.Apply(setAttr(t, authors, "k", "lost")))
	setAttr(t, readers, "mine", "1")
	reader := resume(t, h.TokenURL(ben, session.Write), readers)
	reader.answer()
	reader.answer()
	reader.next(wire.Denial)
	author := resume(t, h.TokenURL(owner, session.Write), authors)
	author.answer()
	author.answer()
	author.settle()

	h.Grant(ben, session.Write)
	reader.closed(1013, errcode.Unavailable)
	reader = resume(t, h.TokenURL(ben, session.Write), readers)
	reader.answer()
	reader.settle()
	if attr(hosted(t, h), "mine") != "1" {
		t.Error("the reader's own edit is missing")
	}
}

func TestTabBringsItsOwnRefusedEditUnderANewKey(t *testing.T) {
	h := hosttest.Start(t, host.Options{})
	h.Grant(ben, session.Write)
	c := joinRaw(t, h.TokenURL(ben, session.Write))
	c.write("k", "admitted")
	h.Grant(ben, session.Read)
	c.set(wire.Update, 0, "k", "refused")
	c.closed(4403, errcode.Revoked)

	c = resume(t, h.TokenURL(owner, session.Write), c.doc)
	c.answer()
	c.settle()
	if attr(hosted(t, h), "k") != "refused" {
		t.Error("the edit is missing")
	}
}

// A commit is answered once all of it is applied, so the refusal reaches a connection that may write by then.
func TestYjsReaderIsNotClosedByARefusalThatItsPromotionOvertakes(t *testing.T) {
	h := hosttest.Start(t, host.Options{})
	h.Grant(ben, session.Read)
	reader, admin := joinRaw(t, h.TokenURL(ben, session.Write)), h.Client(h.URL, owner)
	var first atomic.Bool
	writing := make(chan struct{})
	h.BeforeAppend(func() error {
		if !first.Swap(true) {
			close(writing)
			time.Sleep(200 * time.Millisecond) // for the edit and the grant to queue behind it
		}
		return nil
	})
	joinRaw(t, h.TokenURL(owner, session.Write)).set(wire.Update, 0, "other", "1")
	<-writing
	reader.set(wire.Update, 0, "k", "as a reader")
	time.Sleep(50 * time.Millisecond)
	must(t, admin.Grant(hosttest.Context(t), session.KeyOf(ben), session.Write))
	reader.write("k", "as a writer")
}

// A peer's key can be demoted while its recover request is on its way.
func TestRefusedRecoveryDoesNotLockTheAuthorOut(t *testing.T) {
	h := hosttest.Start(t, host.Options{})
	h.Grant(ben, session.Read)
	lost := setAttr(t, hosted(t, h), "k", "lost")
	bearer, author := joinRaw(t, h.TokenURL(ben, session.Write)), joinRaw(t, h.TokenURL(owner, session.Write))
	bearer.send(wire.Message{Type: wire.Recover, ID: 1, Data: lost})
	wantCode(t, bearer.next(wire.Refusal).Err(), errcode.NoWriteAccess)
	author.send(wire.Message{Type: wire.Recover, ID: 1, Data: lost})
	author.next(wire.Ack)
}

// The live edit's rank counts a placement that the host has lost.
func TestRemoveThatOvertakesALostMoveIsAdmitted(t *testing.T) {
	h := hosttest.Start(t, host.Options{})
	d, other := hosted(t, h), hosted(t, h)
	lost, err := other.Update(func(tx *doc.Tx) error {
		_, err := tx.Move(tx.Child(tx.Root(), 1), tx.Root(), 0)
		return err
	})
	must(t, err)
	must(t, d.Apply(lost))
	live, err := d.Update(func(tx *doc.Tx) error { return tx.Remove(tx.Child(tx.Root(), 0)) })
	must(t, err)

	c := dialRaw(t, h.TokenURL(owner, session.Write))
	c.doc = d
	c.send(wire.Message{Type: wire.Update, Data: live})
	eventually(t, "the edit is held", func() bool { return metric(t, h, `xtxp_edits_total{outcome="held"}`) == 1 })
	c.answer()
	c.settle()
}

func TestTabWhoseNewKeyLacksTheGrantIsClosed(t *testing.T) {
	h := hosttest.Start(t, host.Options{})
	h.Grant(nil, session.Read)
	c := joinRaw(t, h.TokenURL(owner, session.Write))
	c.write("k", "as the owner")
	_ = c.ws.CloseNow()

	c = resume(t, h.TokenURL(ben, session.Write), c.doc)
	c.set(wire.Update, 0, "k", "as Ben")
	c.closed(4403, errcode.NoWriteAccess)
}

// y-sweet's client sends its echo as it opens, and shows its edits as saved when that comes back.
func TestAnEchoWaitsForWhatWasWrittenOffline(t *testing.T) {
	h := hosttest.Start(t, host.Options{Limits: host.Limits{MessagesPerSecond: 1 << 20}})
	c := joinRaw(t, h.TokenURL(owner, session.Write))
	c.write("online", "1")
	_ = c.ws.CloseNow()
	setAttr(t, c.doc, "offline", "1")
	c = resume(t, h.TokenURL(owner, session.Write), c.doc)
	for version := range 30_000 { // more than may wait for the store
		c.send(wire.Message{Type: wire.Echo, Data: fmt.Append(nil, version)})
	}
	c.answer()
	if got := c.next(wire.Echo).Data; string(got) != "29999" || attr(hosted(t, h), "offline") != "1" {
		t.Errorf("echo %s came back first, and the host has %q", got, attr(hosted(t, h), "offline"))
	}
}
