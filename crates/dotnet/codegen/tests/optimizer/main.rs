//! The optimizer on small hand-built methods: what it must remove, and what it must leave for the debugger.

mod builder;
mod code;
mod rules;
mod variables;
