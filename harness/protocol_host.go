package harness

import (
	"errors"
	"fmt"
	"slices"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/crdt/yrs"
	"github.com/xtxp/xtxp/session"
)

// A hostRequest holds the fields that only the requests on sessions have.
type hostRequest struct {
	Address       session.Address     `json:"address,omitzero"`
	Caps          *hostCaps           `json:"caps,omitzero"`
	Key           *session.Key        `json:"key,omitzero"`
	To            *session.Key        `json:"to,omitzero"`
	Session       string              `json:"session,omitzero"`
	Source        string              `json:"source,omitzero"`
	SourceAddress session.Address     `json:"source_address,omitzero"`
	Level         *session.Level      `json:"level,omitzero"`
	State         *session.TrustState `json:"state,omitzero"`
	Serial        uint64              `json:"serial,omitzero"`
	Version       uint64              `json:"version,omitzero"`
	Signature     Hex                 `json:"signature,omitzero"`
	Claim         bool                `json:"claim,omitzero"`
	ReadOnly      bool                `json:"read_only,omitzero"`
	Recover       bool                `json:"recover,omitzero"`
	Copied        bool                `json:"copied,omitzero"`
	Shows         uint64              `json:"shows,omitzero"`
	Reserved      []uint64            `json:"reserved,omitzero"`
	GenesisHash   string              `json:"genesis_hash,omitzero"`
	Bindings      []hostBinding       `json:"bindings,omitzero"`
	Nonce         Hex                 `json:"nonce,omitzero"`
	Token         string              `json:"token,omitzero"`
	Now           int64               `json:"now,omitzero"`
}

// A hostAnswer holds the fields that only the answers on sessions have.
type hostAnswer struct {
	Status     *session.Status     `json:"status,omitzero"`
	Cause      string              `json:"cause,omitzero"`
	CauseKey   session.Key         `json:"cause_key,omitzero"`
	Admits     []string            `json:"admits,omitzero"`
	Relayed    []Hex               `json:"relayed,omitzero"`
	Duplicates map[string][]nodeID `json:"duplicates,omitzero"`

	Digest      Hex            `json:"digest,omitzero"`
	Serial      *uint64        `json:"serial,omitzero"`
	Level       *session.Level `json:"level,omitzero"`
	GenesisHash string         `json:"genesis_hash,omitzero"`
	Bindings    []hostBinding  `json:"bindings,omitzero"`
	Copied      bool           `json:"copied,omitzero"`
	Revisions   []hostRevision `json:"revisions,omitzero"`
	Expires     *int64         `json:"expires,omitzero"`
	Key         *session.Key   `json:"key,omitzero"`
}

type hostCaps struct {
	WaitingPerKey   int `json:"waiting_per_key,omitzero"`
	Waiting         int `json:"waiting,omitzero"`
	StoredPerGuest  int `json:"stored_per_guest,omitzero"`
	StoredForGuests int `json:"stored_for_guests,omitzero"`
	GuestLinks      int `json:"guest_links,omitzero"`
	Forks           int `json:"forks,omitzero"`
}

func capsOf(l session.Limits) *hostCaps {
	return &hostCaps{l.WaitingPerKey, l.Waiting, l.StoredPerGuest, l.StoredForGuests, l.GuestLinks, l.Forks}
}

func (c *hostCaps) limits() session.Limits {
	return session.Limits{
		WaitingPerKey: c.WaitingPerKey, Waiting: c.Waiting,
		StoredPerGuest: c.StoredPerGuest, StoredForGuests: c.StoredForGuests, GuestLinks: c.GuestLinks, Forks: c.Forks,
	}
}

type hostBinding struct {
	Client    uint64          `json:"client"`
	Address   session.Address `json:"address"`
	Key       session.Key     `json:"key"`
	Signature Hex             `json:"signature"`
}

func bindingsToWire(bindings []session.Binding) []hostBinding {
	list := []hostBinding{}
	for _, b := range bindings {
		list = append(list, hostBinding{b.Client, b.Session, b.Key, b.Signature})
	}
	return list
}

func bindingsFromWire(list []hostBinding) (bindings []session.Binding) {
	for _, b := range list {
		bindings = append(bindings, session.Binding{Client: b.Client, Session: b.Address, Key: b.Key, Signature: b.Signature})
	}
	return bindings
}

type hostRevision struct {
	Key  session.Key `json:"key"`
	Kind string      `json:"kind"`
	Name string      `json:"name"`
	Path []int       `json:"path"`
	At   string      `json:"at,omitzero"`
	Attr string      `json:"attribute,omitzero"`
	Old  string      `json:"old,omitzero"`
	New  string      `json:"new,omitzero"`
}

