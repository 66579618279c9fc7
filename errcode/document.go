package errcode

// Failures of updates, snapshots and documents.
const (
	// MalformedUpdate: the bytes are not a whole, valid update.
	MalformedUpdate Code = "malformed_update"
	// MalformedSnapshot: the bytes are not a valid snapshot or state vector.
	MalformedSnapshot Code = "malformed_snapshot"
	// ClientClash: two different edits claim the same client ID and clock.
	ClientClash Code = "client_clash"
	// InvalidClient: a client ID is 0 or not below 2^53.
	InvalidClient Code = "invalid_client"
	// LimitExceeded: the input is past a documented limit.
	LimitExceeded Code = "limit_exceeded"
	// InconsistentUpdate: a host was sent units that no editor writes, on which Yjs replicas could differ.
	InconsistentUpdate Code = "inconsistent_update"
	// PendingLimit: too much data already waits for updates that have not arrived.
	PendingLimit Code = "pending_limit"
	// UpdatesMissing: a collection was asked of a replica in which something is pending.
	UpdatesMissing Code = "updates_missing"
	// UnknownSnapshot: a snapshot names edits that the replica does not have.
	UnknownSnapshot Code = "unknown_snapshot"
	// ContentCollected: a snapshot shows content that is collected.
	ContentCollected Code = "content_collected"
	// UnknownProfile: the document's tree layer is newer than this library.
	UnknownProfile Code = "unknown_profile"
	// NoRoot: the document has no root fragment or root element of the kind asked for.
	NoRoot Code = "no_root"
)

// Failures of edits.
const (
	// InvalidOp: a JSON operation is unknown, or lacks or misspells a field.
	InvalidOp Code = "invalid_op"
	// NodeGone: the node is not in the document.
	NodeGone Code = "node_gone"
	// OutOfRange: a path, index, offset or length points past the end.
	OutOfRange Code = "out_of_range"
	// NoKey: a path names a key that a map or an object lacks.
	NoKey Code = "no_key"
	// WrongKind: the edit does not apply to this kind of node.
	WrongKind Code = "wrong_kind"
	// TopLevel: the edit would move or remove the root, or put content beside it.
	TopLevel Code = "top_level"
	// Cycle: a node cannot move into itself.
	Cycle Code = "cycle"
	// InvalidName: XML cannot hold the name.
	InvalidName Code = "invalid_name"
	// ReservedName: the name is one that the format keeps for itself.
	ReservedName Code = "reserved_name"
	// InvalidXPath: an expression is not XPath 1.0, has an unknown prefix, or gives a value of the wrong type.
	InvalidXPath Code = "invalid_xpath"
	// InvalidText: XML cannot hold the text or value.
	InvalidText Code = "invalid_text"
	// TxDone: a transaction or a view was used after its function had returned.
	TxDone Code = "tx_done"
)
