//! `record`, and the commands that read what it writes, on the real sandbox and the real Jest.

mod acton;
mod bad_input;
mod bank;
mod fetch;
mod func;
#[cfg(unix)]
mod installed;
#[cfg(unix)]
mod interrupted;
mod library;
#[cfg(all(target_os = "linux", feature = "dotnet"))]
mod manual;
mod origins;
#[cfg(unix)]
mod outcomes;
#[cfg(unix)]
mod page;
mod patch;
mod project;
mod receipts;
mod replay;
#[cfg(unix)]
mod runners;
mod saved;
mod suites;
mod symbolicate;
mod tact;
mod transactions;

use std::process::ExitCode;

use stackmark_testbed::{Corpus, run_trials, trials};

fn main() -> ExitCode {
    let mut trials = trials![
        suites::the_example_records_under_blueprint_test,
        library::the_example_builds_records_and_prints_coverage,
        replay::every_kind_of_execution_matches,
        replay::actions_are_traced_to_their_lines,
        replay::a_mismatch_falls_back_on_the_official_log,
        replay::a_library_costs_a_jump_before_tvm_9,
        replay::shards_are_numbered_through,
        replay::code_is_found_by_search_or_given_or_shown_as_assembly,
        replay::made_up_sources_get_a_map,
        replay::a_saved_transaction_runs_and_is_checked,
        replay::a_bounce_that_the_compiler_handles_is_verified,
        transactions::the_money_is_the_sandboxs_and_adds_up,
        transactions::bodies_and_storage_are_shown_by_field,
        transactions::each_action_has_its_mode_its_fate_and_its_line,
        transactions::the_list_and_single_transactions_read_as_they_should,
        transactions::three_planted_bugs_are_each_one_command_away,
        origins::a_field_of_the_storage_leads_to_the_transaction_that_wrote_it,
        origins::a_field_of_a_message_leads_to_the_line_that_built_it,
        origins::the_past_is_held_but_not_run_into,
        origins::older_tolk_and_func_are_followed_too,
        patch::later_messages_find_what_the_patch_did_before,
        patch::unchanged_code_differs_nowhere_and_a_library_is_patched_too,
        patch::what_a_test_sets_by_hand_holds,
        patch::a_patch_that_fits_no_code_is_refused_with_the_choices,
        saved::each_wrong_or_missing_input_is_named,
        saved::what_cannot_run_is_refused_with_its_cause,
        saved::a_call_runs_under_mainnet_or_the_given_configuration,
        symbolicate::a_log_gets_its_lines,
        symbolicate::identical_cells_are_told_apart,
        bad_input::a_command_without_contracts_is_explained,
        bad_input::a_source_that_gets_no_map_is_named_with_the_cause,
        bad_input::a_killed_suite_keeps_its_executions_and_its_status,
        bad_input::a_second_or_a_killed_recorder_leaves_a_readable_file,
        bad_input::damaged_cut_and_newer_files_are_named,
        bad_input::changed_sources_are_reported,
        bad_input::bad_selections_are_named,
        func::the_suites_own_compilation_is_mapped,
        func::an_older_func_has_lines_and_an_idle_option_is_named,
        tact::the_generated_func_is_found_and_mapped,
    ];
    trials.extend(fetch::trials());
    #[cfg(unix)]
    trials.extend(trials![
        installed::the_packages_work_without_rust,
        interrupted::ctrl_c_counts_once_if_it_is_passed_on_and_twice_if_it_is_pressed_again,
        interrupted::lost_executions_fail_and_mark_the_recording,
        interrupted::a_signal_reaches_the_tests_and_the_recording_is_finished,
        patch::a_planted_bug_is_gone_with_the_mended_source,
        outcomes::under_jest,
        outcomes::under_vitest,
        outcomes::a_script_has_no_failed_tests_to_select,
        runners::a_command_that_replaces_node_options_is_recorded,
        runners::what_node_options_preloads_stays_out_of_our_scripts,
        runners::a_build_inside_the_command_is_not_taken_for_the_tests_own,
        runners::mapping_gives_way_to_the_tests,
        runners::a_named_import_of_fs_keeps_the_sources_folder,
        runners::every_pool_of_vitest_gives_the_right_names,
        runners::plug_and_play_builds_with_the_projects_compilers,
        runners::plug_and_play_records_an_old_sandbox_with_maps,
        runners::a_node_that_cuts_its_arguments_compiles_and_logs,
    ]);
    #[cfg(unix)]
    trials.extend(page::all());
    #[cfg(target_os = "linux")]
    trials.extend(trials![interrupted::a_recording_is_finished_without_a_terminal]);
    #[cfg(all(target_os = "linux", feature = "dotnet"))]
    trials.extend(manual::trials());
    trials.push(Corpus::TOLK_BENCH.trial("recording::suites::tolk_bench", suites::tolk_bench));
    trials.push(Corpus::TOLK_BENCH.trial("recording::func::tolk_bench", func::tolk_bench));
    trials.extend(acton::trials());
    run_trials(trials)
}
