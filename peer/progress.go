package peer

import "github.com/xtxp/xtxp/internal/net/hostconn"

// Progress counts the bytes of the large message that is on its way to the host,
// and of the one that is on its way from it. It is zero while there is none. A
// transfer that goes on after a lost connection starts at what had arrived.
type Progress struct {
	Sent, ToSend        int64 // ToSend is the whole size
	Received, ToReceive int64 // ToReceive is 0 if the host does not give the size
}

// transfers is how a peer's large messages stand. The peer's lock guards it.
type transfers struct {
	progress Progress
	latest   Progress // the last that was not zero
	headway  bool     // some part has arrived that had not before
}

func (o Options) tellProgress(now hostconn.Progress) {
	if o.OnProgress != nil {
		o.OnProgress(Progress(now))
	}
}

func (p *Peer) progressed(now hostconn.Progress) {
	p.mu.Lock()
	p.progress = Progress(now)
	if p.progress != (Progress{}) {
		p.headway = p.headway || now.Sent > p.latest.Sent || now.Received > p.latest.Received
		p.latest = p.progress
	}
	p.changed.Broadcast()
	p.mu.Unlock()
	p.options.tellProgress(now)
}

// takeHeadway reports whether a transfer has got further since the last call. A
// connection that did that much has worked, so the next need not wait.
func (t *transfers) takeHeadway() bool {
	headway := t.headway
	t.headway = false
	return headway
}
