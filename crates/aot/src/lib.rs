//! Compiles C# and CIL to self-contained WebAssembly modules with source maps.
