name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    container:
      # The lab's OpenStack is Debian 12's, and its machines are network namespaces.
      image: golang:1.26-bookworm
      options: --privileged --init
    env:
      # go.mod may name a later patch release than the image has.
      GOTOOLCHAIN: auto
    steps:
      - uses: actions/checkout@v4
      - name: Let git read a checkout that another user owns
        run: git config --system --add safe.directory "$GITHUB_WORKSPACE"
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - uses: actions/cache@v4
        with:
          path: |
            /go/pkg/mod
            ~/.cache/go-build
            ~/.cache/hatalos-lab
          key: lab-${{ hashFiles('**/go.sum', 'tests/lab/tools/**', '.ci/run') }}
          restore-keys: lab-
      - run: .ci/run
      - if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: logs
          path: bin/lab-logs
