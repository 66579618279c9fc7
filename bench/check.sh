#!/bin/sh
# Lints the benchmark, then runs every row once at a tiny scale and fails unless the engines agree.
set -eu
cd "$(dirname "$0")"

(cd js && npm ci --no-audit --no-fund && npx oxlint --deny-warnings . && npx tsc -p .)
(cd rust && cargo fmt --check)
go vet ./...
go test ./...

# With this wrapper the driver's one unoptimised build is also the clippy run; Cargo.toml makes its lints errors.
RUSTC_WORKSPACE_WRAPPER=clippy-driver go run . -debug -strict -scale 0.01 -runs 1
RUSTC_WORKSPACE_WRAPPER=clippy-driver go run . -debug -strict -scale 0.002 -runs 1 lives
go run . -max 10 -runs 1 scale
