//! Terminal output for Stackmark's tools.
