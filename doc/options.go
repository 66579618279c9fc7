package doc

// A Profile is a way of writing moves and removals. It is chosen when a
// document is created, and travels with it.
type Profile uint8

const (
	// Linked moves a node by a placement, a small element. The node keeps its ID, and edits
	// made to it meanwhile. Any Yjs server relays such a document, but a Yjs
	// client needs this project's JavaScript module to show it.
	Linked Profile = iota
	// Plain moves a node by copying and deleting it, as any Yjs client understands.
	// An edit concurrent with a move is lost, and two concurrent moves leave two copies.
	Plain
)

// String returns "linked" or "plain".
func (p Profile) String() string {
	if p == Linked {
		return "linked"
	}
	return "plain"
}

// An Option configures a new [Doc].
type Option func(*options)

type options struct {
	client       uint64
	fixedClient  bool
	clock        uint32 // how far this replica itself has used a random client ID
	profile      Profile
	root         string
	pendingLimit int
}

// WithClient sets the client ID, as [Doc.SetClient] does. An invalid one makes edits fail.
func WithClient(id uint64) Option {
	return func(o *options) { o.client, o.fixedClient = id, true }
}

// WithProfile sets the profile of a document that this replica creates. The default is [Linked].
func WithProfile(p Profile) Option { return func(o *options) { o.profile = p } }

// WithRoot opens another root fragment than "xmesh", such as "default" or
// "prosemirror". It may hold any number of top-level nodes, and is edited as [Plain].
func WithRoot(name string) Option { return func(o *options) { o.root = name } }

// WithPendingLimit sets how many bytes of memory may wait for updates that
// have not arrived. The default is 256 MiB.
func WithPendingLimit(bytes int) Option { return func(o *options) { o.pendingLimit = bytes } }
