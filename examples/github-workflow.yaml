# Schedules in git. Save this as .github/workflows/schedules.yaml in a repository that has schedules.yaml, with a stated
# `source`, and has cronce in its package.json. docs/teams.md says how to make the two tokens.
name: schedules
on:
  pull_request:
    paths: [schedules.yaml]
  push:
    branches: [main]
    paths: [schedules.yaml]

permissions:
  contents: read

env:
  CRONCE_URL: ${{ vars.CRONCE_URL }}

jobs:
  plan:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    env:
      CRONCE_TOKEN: ${{ secrets.CRONCE_VIEWER_TOKEN }}
    steps:
      - uses: actions/checkout@v4
      - run: npm ci
      - run: npx cronce apply schedules.yaml --prune --dry-run

  apply:
    if: github.event_name == 'push'
    runs-on: ubuntu-latest
    # Keep the editor's token in an environment that only main may use, so that no pull request can read it.
    environment: production
    # One at a time, and always the newest file, so that a late or repeated job cannot undo a later merge.
    concurrency: schedules
    env:
      CRONCE_TOKEN: ${{ secrets.CRONCE_EDITOR_TOKEN }}
    steps:
      - uses: actions/checkout@v4
        with:
          ref: main
      - run: npm ci
      - run: npx cronce apply schedules.yaml --prune
