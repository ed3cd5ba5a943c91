//! The machine of whichever target a `RUN` is for.

pub use targets::*;

#[cfg(all(feature = "ton", feature = "dotnet"))]
mod targets {
    pub type AnyMachine = stackmark_map::target::Either<stackmark_tvm_run::TvmMachine, stackmark_wasm::WasmMachine>;
    pub use stackmark_map::target::Either::{First as of_tvm, Second as of_wasm};
}

#[cfg(not(feature = "dotnet"))]
mod targets {
    pub use std::convert::identity as of_tvm;

    pub type AnyMachine = stackmark_tvm_run::TvmMachine;
}

#[cfg(all(feature = "dotnet", not(feature = "ton")))]
mod targets {
    pub use std::convert::identity as of_wasm;

    pub type AnyMachine = stackmark_wasm::WasmMachine;
}
