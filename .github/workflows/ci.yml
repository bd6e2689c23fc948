name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:
    inputs:
      whole-lab:
        description: Run the long scenarios too
        type: boolean
        default: false

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-24.04
    timeout-minutes: ${{ inputs.whole-lab && 300 || 90 }}
    container:
      # The lab's OpenStack is Debian 12's, and its machines are network namespaces.
      image: golang:1.26-bookworm
      options: --privileged --init --cgroupns=host
    env:
      # go.mod may name a later patch release than the image has.
      GOTOOLCHAIN: auto
      HATALOS_LAB_CGROUP: /hatalos
    steps:
      - uses: actions/checkout@v4
        with:
          # One of the long scenarios builds an earlier release.
          fetch-depth: 0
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
      - name: Make a cgroup for real Talos
        run: |
          echo '+cpu +cpuset +memory +pids' >/sys/fs/cgroup/cgroup.subtree_control
          mkdir "/sys/fs/cgroup$HATALOS_LAB_CGROUP"
      - run: .ci/run
      - if: inputs.whole-lab
        run: make test-lab
      - if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: logs
          path: bin/lab-logs
