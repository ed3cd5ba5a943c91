//! What can go wrong around a program. A program that fails is not an error.

/// Why a module cannot be opened or run.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The bytes are no module.
    #[error("this is not a valid WebAssembly module: {0}")]
    Malformed(#[from] wasmparser::BinaryReaderError),
    /// The module is some other compiler's.
    #[error("this module was not built by Stackmark: {0}")]
    Foreign(&'static str),
    /// The module calls a function of WASI that the host does not have.
    #[error("this module was not built by Stackmark: it imports `{0}`")]
    UnknownImport(String),
    /// Its ReadyToRun tables are missing or damaged.
    #[error("cannot read the module's unwind data: {0}")]
    Tables(#[from] stackmark_r2r::Error),
    /// The map is for other code.
    #[error("the map is for another module: it names the hash {map}, and this module's is {module}")]
    OtherMap {
        /// The hash in the map.
        map: String,
        /// The module's hash.
        module: String,
    },
    /// The map has no source lines.
    #[error("the module has no debug information: it was built from an assembly without a PDB")]
    NoDebugInformation,
    /// The engine refused the module, or failed.
    #[error("wasmtime: {0}")]
    Engine(String),
    /// The program's output could not be written.
    #[error(transparent)]
    Output(std::io::Error),
    /// The system refused a thread.
    #[error("cannot start a thread: {0}")]
    Thread(std::io::Error),
    /// A second run of the program did not do what the first did.
    #[error("the program took another course when it was run again with the same inputs")]
    Diverged,
    /// A replay does not do what the recorded run did.
    #[error("the call cannot be replayed: {0}")]
    Departed(String),
    /// The program called this function of a host that is not there.
    #[error(
        "the program calls {0}, which only its own host has: run it there with `stackmark record`, and open the recording"
    )]
    NoAnswer(String),
    /// The module's list of exports cannot be read.
    #[error(transparent)]
    Interface(#[from] stackmark_interop::Error),
    /// The module defines no function with this index.
    #[error("the module defines no function {0}")]
    NoFunction(u32),
    /// The program called an import while its input and output were with the debugger.
    #[error("the program called the host while it was paused")]
    NoHost,
    /// A run was resumed after an error.
    #[error("the run cannot go on, because it ended with an error")]
    AlreadyFailed,
    /// The instrumented copy and the host disagree about the counters.
    #[error("cannot keep the instruction counters: {0}")]
    Counters(&'static str),
    /// In the function with this index, more control left a branch than entered it, so no count can be trusted.
    #[error("the counts of function {0} do not add up: a branch was taken more often than it was reached")]
    Unbalanced(u32),
    /// The counters of all call paths do not fit.
    #[error("the program has too many different call paths to count: their counters take over {0} MiB")]
    TooManyPaths(u32),
}

impl From<wasmtime::Error> for Error {
    fn from(error: wasmtime::Error) -> Self {
        match error.downcast::<Self>() {
            Ok(own) => own,
            Err(error) => Self::Engine(format!("{error:#}")),
        }
    }
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;
