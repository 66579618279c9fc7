package host

import (
	"iter"
	"net/http"
	"net/netip"
	"slices"
	"strings"

	"github.com/xtxp/xtxp/errcode"
)

const forwardedFor = "X-Forwarded-For"

// privateNetworks cannot be reached from the internet, so a request from one of
// them is most likely a proxy's. Container platforms use 100.64.0.0/10.
var privateNetworks = proxies{
	netip.MustParsePrefix("127.0.0.0/8"), netip.MustParsePrefix("::1/128"),
	netip.MustParsePrefix("10.0.0.0/8"), netip.MustParsePrefix("172.16.0.0/12"), netip.MustParsePrefix("192.168.0.0/16"),
	netip.MustParsePrefix("100.64.0.0/10"), netip.MustParsePrefix("fc00::/7"),
	netip.MustParsePrefix("169.254.0.0/16"), netip.MustParsePrefix("fe80::/10"),
}

// translated holds the addresses under which IPv4 clients reach an IPv6 network (RFC 6052).
var translated = netip.MustParsePrefix("64:ff9b::/96")

// proxies are the networks that are believed when they say whose request they pass on.
type proxies []netip.Prefix

// parseProxies reads [Options.TrustedProxies].
func parseProxies(list []string) (proxies, error) {
	if len(list) == 0 {
		return privateNetworks, nil
	}
	var p proxies
	for _, text := range list {
		if text == "private" {
			p = append(p, privateNetworks...)
			continue
		}
		network, err := netip.ParsePrefix(text)
		if ip, notIP := netip.ParseAddr(text); notIP == nil {
			network, err = ip.Prefix(ip.BitLen())
		}
		if err != nil || plainIP(network.Addr()) != network.Addr() { // no client would match it
			return nil, errcode.InvalidAddress.Errorf("trusted proxy %q is not of the form 192.0.2.1, 192.0.2.0/24, 2001:db8::/32 or private", text)
		}
		p = append(p, network)
	}
	return p, nil
}

// trusts is also true of a peer that has no IP address, as on a Unix socket.
func (p proxies) trusts(ip netip.Addr) bool {
	return !ip.IsValid() || slices.ContainsFunc(p, func(network netip.Prefix) bool { return network.Contains(ip) })
}

// client follows a request back through the trusted proxies. Each has put its own
// peer at the end of the header, so whatever stands before the first stranger is only
// that stranger's word. If the trail ends at a proxy, the result is that proxy.
func (p proxies) client(r *http.Request) netip.Addr {
	ip := parseHop(r.RemoteAddr)
	for hop := range lastToFirst(r.Header.Values(forwardedFor)) {
		if !p.trusts(ip) {
			break
		}
		earlier := parseHop(hop)
		if !earlier.IsValid() {
			break
		}
		ip = earlier
	}
	return ip
}

// remote names a request's client in logs.
func (p proxies) remote(r *http.Request) string {
	if ip := p.client(r); ip.IsValid() {
		return ip.String()
	}
	return r.RemoteAddr
}

// lastToFirst yields the elements of a header that is a list, which may have several lines.
func lastToFirst(lines []string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, line := range slices.Backward(lines) {
			for line != "" {
				comma := strings.LastIndexByte(line, ',')
				element := strings.Trim(line[comma+1:], " \t")
				if element != "" && !yield(element) {
					return
				}
				line = line[:max(comma, 0)]
			}
		}
	}
}

// parseHop reads an IP address with or without a port. For anything else it returns the zero value.
func parseHop(text string) netip.Addr {
	if withPort, err := netip.ParseAddrPort(text); err == nil {
		return plainIP(withPort.Addr())
	}
	if strings.HasPrefix(text, "[") && strings.HasSuffix(text, "]") {
		text = text[1 : len(text)-1]
	}
	ip, _ := netip.ParseAddr(text)
	return plainIP(ip)
}

// plainIP gives each address one spelling.
func plainIP(ip netip.Addr) netip.Addr {
	ip = ip.WithZone("")
	if translated.Contains(ip) {
		return netip.AddrFrom4([4]byte(ip.AsSlice()[12:]))
	}
	return ip.Unmap()
}
