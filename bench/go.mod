module github.com/xtxp/xtxp/bench

go 1.26.0

require (
	github.com/beevik/etree v1.8.1
	github.com/xtxp/xtxp v0.0.0
)

require golang.org/x/text v0.45.0 // indirect

replace github.com/xtxp/xtxp => ..
