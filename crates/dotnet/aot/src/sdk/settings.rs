//! The settings that `dotnet` would give a program from the `.runtimeconfig.json` beside it.

use std::path::Path;

use serde_json::Value;

use super::{Result, SdkError, read};

/// The names and values that `AppContext` starts with.
pub(crate) fn settings(application: &Path) -> Result<Vec<(String, String)>> {
    let path = application.with_extension("runtimeconfig.json");
    if !path.exists() {
        return Ok(Vec::new());
    }
    let text = without_comments(String::from_utf8_lossy(&read(&path)?).trim_start_matches('\u{FEFF}'));
    let file: Value = serde_json::from_str(&text).map_err(|cause| SdkError::Settings { path, cause })?;
    let mut settings = Vec::new();
    for (name, value) in file["runtimeOptions"]["configProperties"].as_object().into_iter().flatten() {
        // The host passes every value on as text.
        settings.push((name.clone(), value.as_str().map_or_else(|| value.to_string(), str::to_owned)));
    }
    Ok(settings)
}

/// The host allows comments of both kinds. Their line ends are kept, so that an error names the right line.
fn without_comments(mut json: &str) -> String {
    let (mut kept, mut in_string) = (String::new(), false);
    loop {
        let comment_end = match json.get(..2) {
            Some("//") if !in_string => Some(json.find('\n').unwrap_or(json.len())),
            Some("/*") if !in_string => json[2..].find("*/").map(|end| end + 4),
            _ => None,
        };
        if let Some(end) = comment_end {
            kept.extend(json[..end].matches('\n'));
            json = &json[end..];
            continue;
        }
        let mut characters = json.chars();
        let Some(character) = characters.next() else { return kept };
        kept.push(character);
        match character {
            '"' => in_string = !in_string,
            '\\' => kept.extend(characters.next()),
            _ => {}
        }
        json = characters.as_str();
    }
}
