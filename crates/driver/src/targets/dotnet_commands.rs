//! What only .NET has.

use std::io;
use std::path::PathBuf;

use stackmark_backend::Backend;
use stackmark_dotnet::dump::{Record, Summary};
use stackmark_dotnet::{Inferior, Listening};

use crate::{Driver, Error, JsonSchema, RunRequest};

impl Driver {
    /// Counts the debug records of ReadyToRun images. With a `method`, only those whose full name ends in that.
    pub fn count_records(&self, images: &[PathBuf], method: Option<&str>) -> Result<Summary, Error> {
        Ok(self.backends.dotnet.count_records(images, method)?)
    }

    /// Hands `take` each of those records.
    pub fn list_records(
        &self,
        images: &[PathBuf],
        method: Option<&str>,
        take: impl FnMut(Record<'_>) -> io::Result<()>,
    ) -> Result<(), Error> {
        Ok(self.backends.dotnet.list_records(images, method, take)?)
    }

    /// A C# program that waits at its start for LLDB.
    pub fn inferior(&self, request: &RunRequest) -> Result<Inferior, Error> {
        let dotnet = &self.backends.dotnet;
        if dotnet.classify(&request.input).is_none() {
            return Err(Error::Refused("LLDB can debug only C#: use `stackmark debug` for TON".into()));
        }
        self.classify_run(request)?;
        Ok(dotnet.inferior(request)?)
    }
}

pub(super) fn schemas() -> Vec<JsonSchema> {
    vec![
        JsonSchema::of::<Record<'_>>("dump"),
        JsonSchema::of::<Summary>("dump-summary"),
        JsonSchema::of::<Listening>("gdb"),
    ]
}
