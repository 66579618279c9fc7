// Package cluster tests and measures xtxp hosts that share a NATS cluster.
// Every host and every NATS server is a process on loopback. It needs only Go.
package cluster
