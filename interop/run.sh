#!/bin/sh
# Lints and tests js/ and the Yrs runner, then compares the engine with both. Needs Go, Node 20 and Rust.
# Arguments go to the differential tests, as in: interop/run.sh -seed 1000 -histories 500
set -eu
cd "$(dirname "$0")"

# Keep Rust's build outside the checkout, where it outlives a fresh clone.
export CARGO_TARGET_DIR="${CARGO_TARGET_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/xtxp/cargo}"

(cd ../js && npm ci --no-audit --no-fund && npm run --silent lint && npm test)

shared=../../../shared/vectors
(
	cd yrs
	cargo fmt --check
	cargo clippy --quiet --locked -- --deny warnings
	if [ -d "$shared" ] || [ "${CI:-}" = true ]; then
		cargo run --quiet --locked -- replay ../../vectors "$shared"
	else
		echo "Skipping the published vectors: ../shared is absent."
		cargo run --quiet --locked -- replay ../../vectors
	fi
)

go vet -tags interop .
go test -tags interop -count 1 . "$@"
