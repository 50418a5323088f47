"""Tests, intervals and verdicts. Arrays only."""
