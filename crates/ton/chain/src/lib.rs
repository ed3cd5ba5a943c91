//! The clients for toncenter and the source verifier. No other crate opens a connection.
