#!/bin/sh
set -eu
cd "$(dirname "$0")/.."

rm -rf dist
tsc
tsc -p src/dashboard/assets
cp src/dashboard/assets/*.css src/dashboard/assets/*.svg dist/dashboard/assets/
chmod +x dist/cli/main.js
