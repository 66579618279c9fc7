#!/bin/sh
# Runs the network checks at a small size. Needs Go, Node 20 and Rust.
# Arguments go to the tests, as in: interop/net/run.sh -full -v
set -eu
cd "$(dirname "$0")"

./install.sh
[ -d ../../js/node_modules ] || (cd ../../js && npm ci --no-audit --no-fund) # for its types
npm run --silent lint
go vet -tags interop ./...
go test -tags interop -count 1 -timeout 30m . "$@"

# The load benchmark must still run. With this rate and limit it measures nothing.
cd ../../bench && go run ./net -connections 5 -rate 100 -duration 1s -p99 5s -crowd 20 >/dev/null
