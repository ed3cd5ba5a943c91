//! Stating in a report how precise its TVM maps are.

use std::io::{self, Write};
use std::sync::Arc;

use serde::Serialize;
use stackmark_map::{Precision, SourceMap, Target};

use crate::output::json_line;

/// The maps that a report rests on.
pub struct Basis(Vec<Arc<SourceMap>>);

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

    /// Writes a JSON object with one more key, for the coarsest precision.
    pub fn json_line(&self, out: &mut impl Write, report: &impl Serialize) -> io::Result<()> {
        json_line(out, &Stated { report, precision: self.0.iter().map(|map| map.precision).max() })
    }

    /// Writes nothing if every map has expressions.
    pub fn write(&self, out: &mut impl Write) -> io::Result<()> {
        let lines = stackmark_report::precision_lines(self.0.iter().map(|map| &**map));
        lines.iter().try_for_each(|line| writeln!(out, "{line}"))
    }
}
