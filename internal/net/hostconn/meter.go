package hostconn

import (
	"sync"
	"time"
)

const reportEvery = 250 * time.Millisecond

// Progress counts the bytes of the large messages that are on their way.
type Progress struct {
	Sent, ToSend        int64
	Received, ToReceive int64 // ToReceive is 0 if the size is not known
}

// A meter reports the start and the end of each transfer, where it stood at the
// end, and a few steps a second in between.
type meter struct {
	report func(Progress) // may be nil

	mu        sync.Mutex
	now, told Progress
	at        time.Time
	closed    bool
}

// sent and received take (0, 0), or done equal to total, for the end.
func (m *meter) sent(done, total int64)     { m.set(&m.now.Sent, &m.now.ToSend, done, total) }
func (m *meter) received(done, total int64) { m.set(&m.now.Received, &m.now.ToReceive, done, total) }

func (m *meter) set(doneField, totalField *int64, done, total int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	starts := *doneField == 0 && *totalField == 0
	if done > 0 || total > 0 {
		*doneField, *totalField = done, total
	}
	if starts || done == total || time.Since(m.at) >= reportEvery {
		m.tell()
	}
	if done == total {
		*doneField, *totalField = 0, 0
		m.tell()
	}
}

// close ends both directions. Nothing is reported after it.
func (m *meter) close() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.tell()
	m.now = Progress{}
	m.tell()
	m.closed = true
}

func (m *meter) tell() {
	if m.report != nil && m.now != m.told && !m.closed {
		m.told, m.at = m.now, time.Now()
		m.report(m.now)
	}
}
