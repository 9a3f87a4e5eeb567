#!/bin/sh
set -eu
cd "$(dirname "$0")/.."

rm -rf dist
tsc
tsc -p src/dashboard/assets
cp src/dashboard/assets/*.css src/dashboard/assets/*.svg dist/dashboard/assets/
(cd src && find store -name '*.lua') | while read -r file; do
  mkdir -p "dist/${file%/*}"
  cp "src/$file" "dist/$file"
done
chmod +x dist/cli/main.js