// toWire returns the line that asks for r.
func toWire(r session.Request) (request, error) {
	switch r := r.(type) {
	case session.Binding:
		return request{Do: "host_bind", Client: &r.Client, Host: &hostRequest{Address: r.Session, Key: &r.Key, Signature: r.Signature}}, nil
	case session.Grant:
		return request{Do: "host_grant", Host: &hostRequest{Address: r.Session, Key: &r.Signer, To: &r.To, Level: &r.Level, Serial: r.Serial, Signature: r.Signature}}, nil
	case session.Trust:
		return request{Do: "host_trust", Host: &hostRequest{Address: r.Session, Key: &r.Signer, SourceAddress: r.Source, State: &r.State, Serial: r.Serial, Signature: r.Signature}}, nil
	case session.Edit:
		fields := hostRequest{Session: r.Parent, Key: &r.By, Claim: r.Claim, ReadOnly: r.ReadOnly, Recover: r.Recover, Shows: r.Client, Reserved: reservedIn(r)}
		return request{Do: "host_edit", Name: r.Session, Update: present(r.Update), Host: &fields}, nil
	case session.Fork:
		return request{Do: "host_fork", Name: r.Name, Snapshot: r.At, Host: &hostRequest{Session: r.Parent, Key: &r.By, GenesisHash: r.Genesis}}, nil
	case session.Merge:
		return request{Do: "host_merge", Host: &hostRequest{Session: r.Target, Source: r.Source, Key: &r.By, Version: r.Version}}, nil
	case session.Discard:
		return request{Do: "host_discard", Host: &hostRequest{Session: r.Session, Key: &r.By}}, nil
	case session.DiscardFork:
		return request{Do: "host_discard_fork", Host: &hostRequest{Session: r.Name, Key: &r.By}}, nil
	case session.Collect:
		return request{Do: "host_collect", Host: &hostRequest{Key: &r.By}}, nil
	case session.MakeVersion:
		return request{Do: "host_make_version", Name: r.Name, Host: &hostRequest{Session: r.Session, Key: &r.By}}, nil
	case session.DropVersion:
		return request{Do: "host_drop_version", Name: r.Name, Host: &hostRequest{Session: r.Session, Key: &r.By}}, nil
	case session.RestoreVersion:
		return request{Do: "host_restore_version", Name: r.Name, Host: &hostRequest{Session: r.Session, Key: &r.By}}, nil
	case session.Import:
		fields := hostRequest{Session: r.Target, SourceAddress: r.Source, GenesisHash: r.Feed.Genesis, Copied: r.Feed.Copied, Bindings: bindingsToWire(r.Feed.Bindings)}
		return request{Do: "host_import", Update: present(r.Feed.Update), Snapshot: r.Feed.Inherited, Host: &fields}, nil
	}
	return request{}, fmt.Errorf("the protocol has no request for a %T", r)
}

// reservedIn returns the clients of an edit's update that its sender may not claim.
func reservedIn(e session.Edit) (clients []uint64) {
	var u yrs.Update
	if e.Reserve == nil || u.Decode(e.Update) != nil {
		return nil
	}
	for _, section := range u.Sections {
		if e.Reserve(section.Client) != nil {
			clients = append(clients, section.Client)
		}
	}
	return clients
}

func (h hostRequest) reserve(client uint64) error {
	if slices.Contains(h.Reserved, client) {
		return errcode.ForeignClient.Errorf("client ID %d is in use on another connection", client)
	}
	return nil
}

// fromWire is the reverse of toWire. It returns nil for a line that is no such request.
func fromWire(q request, h hostRequest) session.Request {
	key := orZero(h.Key)
	switch q.Do {
	case "host_bind":
		return session.Binding{Client: orZero(q.Client), Session: h.Address, Key: key, Signature: h.Signature}
	case "host_grant":
		return session.Grant{To: orZero(h.To), Level: orZero(h.Level), Session: h.Address, Serial: h.Serial, Signer: key, Signature: h.Signature}
	case "host_trust":
		return session.Trust{Session: h.Address, Source: h.SourceAddress, State: orZero(h.State), Serial: h.Serial, Signer: key, Signature: h.Signature}
	case "host_edit":
		return session.Edit{Session: q.Name, Parent: h.Session, By: key, Update: q.Update, Claim: h.Claim, ReadOnly: h.ReadOnly, Recover: h.Recover, Client: h.Shows, Reserve: h.reserve}
	case "host_fork":
		return session.Fork{Name: q.Name, Parent: h.Session, By: key, At: q.Snapshot, Genesis: h.GenesisHash}
	case "host_merge":
		return session.Merge{Source: h.Source, Target: h.Session, By: key, Version: h.Version}
	case "host_discard":
		return session.Discard{Session: h.Session, By: key}
	case "host_discard_fork":
		return session.DiscardFork{Name: h.Session, By: key}
	case "host_collect":
		return session.Collect{By: key}
	case "host_make_version":
		return session.MakeVersion{Session: h.Session, Name: q.Name, By: key}
	case "host_drop_version":
		return session.DropVersion{Session: h.Session, Name: q.Name, By: key}
	case "host_restore_version":
		return session.RestoreVersion{Session: h.Session, Name: q.Name, By: key}
	case "host_import":
		feed := session.Feed{Genesis: h.GenesisHash, Update: q.Update, Inherited: q.Snapshot, Copied: h.Copied, Bindings: bindingsFromWire(h.Bindings)}
		return session.Import{Target: h.Session, Source: h.SourceAddress, Feed: feed}
	}
	return nil
}

func orZero[T any](p *T) (value T) {
	if p != nil {
		value = *p
	}
	return value
}

// blame returns an error that names the session and the key that the answer does.
func (h *hostAnswer) blame(code errcode.Code, message string) error {
	return &blamed{message, &session.Error{Code: code, Session: h.Cause, Key: h.CauseKey}}
}

type blamed struct {
	message string
	cause   *session.Error
}

func (b *blamed) Error() string { return fmt.Sprintf("%s: %s", string(b.cause.Code), b.message) }
func (b *blamed) Unwrap() error { return b.cause }

// causeOf is the reverse of blame. It is nil for an error that blames nothing.
func causeOf(err error) *hostAnswer {
	if cause, ok := errors.AsType[*session.Error](err); ok {
		return &hostAnswer{Cause: cause.Session, CauseKey: cause.Key}
	}
	return nil
}
