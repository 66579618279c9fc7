// Package interop compares the engine with Yjs and Yrs. It has only tests, behind the build tag
// interop; run.sh installs the two and runs them.
package interop
