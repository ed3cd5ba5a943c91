//! The optimizer on small hand-built methods: what it must remove, and what it must leave for the debugger.

mod branches;
mod builder;
mod code;
mod receivers;
mod rules;
mod variables;
