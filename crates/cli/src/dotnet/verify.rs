//! Reports the static checks of images.

use std::io::Write;

use anyhow::Result;
use serde::Serialize;
use stackmark_report::printable;

use super::Images;
use super::dump::{NO_WASM_VARIABLES, lacks_wasm_variables};
use crate::input::about;
use crate::output::{self, Status};

#[derive(Default, Serialize)]
struct Report {
    checked: u64,
    wrong: usize,
    /// The share of parameters and IL locals that have a location somewhere.
    availability: f64,
    findings: Vec<Finding>,
    methods: usize,
    bounds: u64,
    variables: u64,
    gc_slots: u64,
}

#[derive(Serialize)]
struct Finding {
    image: String,
    function: String,
    check: &'static str,
    message: String,
}

pub fn run(images: &Images<'_>, name: Option<&str>, json: bool) -> Result<Status> {
    let mut report = Report::default();
    let (mut declared, mut located) = (0, 0);
    for (image, methods) in images.methods(name)? {
        let path = image.path();
        let verdict = about(path, image.verify(&methods))?;
        if about(path, lacks_wasm_variables(image))? {
            output::warn(format_args!("{}: {NO_WASM_VARIABLES}", path.display()));
        }
        report.methods += methods.len();
        report.bounds += verdict.bounds;
        report.variables += verdict.records;
        report.gc_slots += verdict.gc_slots;
        declared += verdict.variables;
        located += verdict.located;
        report.findings.extend(verdict.findings.into_iter().map(|finding| Finding {
            image: path.display().to_string(),
            function: finding.method,
            check: finding.check.name(),
            message: finding.message,
        }));
    }
    report.checked = report.bounds + report.variables + report.gc_slots;
    report.wrong = report.findings.len();
    report.availability = if declared == 0 { 1.0 } else { located as f64 / declared as f64 };

    output::print(json, &report, |out| {
        for Finding { image, function, message, .. } in &report.findings {
            writeln!(out, "{}", printable(&format!("{image}: {function}: {message}")))?;
        }
        let Report { bounds, variables, gc_slots, methods, wrong, .. } = report;
        let records = format!("{bounds} bounds, {variables} variable records and {gc_slots} GC slots");
        writeln!(out, "checked {records} in {methods} methods: {wrong} wrong")?;
        match declared {
            0 if variables > 0 => writeln!(out, "no record was held against its variable's type: give --assemblies"),
            _ => writeln!(out, "{located} of {declared} parameters and locals have a location"),
        }
    })?;
    Ok(Status::success_if(report.wrong == 0))
}
