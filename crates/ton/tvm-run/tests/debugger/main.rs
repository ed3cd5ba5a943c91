//! The debugger on real Tolk programs, built by the official compiler.

mod breakpoints;
mod data;
mod expressions;
mod messages;
mod reversal;
mod rig;
mod stepping;
