package host

import (
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/crdt/yrs"
	"github.com/xtxp/xtxp/internal/net/wire"
	"github.com/xtxp/xtxp/session"
)

// stock is what a host knows of a client that speaks only Yjs's protocol. Such a client
// names neither its document nor what it can show, so the host finds out before they sync.
type stock struct {
	showsLinked bool
	keepsCount  bool // it is told its level, and shows which edits are not saved
	met         bool // its first sync message has come
	resumes     bool // it was the state vector of a replica with content, whose sync step 2 is still to come
	// doubted is the state vector that waits for an answer until the client has sent its genesis.
	doubted []byte
	asked   int // how many sync steps 1 it has yet to answer
	tries   int // how many have not helped its edits in
}

func newStock(r *http.Request) stock {
	return stock{showsLinked: r.URL.Query().Get(wire.TreeParameter) == wire.LinkedTree}
}

var errWrongProfile = errcode.WrongProfile.Errorf("this document has real moves, which Yjs alone shows wrongly: "+
	"use the xtxp JavaScript module, whose params() adds %s=%s to the URL, or serve the document in the plain profile (--plain)",
	wire.TreeParameter, wire.LinkedTree)

// checkProfile fails if the client would show the session wrongly. The room is locked.
func (c *conn) checkProfile() error {
	if c.greeted.Load() || c.showsLinked || !c.room.m.Linked(c.address.Name) {
		return nil
	}
	return errWrongProfile
}

// hearsUpdates reports whether the client is known to hold this document, or none.
func (c *conn) hearsUpdates() bool { return c.welcomed || c.met && c.doubted == nil }

// owesEdits reports whether the client has yet to send what it may have written while it was away.
func (c *conn) owesEdits() bool { return c.doubted != nil || c.resumes }

// meet checks a client at its first sync message. The room is locked.
func (c *conn) meet() error {
	if c.met {
		return nil
	}
	c.met = true
	return c.checkProfile()
}

// openStock starts the sync with a client that has just gained access. The room is locked.
func (c *conn) openStock() error {
	if err := c.askForEdits(); err != nil {
		return err
	}
	if present := c.audience.present(); len(present) > 0 {
		c.send(wire.AwarenessMessage(present...))
	}
	return nil
}

// askWriter asks a client whose level has changed for the edits that it may now make. The room is locked.
func (c *conn) askWriter() error {
	if c.level < session.Write {
		return nil
	}
	return c.askForEdits()
}

// handleStock acts on a Yjs message that is no edit.
func (c *conn) handleStock(m wire.Message) error {
	switch m.Type {
	case wire.Step1:
		return c.answerStep1(m)
	case wire.Awareness:
		entries, err := wire.ParseAwareness(m.Data)
		if err != nil {
			return err
		}
		c.hear(entries...)
	case wire.Query:
		c.room.mu.Lock()
		defer c.room.mu.Unlock()
		c.send(wire.AwarenessMessage(c.audience.present()...))
	}
	return nil
}

func (c *conn) answerStep1(m wire.Message) error {
	c.room.mu.Lock()
	defer c.room.mu.Unlock()
	first := !c.met && !c.greeted.Load()
	err := c.meet()
	if err == nil && first {
		c.resumes = len(m.Data) > 1 && c.asked > 0
		err = c.doubt(m.Data)
	}
	if err != nil || c.doubted != nil {
		return err
	}
	return c.sendStep2(m.Data)
}

func (c *conn) sendStep2(stateVector []byte) error {
	m, err := c.audience.step2(c.view(), stateVector)
	if err == nil {
		c.client.send(m)
	}
	return err
}

func (c *conn) otherGenesis() error {
	return errcode.GenesisMismatch.Errorf("%v is another document than this replica: start from an empty one", c.address)
}

// doubt asks a client for its genesis, unless its state vector settles which document it has.
// An imported genesis is by client 0, and any other writer belongs to one document.
func (c *conn) doubt(stateVector []byte) error {
	theirs, err := doc.ParseStateVector(stateVector)
	if err != nil || theirs[0] == 0 {
		return err
	}
	ours, err := c.room.m.Vouched(c.address.Name, c.key)
	if err != nil {
		return err
	}
	if theirs[0] != ours[0] {
		return c.otherGenesis()
	}
	for client, clock := range theirs {
		if client != 0 && clock > 0 && ours[client] > 0 {
			return nil
		}
	}
	delete(ours, 0)
	c.doubted = stateVector
	c.limitReads(2 * c.room.m.GenesisSize()) // edits cut its items
	c.asked++
	c.send(wire.Message{Type: wire.Step1, Data: ours.Bytes()})
	time.AfterFunc(c.h.limits.WriteTimeout+time.Duration(c.room.m.GenesisSize())*slowByte, c.giveUpDoubt)
	return nil
}

