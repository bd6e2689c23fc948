name: Lab

on:
  workflow_dispatch:
  schedule:
    - cron: "41 2 * * *"

permissions:
  contents: read

jobs:
  lab:
    uses: ./.github/workflows/ci.yml
    with:
      whole-lab: true
