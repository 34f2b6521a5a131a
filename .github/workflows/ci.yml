name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # The install from a git URL clones this checkout.
      - uses: actions/setup-python@v5
        with:
          python-version-file: .python-version
      - run: .ci/run
