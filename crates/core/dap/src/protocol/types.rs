//! The types that several messages share.

use serde::Serialize;

/// A file, as the server describes it.
#[derive(Clone, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Source {
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// If there is one, the client should ask for the text instead of opening the path.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source_reference: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub origin: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub presentation_hint: Option<SourceHint>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum SourceHint {
    /// There is no text to show.
    Deemphasize,
}

/// The members by which a frame, a breakpoint or an instruction says where it is, in the client's units.
#[derive(Clone, Copy, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Range {
    pub line: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub column: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub end_line: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub end_column: Option<u32>,
}

impl Range {
    /// A place without an end.
    pub fn at(line: u32, column: Option<u32>) -> Self {
        Self { line, column, ..Self::default() }
    }
}

/// Where a breakpoint landed, or why it did not.
#[derive(Default, Serialize)]
pub(crate) struct Breakpoint {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<u32>,
    pub verified: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<UnverifiedReason>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<Source>,
    #[serde(flatten)]
    pub range: Option<Range>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum UnverifiedReason {
    Failed,
}

impl Breakpoint {
    pub fn verified() -> Self {
        Self { verified: true, ..Self::default() }
    }

    pub fn failed(message: String) -> Self {
        Self { reason: Some(UnverifiedReason::Failed), message: Some(message), ..Self::default() }
    }
}
