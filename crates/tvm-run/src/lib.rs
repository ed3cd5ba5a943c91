//! Runs TVM code one instruction at a time, as a target for Stackmark's tools.
