package errcode

// Failures of names, signed statements and access.
const (
	// InvalidAddress: a session's address or name is not of the allowed form.
	InvalidAddress Code = "invalid_address"
	// InvalidRequest: a key, level, trust state or nonce is not one, or a session would merge itself.
	InvalidRequest Code = "invalid_request"
	// NoSession: the document has no session of that name.
	NoSession Code = "no_session"
	// NoVersion: the session has no version of that name.
	NoVersion Code = "no_version"
	// NameTaken: another session, or another version of the session, has the name.
	NameTaken Code = "name_taken"
	// WrongSessionKind: a connection's session is given where a shared one is needed, or the reverse.
	WrongSessionKind Code = "wrong_session_kind"
	// GenesisMismatch: the two sides hold different documents.
	GenesisMismatch Code = "genesis_mismatch"
	// BadSignature: the key did not sign this statement.
	BadSignature Code = "bad_signature"
	// WrongAddress: the statement is for another host or document.
	WrongAddress Code = "wrong_address"
	// NonceUsed: the challenge has been answered before.
	NonceUsed Code = "nonce_used"
	// StaleSerial: the session has accepted a statement with this serial number or a higher one.
	StaleSerial Code = "stale_serial"
	// NotOwner: only the session's owner may do this.
	NotOwner Code = "not_owner"
	// Anonymous: the request needs a key.
	Anonymous Code = "anonymous"
	// NoReadAccess: the key may not read the session.
	NoReadAccess Code = "no_read_access"
	// NoWriteAccess: the key may not write to the session.
	NoWriteAccess Code = "no_write_access"
	// Revoked: the key had the access that it needs, and has lost it.
	Revoked Code = "revoked"
	// NotTrusted: the session has no active trust in the source.
	NotTrusted Code = "not_trusted"
)

// Failures of admission.
const (
	// ClientInUse: the client ID is bound already, or is in the document's history.
	ClientInUse Code = "client_in_use"
	// ForeignClient: new items carry a client ID that is not bound to their sender.
	ForeignClient Code = "foreign_client"
	// HeldDependency: the session builds on another that is not admitted.
	HeldDependency Code = "held_dependency"
	// MissingDependency: the session builds on edits that no other session holds.
	MissingDependency Code = "missing_dependency"
	// PrematureDelete: the session deleted or moved someone else's edits before they were made.
	PrematureDelete Code = "premature_delete"
	// ForbiddenDelete: the session destroys a node, a placement or the flag of a linked document.
	ForbiddenDelete Code = "forbidden_delete"
	// ForbiddenEdit: the session changes the document's profile, adds a second root element, or has a placement that leads into or out of the document.
	ForbiddenEdit Code = "forbidden_edit"
	// RankTooHigh: a placement's rank is above the document's count of placements.
	RankTooHigh Code = "rank_too_high"
	// RefusedLimit: too many bytes already wait for admission.
	RefusedLimit Code = "refused_limit"
	// GuestLimit: too much is already kept for keys that may not write to the document.
	GuestLimit Code = "guest_limit"
	// Discarded: the edits that waited in the session were dropped on request.
	Discarded Code = "discarded"
	// MalformedRecord: the bytes are not a session record or checkpoint of a known version.
	MalformedRecord Code = "malformed_record"
)
