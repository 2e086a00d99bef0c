"""Runs the benchmark's programs and writes its report. docs/performance.md gives the method."""
