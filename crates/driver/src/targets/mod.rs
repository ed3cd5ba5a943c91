//! The targets that this build has. Each is a feature, and no file of the driver outside this folder names one.

#[cfg(feature = "dotnet")]
mod dotnet_commands;
mod record;
#[cfg(feature = "ton")]
mod ton_commands;

use stackmark_backend::{Backend, Context};
#[cfg(feature = "dotnet")]
pub use stackmark_dotnet as dotnet;
#[cfg(feature = "ton")]
pub use stackmark_ton as ton;

pub use self::record::{RecordOutcome, RecordRequest, RecordSummary};
use crate::{Error, JsonSchema, RunRequest};

/// The options of each target. The default is what the command line has without any.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// For Tolk and FunC.
    #[cfg(feature = "ton")]
    pub ton: ton::TonOptions,
    /// For C# and ReadyToRun images.
    #[cfg(feature = "dotnet")]
    pub dotnet: dotnet::DotnetOptions,
}

impl Options {
    /// Sets an option of `stackmark run` by its name, such as `gas-limit`, here or in the request. Tells whether there
    /// is such an option.
    pub fn set(&mut self, request: &mut RunRequest, name: &str, value: Option<&str>) -> Result<bool, Error> {
        let results = [
            request.set(name, value),
            #[cfg(feature = "ton")]
            self.ton.set(name, value),
            #[cfg(feature = "dotnet")]
            self.dotnet.set(name, value),
        ];
        let any = results.into_iter().try_fold(false, |any, result| result.map(|is_known| any | is_known));
        any.map_err(|reason| Error::Setting { name: name.to_owned(), reason })
    }
}

pub(crate) struct Backends {
    #[cfg(feature = "ton")]
    ton: ton::TonBackend,
    #[cfg(feature = "dotnet")]
    dotnet: dotnet::DotnetBackend,
}

impl Backends {
    pub fn new(context: &Context, options: Options) -> Self {
        Self {
            #[cfg(feature = "ton")]
            ton: ton::TonBackend::new(context.clone(), options.ton),
            #[cfg(feature = "dotnet")]
            dotnet: dotnet::DotnetBackend::new(context.clone(), options.dotnet),
        }
    }

    /// An input belongs to the one whose recording it holds, or else to the first that knows it.
    pub fn all(&self) -> Vec<&dyn Backend> {
        vec![
            #[cfg(feature = "ton")]
            &self.ton,
            #[cfg(feature = "dotnet")]
            &self.dotnet,
        ]
    }
}

/// The schemas of the commands whose results depend on the targets.
pub(crate) fn own_schemas() -> Vec<JsonSchema> {
    let schemas = [
        vec![JsonSchema::of::<RecordSummary>("record")],
        #[cfg(feature = "ton")]
        ton_commands::schemas(),
        #[cfg(feature = "dotnet")]
        dotnet_commands::schemas(),
    ];
    schemas.into_iter().flatten().collect()
}
