//go:build race

package simulation

// shortRun is fewer histories, since each takes ten times as long.
const shortRun = 40
