//! Runs and debugs Stackmark's WebAssembly modules on wasmtime.
