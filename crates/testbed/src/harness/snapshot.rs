//! Expected text that is kept in a file.

use std::path::Path;

use snapbox::assert::Action;
use snapbox::data::DataFormat;
use snapbox::{Assert, Data};

const BLESS: &str = "STACKMARK_BLESS";

/// Checks that `actual` is the text of a file, and shows the difference if not. `STACKMARK_BLESS=1` rewrites the file.
///
/// A relative path starts at the folder of the test's crate.
#[track_caller]
pub fn assert_snapshot(actual: &str, file: impl AsRef<Path>) {
    let is_blessing = std::env::var_os(BLESS).is_some_and(|value| value == "1");
    let action = if is_blessing { Action::Overwrite } else { Action::Verify };
    if let Err(difference) = compare(actual, file.as_ref(), action) {
        panic!("{difference}\nIf the new text is right, run the test with {BLESS}=1.");
    }
}

fn compare(actual: &str, file: &Path, action: Action) -> snapbox::assert::Result<()> {
    // snapbox takes all line ends as equal. That suits the file, which Git may convert, but would hide a fault of ours.
    if actual.contains('\r') {
        return Err(format!("the text has a carriage return: {actual:?}").into());
    }
    // Unless it is raw, `...` and `[..]` in the file would match anything.
    let expected = Data::read_from(file, Some(DataFormat::Text)).raw();
    Assert::new().action(action).try_eq(None, Data::text(actual), expected)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_blessed_text_matches() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("expected.txt");
        let matches = |actual| compare(actual, &file, Action::Verify).is_ok();
        assert!(!matches(""));

        compare("a/[..]\n...\n", &file, Action::Overwrite).unwrap();
        assert!(matches("a/[..]\n...\n"));
        for other in ["a/b\n...\n", "a/[..]\nb\n", "a\\[..]\n...\n", "a/[..]\r\n...\n", "a/[..]\n..."] {
            assert!(!matches(other), "{other:?}");
        }
    }
}
