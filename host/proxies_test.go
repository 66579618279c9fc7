package host

import (
	"net/http"
	"net/netip"
	"strings"
	"testing"
	"time"
)

func forwarded(peer string, lines ...string) *http.Request {
	return &http.Request{RemoteAddr: peer, Header: http.Header{"X-Forwarded-For": lines}}
}

func TestTheClientIsTheLastAddressThatIsNoTrustedProxy(t *testing.T) {
	type list = []string
	for _, c := range []struct {
		name    string
		trusted list
		peer    string
		lines   list
		want    string
	}{
		{"no proxy", nil, "203.0.113.1:9", nil, "203.0.113.1"},
		{"a stranger's header", nil, "203.0.113.1:9", list{"198.51.100.1, 10.0.0.1"}, "203.0.113.1"},
		{"one proxy", nil, "127.0.0.1:9", list{"203.0.113.1"}, "203.0.113.1"},
		{"a header from before the proxy", nil, "[::1]:9", list{"198.51.100.1, 10.0.0.1, 203.0.113.1"}, "203.0.113.1"},
		{"garbage from before the proxy", nil, "[::1]:9", list{`"<,>", 203.0.113.1`}, "203.0.113.1"},
		{"a chain", nil, "10.0.0.1:9", list{"203.0.113.1,192.168.0.1 ,\t100.64.0.1, fd00::1"}, "203.0.113.1"},
		{"a line for each proxy", nil, "10.0.0.1:9", list{"198.51.100.1", "203.0.113.1", "172.16.0.1"}, "203.0.113.1"},
		{"empty elements", nil, "10.0.0.1:9", list{",203.0.113.1, ,", ""}, "203.0.113.1"},
		{"a port", nil, "10.0.0.1:9", list{"203.0.113.1:4711"}, "203.0.113.1"},
		{"IPv6", nil, "10.0.0.1:9", list{"2001:DB8::1"}, "2001:db8::1"},
		{"IPv6 in brackets", nil, "10.0.0.1:9", list{"[2001:db8::1]"}, "2001:db8::1"},
		{"IPv6 with a port", nil, "10.0.0.1:9", list{"[2001:db8::1]:4711"}, "2001:db8::1"},
		{"a zone", nil, "[fe80::1%eth0]:9", list{"2001:db8::1%x"}, "2001:db8::1"},
		{"mapped IPv4", nil, "[::ffff:10.0.0.1]:9", list{"::ffff:203.0.113.1"}, "203.0.113.1"},
		{"translated IPv4", nil, "[64:ff9b::cb00:7101]:9", nil, "203.0.113.1"},
		{"a proxy that does not know", nil, "10.0.0.1:9", list{"198.51.100.1, unknown, 10.0.0.2"}, "10.0.0.2"},
		{"a proxy that does not say", nil, "10.0.0.1:9", nil, "10.0.0.1"},
		{"a Unix socket", list{"192.0.2.1"}, "@", list{"203.0.113.1"}, "203.0.113.1"},
		{"a Unix socket with no header", nil, "@", nil, "@"},
		{"a peer that middleware has rewritten", nil, "203.0.113.1", list{"198.51.100.1"}, "203.0.113.1"},
		{"a CDN that is not listed", nil, "10.0.0.1:9", list{"203.0.113.1, 192.0.2.7"}, "192.0.2.7"},
		{"a CDN that is listed", list{"private", "192.0.2.0/24"}, "10.0.0.1:9", list{"203.0.113.1, 192.0.2.7"}, "203.0.113.1"},
		{"a list replaces the default", list{"10.0.0.1"}, "10.0.0.1:9", list{"203.0.113.1, 10.0.0.2"}, "10.0.0.2"},
	} {
		p, err := parseProxies(c.trusted)
		if err != nil {
			t.Fatal(err)
		}
		if got := p.remote(forwarded(c.peer, c.lines...)); got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}

// Nothing that a client writes in the header changes who it is, with or without a proxy.
func FuzzForwardedFor(f *testing.F) {
	for _, seed := range []string{"", "198.51.100.1", "10.0.0.1,\n[::1]:80", "[", "[]", "unknown,,", "fe80::1%a,b", "64:ff9b::1", "10.0.0.0/8"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		const client = "203.0.113.1"
		lines := strings.Split(text, "\n")
		for _, r := range []*http.Request{
			forwarded(client+":9", lines...),
			forwarded("10.0.0.1:9", text+", "+client),
			forwarded("10.0.0.1:9", append(lines, client, "10.0.0.2")...),
		} {
			if got := privateNetworks.remote(r); got != client {
				t.Fatalf("%s with %q counts as %s", r.RemoteAddr, r.Header, got)
			}
		}
		if got := privateNetworks.client(forwarded("10.0.0.1:9", lines...)); !networkOf(got).Contains(got) {
			t.Fatalf("%v is not in its network", got)
		}
		_, _ = parseProxies(lines)
	})
}

// asks returns how many of n requests at one moment are let in.
func asks(t *throttle, network netip.Prefix, now time.Time, n int) (taken int) {
	for range n {
		if t.enter(network, now) == "" {
			t.leave(network)
			taken++
		}
	}
	return taken
}

func TestAnAddressHasABurstAndThenItsRate(t *testing.T) {
	th := newThrottle(Limits{}.withDefaults())
	office, now := netip.MustParsePrefix("203.0.113.1/32"), time.Now()
	if got := asks(th, office, now, 6000); got != 5000 {
		t.Errorf("a burst of %d", got)
	}
	if got := asks(th, office, now.Add(time.Second), 6000); got != 500 {
		t.Errorf("%d in the next second", got)
	}
}

func TestManyAddressesTakeBoundedMemoryAndFreeNoBusyOne(t *testing.T) {
	th := newThrottle(Limits{ConnectionsPerAddress: 1, RequestsPerAddress: 1})
	busy, seated, now := netip.MustParsePrefix("203.0.113.1/32"), netip.MustParsePrefix("203.0.113.2/32"), time.Now()
	asks(th, busy, now, 10)
	th.enter(seated, now)
	for i := range 4 * generationSize {
		other := networkOf(netip.AddrFrom16([16]byte{0x20, 1, 0xd, 0xb8, 0, byte(i >> 16), byte(i >> 8), byte(i)}))
		if asks(th, other, now, 1) != 1 {
			t.Fatalf("%v paid for others", other)
		}
		if i%1000 == 0 && asks(th, busy, now, 1)+asks(th, seated, now, 1) != 0 {
			t.Fatalf("an address was forgotten after %d others", i)
		}
	}
	if kept := len(th.newer) + len(th.older); kept > 2*generationSize || len(th.open) != 1 {
		t.Errorf("%d rates and %d counts are kept", kept, len(th.open))
	}
}
