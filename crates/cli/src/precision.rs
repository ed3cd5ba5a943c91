//! Stating in a report how precise its TVM maps are. C#'s have one precision, which goes without saying.

use std::io::{self, Write};
use std::sync::Arc;

use serde::Serialize;
use stackmark_map::{Precision, SourceMap, Target};

use crate::output::{self, Stdout};

/// The maps that a report rests on.
pub struct Basis(Vec<Arc<SourceMap>>);

/// A JSON object with one more key, for the coarsest precision.
#[derive(Serialize)]
struct Stated<'a, T> {
    #[serde(flatten)]
    report: &'a T,
    #[serde(skip_serializing_if = "Option::is_none")]
    precision: Option<Precision>,
}

impl Basis {
    pub fn of<'m>(maps: impl IntoIterator<Item = &'m Arc<SourceMap>>) -> Self {
        Self(maps.into_iter().filter(|map| map.target == Target::Tvm && !map.functions.is_empty()).cloned().collect())
    }

    /// As [`output::print`], with the precision in either form.
    pub fn print(
        &self,
        json: bool,
        result: &impl Serialize,
        text: impl FnOnce(&mut Stdout) -> io::Result<()>,
    ) -> io::Result<()> {
        output::print(json, &self.stated(result), |out| text(out).and_then(|()| self.write(out)))
    }

    /// As [`output::json_line`], with the precision.
    pub fn json_line(&self, out: &mut impl Write, report: &impl Serialize) -> io::Result<()> {
        output::json_line(out, &self.stated(report))
    }

    /// Each precision that is coarser than expressions, and what the maps lack.
    pub fn caveats(&self) -> Vec<String> {
        stackmark_report::caveats(self.0.iter().map(|map| &**map))
    }

    /// Writes the [caveats](Self::caveats).
    pub fn write(&self, out: &mut impl Write) -> io::Result<()> {
        self.caveats().iter().try_for_each(|line| writeln!(out, "{line}"))
    }

    fn stated<'a, T>(&self, report: &'a T) -> Stated<'a, T> {
        Stated { report, precision: self.0.iter().map(|map| map.precision).max() }
    }
}
