package session

import (
	"fmt"
	"time"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/tree"
)

// A Request is an [Edit], [Fork], [Merge], [Discard], [DiscardFork], [Import], [Binding], [Grant],
// [Trust], [MakeVersion], [DropVersion], [RestoreVersion], [Collect], [Enrol] or [Told], or what [At] makes of one.
type Request interface {
	// prepare verifies the request. It returns a record of no kind if there is nothing to do.
	prepare(*Machine) (record, error)
}

// At gives a request the time of its arrival, since a machine has no clock. It becomes that of
// each edit that the request admits, or of the version that it makes, to the second.
func At(t time.Time, r Request) Request { return timed{r, t} }

type timed struct {
	Request
	time time.Time
}

func (t timed) prepare(m *Machine) (record, error) {
	r, err := t.Request.prepare(m)
	r.time = secondsOf(t.time)
	return r, err
}

// imposed is a request that needs no proof of who makes it.
type imposed struct{ Request }

func (i imposed) prepare(m *Machine) (record, error) {
	switch r := i.Request.(type) {
	case timed:
		return timed{imposed{r.Request}, r.time}.prepare(m)
	case interface {
		record(*Machine) (record, error)
	}:
		return r.record(m)
	}
	return record{}, errcode.InvalidRequest.Errorf("a %T is no grant, trust or collection", i.Request)
}

// An Edit is an update that arrives on a connection.
type Edit struct {
	// Session is the connection's own session, named with a UUID. It begins with its first new edit.
	Session string
	// Parent is the shared session that the connection opened.
	Parent string
	By     Key
	Update []byte
	// Claim binds the update's unused client IDs to By, for a client that cannot sign.
	Claim bool
	// Client is the ID that the sender shows as its own, if it shows one. Any other that it
	// claims may be someone else's, so the claim keeps no writer from sending the same edits.
	Client uint64
	// Recover lets a writer send edits under IDs that are not its own, as it must when the
	// document has lost them. Reserve should then refuse the IDs whose owners are present.
	Recover bool
	// ReadOnly rejects anything new, for the bearer of a read token.
	ReadOnly bool
	// Review makes the edit wait as a reader's does, whatever By may do, and later grants admit nothing of it.
	// A [Merge] does, or an edit without Review in the same session.
	Review bool
	// Blind says that the sender is not shown deleted content, even if By may be, and so must not guess it.
	Blind bool
	// Reserve, if set, is called by [Machine.Prepare] for each client ID of the new items,
	// unless it is By's own. An error rejects the edit. Anonymous writers share one key,
	// so no ID is their own, and only this can keep them apart.
	Reserve func(client uint64) error
}

// A Fork starts a shared session that By owns, and to which nobody else has access yet.
// It needs [Read] on Parent.
type Fork struct {
	Name, Parent string
	By           Key
	// At is the encoding of a snapshot in Parent's history, or empty for now.
	At []byte
	// Genesis, unless empty, must be [Machine.Genesis].
	Genesis string
}

// A Merge admits Source's edits to Target, whoever made them. It needs [Read] on
// Source and [Write] on Target. If it is held, it carries on when it can.
type Merge struct {
	Source, Target string
	By             Key
	// Version is the [Info.Version] that was reviewed: later edits are left out.
	// Zero means all that Source has when the request is prepared.
	Version uint64
}

// A Discard drops the edits that wait in a connection's session, so that they no
// longer count towards [Limits]. By must own the session or its parent. If it is
// not their author, the author cannot bring them back by sending them again.
type Discard struct {
	Session string
	By      Key
}

// An Import merges a feed from another host into Target, which must have an
// active trust in Source. It is accepted or rejected, never kept waiting.
type Import struct {
	Target string
	Source Address
	Feed   Feed
}

// A Feed is what [Machine.Export] sends to a session that trusts this one.
type Feed struct {
	Genesis string `json:"genesis"`
	Update  []byte `json:"update"`
	// Inherited is the snapshot at which the source forked, which the target must hold already.
	Inherited []byte `json:"inherited,omitempty"`
	// Copied tells that some of the items were sent by another key than their binding's.
	Copied bool `json:"copied,omitempty"`
	// Bindings has the original binding of each client with items in Update.
	Bindings []Binding `json:"bindings,omitempty"`
}

// An Outcome is the decision on a record, and all that followed from it.
type Outcome struct {
	Status Status
	// Err says why the status is not Accepted.
	Err error
	// Gains lists the updates that entered shared sessions, in order.
	Gains []Gain
	// Changed lists the other waiting merges whose status changed, or the reason for which they are held.
	Changed []Change
	// Access names the session whose grants or trusts changed, or that was discarded, if any.
	Access string
	// Collected tells that a [Collect] is done. The log has the dropped content until a checkpoint replaces it.
	Collected bool
	// Duplicates lists the target's duplicate ids after an accepted [Merge].
	Duplicates []Duplicate
}

// A Gain is an update to relay to the readers of a shared session.
type Gain struct {
	Session string
	// From is the name of the session that it came from, or its address on another host.
	From   string
	Author Key
	// Update holds only what is new to Session. It never changes, and must not be changed.
	// It may have content that is deleted already: see [View.Relay].
	Update []byte
}

// A Change is the new status of a session's merge into Target.
type Change struct {
	Session, Target string
	Status          Status
	Err             error
	// Automatic tells a connection's own merge into its parent, which speaks for all
	// of its edits, from a [Merge] or a trust, which may take only some.
	Automatic bool
}

// A Duplicate is a value of id or xml:id that several elements have.
type Duplicate struct {
	Value string    `json:"value"`
	Nodes []tree.ID `json:"nodes"` // in document order
}

// An Error is a refusal, with the session and the key that caused it.
type Error struct {
	Code errcode.Code
	// Session is the session that is closed to Key, or for [errcode.HeldDependency]
	// the one that is not admitted.
	Session string
	// Key is the sender's, or for [errcode.ClientInUse] and [errcode.ForeignClient]
	// the one that holds the client ID.
	Key Key

	message string
}

func refusal(code errcode.Code, session string, key Key, format string, args ...any) error {
	return &Error{code, session, key, fmt.Sprintf(format, args...)}
}

// Error returns "code: message".
func (e *Error) Error() string { return string(e.Code) + ": " + e.message }

// Unwrap returns the code.
func (e *Error) Unwrap() error { return e.Code }
