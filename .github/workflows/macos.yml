# Runs the sandbox's tests under Seatbelt, which `.ci/run` on Linux cannot do. This workflow has not been run.
name: macOS sandbox

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  seatbelt:
    runs-on: macos-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with: { python-version: "3.12" }
      - run: rustup toolchain install 1.95 --profile minimal
      - run: cargo +1.95 test --locked --package jineng-sandbox
      - run: cargo +1.95 build --locked
      - run: pip install --requirement tests/peers/requirements.txt
      - run: pytest -q tests/peers/test_sandbox.py tests/peers/test_scripts.py
