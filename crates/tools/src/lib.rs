//! Stepping, variables and backtraces for any target of Stackmark.
