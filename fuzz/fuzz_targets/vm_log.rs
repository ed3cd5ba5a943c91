//! The log of TON's VM. Its steps must be in order, since `symbolicate` cuts the text at them.
#![no_main]

libfuzzer_sys::fuzz_target!(|log: &str| {
    let steps = stackmark_tvm_run::replay::parse_log(log);
    assert!(steps.is_sorted_by_key(|step| step.start) && steps.iter().all(|step| log.is_char_boundary(step.start)));
});
