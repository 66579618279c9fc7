#!/bin/sh
# Builds, lints and type-checks the example, then drives it in Chromium.
#
# CHROMIUM names the browser if it is not `chromium` on PATH.
# SCREENSHOTS names a folder that is to keep a picture of each window.
set -eu
cd "$(dirname "$0")"

if ! CHROMIUM=$(command -v "${CHROMIUM:-chromium}"); then
	echo "Install Chromium, or set CHROMIUM to its path." >&2
	exit 1
fi

npm ci --prefer-offline --ignore-scripts --no-audit --no-fund
npm run build
npx tsc -p .
npx oxlint --deny-warnings -D correctness -D suspicious ./*.js

bin=$(mktemp -d)
trap 'rm -rf "$bin"' EXIT
go build -o "$bin/notes" .
NOTES=$bin/notes CHROMIUM=$CHROMIUM node --test --test-reporter=spec notes.test.js
