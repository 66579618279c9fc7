package host

import (
	"cmp"
	"time"

	"github.com/xtxp/xtxp/internal/net/transfer"
)

// Limits bound what a host spends on its clients. A field left at zero takes
// the default in its comment.
type Limits struct {
	// MessageBytes is the size of the largest message from a client that has
	// access: 16 MiB. Until then it is 64 KiB. A larger one ends the connection
	// for good, unless it comes in parts, as package peer sends it.
	MessageBytes int

	// TransferBytes is the size of the largest message that comes in parts from a
	// key that may write to main: 4 GiB. For any other it is MessageBytes. A
	// larger edit is rejected. It also bounds the parts that are kept in memory
	// for all writers, so that they can go on after a lost connection.
	TransferBytes int

	// MessagesPerSecond is how fast one connection is read, after a burst of as
	// many: 5,000. A faster one is made to wait, and loses nothing.
	MessagesPerSecond int

	// Connections is the number of open WebSockets: 10,000. More get status 503.
	Connections int

	// ConnectionsPerAddress is the number of WebSockets and unfinished HTTP requests
	// of one client address: 2,000, or a fifth of Connections if that is more. More get
	// status 429. An IPv6 /64 is one address. See also [Options.TrustedProxies].
	ConnectionsPerAddress int

	// RequestsPerAddress is how many HTTP requests and new WebSockets one client address
	// may make each second, after a burst of ten times as many: 500. More get status 429.
	RequestsPerAddress int

	// SocketDocuments is the number of documents that are open on one Hocuspocus
	// socket: 256. More are refused. Each but the first counts as a connection too.
	SocketDocuments int

	// Pages is the number of open live pages, each of which costs a replica of
	// its document: 256. More are told so, and try again.
	Pages int

	// QueueBytes is how much may wait to be sent to one connection, beside its
	// largest message: 4 MiB. One that falls further behind is closed.
	QueueBytes int

	// AuthTimeout is how long a connection may take to gain access: 10 s.
	AuthTimeout time.Duration

	// WriteTimeout is how long a connection may take to accept 256 KiB, or the
	// next part of a large message: 30 s.
	WriteTimeout time.Duration

	// IdleTimeout is how long an unused document stays in memory: 1 minute.
	IdleTimeout time.Duration

	// CompactBytes is how far a document's log grows before a checkpoint is written at
	// once: 4 MiB. It also has to outgrow the last checkpoint. A shorter log gets one
	// after a few seconds, or when the document is unloaded.
	CompactBytes int
}

// Limits that no option changes.
const (
	handshakeBytes = 64 << 10 // one message, before access
	guestPartBytes = 64 << 20 // kept between connections, for all who may not write
	inFlightBytes  = 1 << 20  // a connection is not read while so much of it waits for the store
	maxPresences   = 16       // awareness clients of one connection
	closeTimeout   = 5 * time.Second
	maxUnordered   = 4096 // requests that have overtaken an earlier one
	storeTimeout   = 30 * time.Second
)

func (l Limits) withDefaults() Limits {
	return Limits{
		MessageBytes:          orDefault(l.MessageBytes, 16<<20),
		TransferBytes:         orDefault(l.TransferBytes, transfer.MaxUpdate),
		MessagesPerSecond:     orDefault(l.MessagesPerSecond, 5000),
		Connections:           orDefault(l.Connections, 10_000),
		ConnectionsPerAddress: orDefault(l.ConnectionsPerAddress, max(2000, l.Connections/5)),
		RequestsPerAddress:    orDefault(l.RequestsPerAddress, 500),
		SocketDocuments:       orDefault(l.SocketDocuments, 256),
		Pages:                 orDefault(l.Pages, 256),
		QueueBytes:            orDefault(l.QueueBytes, 4<<20),
		AuthTimeout:           orDefault(l.AuthTimeout, 10*time.Second),
		WriteTimeout:          orDefault(l.WriteTimeout, 30*time.Second),
		IdleTimeout:           orDefault(l.IdleTimeout, time.Minute),
		CompactBytes:          orDefault(l.CompactBytes, 4<<20),
	}
}

func orDefault[T int | time.Duration](v, otherwise T) T { return cmp.Or(max(v, 0), otherwise) }
