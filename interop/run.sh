#!/bin/sh
# Lints and tests js/ and the Yrs adaptor, holds both to the vectors, and compares the engine with them. Needs Go, Node 20 and Rust.
# Arguments go to the differential tests, as in: interop/run.sh -seed 1000 -histories 500
set -eu
cd "$(dirname "$0")"

# Keep Rust's build outside the checkout, where it outlives a fresh clone.
export CARGO_TARGET_DIR="${CARGO_TARGET_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/xtxp/cargo}"

(cd ../js && npm ci --no-audit --no-fund && npm run --silent lint && npm test)

(cd apps && npm ci --no-audit --no-fund --loglevel error && npm run --silent lint)

(cd yrs && cargo fmt --check && cargo clippy --quiet --locked -- --deny warnings && cargo build --quiet --locked)

shared=../../shared/vectors
if [ ! -d "$shared" ] && [ "${CI:-}" != true ]; then
	echo "Skipping the published vectors: ../shared is absent."
	shared=
fi
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
go build -o "$work/xtxp" ../cmd/xtxp
for adaptor in "node ../js/driver/main.js" "'$CARGO_TARGET_DIR/debug/xtxp-yrs'"; do
	"$work/xtxp" replay --impl "$adaptor" --orders 24 ../vectors $shared >"$work/report" || status=$?
	grep -Ev '^(ok|gap|out) ' "$work/report"
	[ "${status:-0}" = 0 ] || exit "$status"
	"$work/xtxp" fuzz --impl "$adaptor" --count 20 --orders 6
done

go vet -tags interop .
go test -tags interop -count 1 . "$@"
