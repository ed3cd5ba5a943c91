//! Tolk source, for the parser that finds statements and assignments.
#![no_main]

use stackmark_tvm_build::compiler::Language;

libfuzzer_sys::fuzz_target!(|text: &str| {
    for language in [Language::Tolk, Language::Func] {
        language.has_entry_point(text);
    }
});
