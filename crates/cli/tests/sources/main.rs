//! Sources, compilers and maps from elsewhere, as a user of the binary meets them.
#![cfg(all(feature = "ton", unix))]

mod expected;
mod foreign;
mod func;
mod older_tolk;
mod project;
mod tolk;
mod typed_calls;
mod without_source;