// slowByte is how long a byte takes on the slowest link that is waited for.
const slowByte = 100 * time.Microsecond

func (c *conn) giveUpDoubt() {
	c.room.mu.Lock()
	defer c.room.mu.Unlock()
	if c.doubted != nil {
		c.close(errcode.AuthTimeout.Errorf("the client has not answered the sync step 1 that asks for its genesis"))
	}
}

// settleDoubt reports whether a message is the sync step 2 with the client's genesis, and fails if
// that is another. Edits before it can be dropped, since it has them too. The room is locked.
func (c *conn) settleDoubt(m wire.Message) (settled bool, err error) {
	var u yrs.Update
	if m.Type != wire.Step2 {
		return false, nil
	}
	if err := u.Decode(m.Data); err != nil || !u.Holds(yrs.ID{}) {
		return false, err
	}
	if !c.room.m.HasGenesis(m.Data) {
		return false, c.otherGenesis()
	}
	stateVector := c.doubted
	c.doubted = nil
	c.limitReads(0)
	return true, c.sendStep2(stateVector)
}

// askForEdits makes a Yjs client send all that the session lacks.
func (c *conn) askForEdits() error {
	sv, err := c.room.m.Vouched(c.address.Name, c.key)
	if err == nil {
		c.asked++
		c.send(wire.Message{Type: wire.Step1, Data: sv.Bytes()})
	}
	return err
}

// mendable lists the reasons for a hold that the rest of a client's replica may lift.
var mendable = []errcode.Code{errcode.MissingDependency, errcode.HeldDependency, errcode.PrematureDelete, errcode.RankTooHigh}

// maxTries is how often a client is asked again for what its edits build on.
const maxTries = 3

// tell lets a Yjs client know that its edits are not admitted. It only prints a denial,
// and shows itself as synced. So a writer is asked for what is missing, or else is closed.
func (c *conn) tell(err error) {
	err = c.nameReader(err)
	if c.keepsCount && c.level < session.Write && wire.Final(err) && !errors.Is(err, errcode.MalformedUpdate) {
		c.client.deny(err) // so it may go on reading
		return
	}
	if wire.Final(err) && c.level < c.access.Level {
		// A writer who has become a reader may have typed as a writer.
		lack := c.room.m.Authorize(c.address.Name, c.key, session.Write)
		if errors.Is(lack, errcode.Revoked) {
			err = lack
		} else if lack != nil && c.changedKey() { // so its edits are not even kept for review
			c.close(lack)
			return
		}
	}
	code := errcode.Of(err)
	incomplete := slices.Contains(mendable, code)
	switch writer := c.level == session.Write; {
	case writer && (code == errcode.NoWriteAccess || code == errcode.Revoked): // a grant in the same commit has asked for the edit again
	case !wire.Final(err) || errors.Is(err, errcode.MalformedUpdate) || errors.Is(err, errcode.Revoked):
		c.close(err)
	case !writer && code != c.told:
		c.told = code
		c.client.deny(err)
	case !writer || incomplete && c.asked > 0:
	case errors.Is(c.waiting.Err, errcode.ClientClash): // a new session is not spoilt, and rejects a true clash
		c.close(errcode.Unavailable.Errorf("the connection's session cannot be merged: %v", c.waiting.Err))
	case incomplete && c.tries < maxTries:
		c.askAgain()
	default:
		c.close(err)
	}
}

// changedKey reports whether the ID that the client shows is bound to another key.
func (c *conn) changedKey() bool {
	binding, bound := c.room.m.Bound(c.shown)
	return c.shown != 0 && bound && binding.Key != c.key && !binding.Secondhand
}

func (c *conn) askAgain() {
	c.tries++
	if err := c.askForEdits(); err != nil {
		c.close(err)
	}
}

// supersede drops a writer's held edits as a sync step 2 arrives, which has them too. They may
// have named clocks that the session had lost, and would then be held as premature.
func (c *conn) supersede() {
	if c.level < session.Write || c.waiting.Status != session.Held {
		return
	}
	c.waiting = session.Outcome{}
	c.room.submit(session.Discard{Session: c.own, By: c.key}, func(session.Outcome) {})
	if c.tries < maxTries {
		c.askAgain() // one of them may be newer than the step 2, and have overtaken it
	}
}
