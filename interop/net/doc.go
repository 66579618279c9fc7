// Package network checks hosts and peers from the outside: as real processes,
// behind a proxy that makes faults, and beside stock Yjs clients and hosts.
//
// It holds only tests, behind the build tag "interop". run.sh installs what
// they need and runs them, and docs/network-checks.md describes them.
package network
