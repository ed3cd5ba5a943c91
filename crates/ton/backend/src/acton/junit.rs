//! The outcomes of Acton's tests, from its JUnit reports.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use roxmltree::{Document, Node};
use stackmark_backend::files;
use stackmark_map::target::TestStatus;

/// A failure's message keeps so many characters.
const LONGEST_MESSAGE: usize = 8000;

/// A test that a report lists.
#[derive(Clone)]
pub(super) struct Outcome {
    /// The absolute path of its file, as it was when the tests ran.
    pub file: String,
    pub name: String,
    /// Absent if it was skipped.
    pub status: Option<TestStatus>,
    pub message: Option<String>,
    pub line: Option<u32>,
    /// When its file was started. Within one report, these sort as the times do.
    pub started: String,
    pub duration: Duration,
}

/// The tests of a report, in its order. A report of another tool has none, since it does not name files as Acton does.
pub(super) fn read(path: &Path) -> Result<Vec<Outcome>> {
    let text = files::read_text(path)?;
    let document = Document::parse(&text).with_context(|| format!("cannot read the report {}", path.display()))?;
    let mut outcomes = Vec::new();
    for suite in document.descendants().filter(|node| node.has_tag_name("testsuite")) {
        let property = suite.descendants().find(|node| node.has_tag_name("property") && is_path(node));
        let Some(file) = property.and_then(|property| property.attribute("value")) else { continue };
        let started = suite.attribute("timestamp").unwrap_or_default();
        outcomes.extend(suite.children().filter_map(|case| outcome_of(case, file, started)));
    }
    Ok(outcomes)
}

fn is_path(property: &Node) -> bool {
    property.attribute("name") == Some("file.path")
}

fn outcome_of(case: Node, file: &str, started: &str) -> Option<Outcome> {
    let name = case.attribute("name").filter(|_| case.has_tag_name("testcase"))?;
    let child = |tag| case.children().find(|node| node.has_tag_name(tag));
    let seconds = case.attribute("time").and_then(|time| time.parse().ok()).unwrap_or(0.0);
    let mut outcome = Outcome {
        file: file.to_owned(),
        name: name.to_owned(),
        status: child("skipped").is_none().then_some(TestStatus::Passed),
        message: None,
        line: None,
        started: started.to_owned(),
        duration: Duration::try_from_secs_f32(seconds).unwrap_or_default(),
    };
    if let Some(failure) = child("failure").or(child("error")) {
        // The text opens with `at FILE:LINE:COLUMN`, and FILE may also be one that the test imports.
        let text = failure.text().unwrap_or_default();
        let (first, rest) = text.split_once('\n').unwrap_or((text, ""));
        let place = first.strip_prefix("at ").and_then(|place| place.strip_prefix(file));
        outcome.line = place.and_then(|place| place.split(':').nth(1)?.parse().ok());
        let details = if outcome.line.is_some() { rest } else { text };
        let message = if details.trim().is_empty() { failure.attribute("message") } else { Some(details) };
        outcome.message = message.map(|message| message.chars().take(LONGEST_MESSAGE).collect());
        outcome.status = Some(TestStatus::Failed);
    }
    Some(outcome)
}
