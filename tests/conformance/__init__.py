"""Runs cases through the real salt-call and through pinch, and compares. docs/testing.md gives the case format."""
