// Package session decides whose edits enter which line of a document's history.
//
// A session is a line of history, as a branch is in git. A document starts with
// the shared session [Main], and a [Fork] makes another. Every connection edits
// in a small session of its own, which merges into the shared one by itself
// while its key may write there. Otherwise the whole session waits: it can be
// previewed, redlined and admitted later, and it holds nobody else up.
//
// A [Machine] holds all sessions of one document. It has no I/O, clock or
// goroutine. Start with [New] and [Machine.Do]. A program that must survive a
// crash, or agree with other processes, splits each step in two:
// [Machine.Prepare] verifies a request and returns a record to append to a log,
// and [Machine.Apply] decides the record once it is durable. Machines that
// apply the same records in the same order reach the same state.
//
// A user is an Ed25519 [Key]. Only identity steps are signed: [Challenge],
// [Binding], [Grant], [Trust] and [Token]. The other requests name their sender
// in a field By, which the caller vouches for.
//
// Queries such as [Machine.Doc], [Machine.Diff] and [Machine.Info] check nobody's
// access: call [Machine.Authorize] first. They give deleted content too, which a
// [View] keeps from the keys that may not write to Main, and a [Collect] drops.
package session
