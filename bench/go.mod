module github.com/xtxp/xtxp/bench

go 1.26.0

require (
	github.com/beevik/etree v1.8.1
	github.com/coder/websocket v1.8.15
	github.com/prometheus/procfs v0.22.0
	github.com/xtxp/xtxp v0.0.0
)

require (
	github.com/antchfx/xpath v1.4.1 // indirect
	golang.org/x/sys v0.50.0 // indirect
	golang.org/x/text v0.45.0 // indirect
)

replace github.com/xtxp/xtxp => ..
