#!/bin/sh
# Lints and type-checks the live page, then drives it in Chromium.
#
# CHROMIUM names the browser if it is not `chromium` on PATH.
# SCREENSHOTS names a folder that is to keep a picture of each window.
set -eu
cd "$(dirname "$0")"

if [ -z "${CHROMIUM:-}" ] && ! command -v chromium >/dev/null; then
	if [ "${CI:-}" != true ]; then
		echo "Install Chromium, or set CHROMIUM to its path." >&2
		exit 1
	fi
	apt-get update -qq
	apt-get install -y -qq chromium
fi
CHROMIUM=${CHROMIUM:-$(command -v chromium)}

npm ci --no-audit --no-fund
npx tsc -p .
(cd ../.. && interop/page/node_modules/.bin/oxlint --deny-warnings -D correctness -D suspicious host/page interop/page)

bin=$(mktemp -d)
trap 'rm -rf "$bin"' EXIT
go build -o "$bin/xtxp" ../../cmd/xtxp
XTXP=$bin/xtxp CHROMIUM=$CHROMIUM node --test --test-concurrency=1 --test-reporter=spec ./*.test.js
