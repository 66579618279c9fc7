#!/bin/sh
# Installs the stock clients and hosts. Needs Node 20 and Rust.
# y-sweet goes outside the checkout, where it outlives a fresh clone, and is built only once.
set -eu
cd "$(dirname "$0")"

npm ci --no-audit --no-fund --loglevel error
cargo install --quiet --locked --root "${XDG_CACHE_HOME:-$HOME/.cache}/xtxp-net/y-sweet" y-sweet@0.9.1
