package treemerge

import (
	"math/bits"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/xtxp/xtxp/internal/file/xmlfile"
)

// join hashes two numbers in order.
func join(a, b uint64) uint64 {
	hi, lo := bits.Mul64(a^0x9e3779b97f4a7c15, b^0xd1b54a32d192ed03)
	return hi ^ lo + a
}

func hashStrings(hash uint64, values ...string) uint64 {
	for _, v := range values {
		hash = join(hash, xxhash.Sum64String(v))
	}
	return hash
}

// shellHash hashes a node without its children. Prefixes, their declarations
// and the order of attributes play no part.
func shellHash(n *xmlfile.Node) uint64 {
	hash := hashStrings(uint64(n.Kind), n.Name, n.Text)
	for i := range n.Attrs {
		if a := &n.Attrs[i]; !a.IsDeclaration() {
			hash += hashStrings(0, a.Name, a.Value)
		}
	}
	return hash
}

// treeHash hashes a subtree, apart from the white space between nodes.
func treeHash(top *xmlfile.Node) (hash uint64) {
	for n := range top.All() {
		if !n.Blank() {
			hash = join(hash, shellHash(n))
		}
		if !n.Blank() && n != top && neighbour(n, true) == nil {
			hash++
		}
	}
	return hash
}

// spaceHash hashes the white space between a node's children, and where it stands. A line break counts as a space.
func spaceHash(n *xmlfile.Node) (hash uint64) {
	for c := range n.Children() {
		switch {
		case !c.Blank():
			hash++
		case strings.Contains(c.Text, "\n"):
			hash = hashStrings(hash, " ")
		default:
			hash = hashStrings(hash, c.Text)
		}
	}
	return hash
}
