module github.com/xtxp/xtxp/bench

go 1.26.0

require github.com/xtxp/xtxp v0.0.0

replace github.com/xtxp/xtxp => ..
