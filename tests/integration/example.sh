#!/usr/bin/env bash
# Checks that the example printed in docs/api.md is the one that the install test compiles and runs.
set -euo pipefail
cd "$(dirname "$0")/../../docs"
awk '/^```c$/ { inside = 1; next } inside && /^```$/ { exit } inside' api.md | diff examples/solve.c -
