#!/bin/sh
set -eu
cd "$(dirname "$0")/.."

rm -rf dist commonjs
tsc
tsc -p src/dashboard/assets
cp src/dashboard/assets/*.css src/dashboard/assets/*.svg dist/dashboard/assets/
(cd src && find store -name '*.lua') | while read -r file; do
  mkdir -p "dist/${file%/*}"
  cp "src/$file" "dist/$file"
done
chmod +x dist/cli/main.js

# The library again as CommonJS, for TypeScript's `require` and for Jest. Node's own `require` takes the modules in dist.
cp -R dist commonjs
rm -r commonjs/cli
echo '{ "type": "commonjs" }' >commonjs/package.json
find commonjs -name '*.js' ! -path '*/assets/*' -exec esbuild --log-level=warning --format=cjs --platform=node \
  --supported:dynamic-import=false --define:import.meta.url=__moduleUrl \
  --banner:js='"use strict"; const __moduleUrl = require("node:url").pathToFileURL(__filename).href;' \
  --outbase=commonjs --outdir=commonjs --allow-overwrite {} +
