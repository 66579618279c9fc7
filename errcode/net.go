package errcode

// Failures of connections, hosts and peers.
const (
	// MalformedMessage: a frame is not a message of the protocol, or comes out of turn.
	MalformedMessage Code = "malformed_message"
	// UnknownVersion: the other side speaks another version of the protocol.
	UnknownVersion Code = "unknown_version"
	// InvalidToken: a token is damaged, forged, or for another host or session.
	InvalidToken Code = "invalid_token"
	// TokenExpired: a token's time is up.
	TokenExpired Code = "token_expired"
	// AuthTimeout: a connection did not say who it is in time.
	AuthTimeout Code = "auth_timeout"
	// WrongHost: the host's name is not the one that the peer meant to sign for.
	WrongHost Code = "wrong_host"
	// WrongProfile: a Yjs client has not said that it can show a linked document.
	WrongProfile Code = "wrong_profile"
	// Denied: a host turned a connection or an edit away, and gave no code of its own.
	Denied Code = "denied"
	// TooSlow: a connection fell too far behind what it was sent.
	TooSlow Code = "too_slow"
	// Unavailable: the host is stopping, full or out of reach. Trying again may work.
	Unavailable Code = "unavailable"
	// HostNotAllowed: a trust names a host that this one may not dial.
	HostNotAllowed Code = "host_not_allowed"
	// PeerClosed: a peer was used after it was closed.
	PeerClosed Code = "peer_closed"
)
