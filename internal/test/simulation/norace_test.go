//go:build !race

package simulation

// shortRun is how many histories go test plays.
const shortRun = 300
