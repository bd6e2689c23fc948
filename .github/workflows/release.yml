name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+*"]

permissions:
  contents: read

jobs:
  ci:
    uses: ./.github/workflows/ci.yml

  release:
    needs: ci
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
          cache: false
      - name: Check that the source names this version, since Go programs ask for the plugin by it
        run: |
          if [ "v$(make -s version)" != "$GITHUB_REF_NAME" ]; then
            echo "Set Version in internal/release/release.go to ${GITHUB_REF_NAME#v}, and tag that commit." >&2
            exit 1
          fi
      - run: make dist
      - name: Publish the archives
        env:
          GH_TOKEN: ${{ github.token }}
          PRERELEASE: ${{ contains(github.ref_name, '-') }}
        run: gh release create "$GITHUB_REF_NAME" dist/* --verify-tag --generate-notes --prerelease="$PRERELEASE"
