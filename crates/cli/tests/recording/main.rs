//! `record`, and the commands that read what it writes, on the real sandbox and the real Jest.

mod bad_input;
mod func;
#[cfg(all(target_os = "linux", feature = "dotnet"))]
mod manual;
mod project;
mod replay;
mod suites;
mod symbolicate;
mod tact;

use std::process::ExitCode;

use stackmark_testbed::{Corpus, run_trials, trials};

fn main() -> ExitCode {
    let mut trials = trials![
        suites::the_example_records_under_blueprint_test,
        replay::every_kind_of_execution_matches,
        replay::actions_are_traced_to_their_lines,
        replay::a_mismatch_falls_back_on_the_official_log,
        replay::a_library_costs_a_jump_before_tvm_9,
        replay::shards_are_numbered_through,
        replay::code_is_found_by_search_or_given_or_shown_as_assembly,
        replay::made_up_sources_get_a_map,
        replay::a_saved_transaction_runs_and_is_checked,
        symbolicate::a_log_gets_its_lines,
        symbolicate::identical_cells_are_told_apart,
        bad_input::a_command_without_contracts_is_explained,
        bad_input::a_killed_suite_keeps_its_executions_and_its_status,
        bad_input::a_second_or_a_killed_recorder_leaves_a_readable_file,
        bad_input::damaged_cut_and_newer_files_are_named,
        bad_input::changed_sources_are_reported,
        bad_input::bad_selections_are_named,
        func::the_suites_own_compilation_is_mapped,
        func::an_older_func_has_lines_and_an_idle_option_is_named,
        tact::the_generated_func_is_found_and_mapped,
    ];
    #[cfg(all(target_os = "linux", feature = "dotnet"))]
    trials.extend(manual::trials());
    trials.push(Corpus::TOLK_BENCH.trial("recording::suites::tolk_bench", suites::tolk_bench));
    trials.push(Corpus::TOLK_BENCH.trial("recording::func::tolk_bench", func::tolk_bench));
    run_trials(trials)
}
