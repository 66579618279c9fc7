package simulation

import (
	"context"
	"fmt"
	"log/slog"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
)

// A history lists the steps taken and what the hosts logged. Few are read, so lines are formatted late.
type history struct {
	mu    sync.Mutex
	lines []line
	ended bool
	taken map[string]int // how often each kind of step had an effect
}

type line struct {
	at   time.Time
	text func() string
}

func (h *history) add(text func() string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !h.ended {
		h.lines = append(h.lines, line{time.Now(), text})
	}
}

func (h *history) note(format string, args ...any) {
	h.add(func() string { return fmt.Sprintf(format, args...) })
}

func (h *history) end() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.ended = true
}

// maxRepeats keeps a client that reconnects for ever from filling the report.
const maxRepeats = 6

var identifier = regexp.MustCompile(`[0-9a-f]{8}[0-9a-f-]*`)

func (h *history) String() string {
	var b strings.Builder
	repeats := map[string]int{} // of a host's lines since the last step
	for _, l := range h.lines {
		text := l.text()
		if !strings.HasPrefix(text, " ") {
			clear(repeats)
		}
		kind := identifier.ReplaceAllString(text, "")
		repeats[kind]++
		if repeats[kind] == maxRepeats {
			text += " (and perhaps more often)"
		}
		if repeats[kind] <= maxRepeats {
			fmt.Fprintf(&b, "%9.4fs %s\n", l.at.Sub(h.lines[0].at).Seconds(), text)
		}
	}
	return b.String()
}

// A hostLog is a [slog.Handler] that writes to a history.
type hostLog struct {
	*history
	host  int
	attrs []slog.Attr
}

func (hostLog) Enabled(context.Context, slog.Level) bool { return true }
func (l hostLog) WithGroup(string) slog.Handler          { return l }

func (l hostLog) WithAttrs(attrs []slog.Attr) slog.Handler {
	l.attrs = slices.Concat(l.attrs, attrs)
	return l
}

func (l hostLog) Handle(_ context.Context, record slog.Record) error {
	record = record.Clone()
	record.AddAttrs(l.attrs...)
	l.add(func() string {
		text := fmt.Sprintf("    host%d: %s", l.host, record.Message)
		for attr := range record.Attrs {
			switch attr.Key {
			case "session", "document", "request": // long, and known from the steps
			case "connection", "key":
				text += fmt.Sprintf(" %s=%.8s", attr.Key, attr.Value)
			default:
				text += " " + attr.String()
			}
		}
		return text
	})
	return nil
}
