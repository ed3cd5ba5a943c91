//! Moving between the executions of a session.

use stackmark_map::target::ExecutionId;
use stackmark_tools::debugger::Direction::{self, Backward, Forward};
use stackmark_tools::debugger::Granularity::Line;
use stackmark_tools::debugger::Motion::{Continue, StepOut, StepOver};
use stackmark_tools::debugger::{Output, Reach, Stop};

use crate::rig::{CONTROL, Calls, Rig, VALUES};

/// The first sends to the third and the fourth. The second has nothing to do with them.
fn calls() -> Calls {
    let calls = Calls::default().with(&CONTROL, &[1], None).with(&CONTROL, &[2], None);
    calls.with(&VALUES, &[3], Some(0)).with(&CONTROL, &[4], Some(0))
}

fn place(rig: &Rig) -> (usize, String) {
    (rig.0.execution().0, rig.here())
}

fn executions_hit(rig: &mut Rig, direction: Direction) -> Vec<usize> {
    std::iter::from_fn(|| matches!(rig.go(Continue, direction), Stop::Breakpoint(_)).then(|| rig.0.execution().0))
        .collect()
}

#[test]
fn a_step_past_the_end_follows_the_message_and_a_step_back_returns() {
    let mut rig = calls().debug();
    rig.run_to("result");
    assert_eq!(rig.forward(StepOver(Line)), Stop::Message);
    assert_eq!((rig.0.execution(), rig.value("n")), (ExecutionId(2), "3".into()));
    assert!(matches!(rig.0.take_output()[..], [Output::Ended { execution: ExecutionId(0), .. }]));
    assert_eq!(rig.back(StepOver(Line)), Stop::Message);
    assert_eq!((place(&rig), rig.value("n")), ((0, "result".into()), "1".into()));
}

#[test]
fn continuing_goes_as_far_as_the_reach() {
    for (reach, expected) in [(Reach::Execution, &[0][..]), (Reach::Chain, &[0, 3]), (Reach::Session, &[0, 1, 3])] {
        let mut rig = calls().debug();
        rig.0.reach = reach;
        rig.set(rig.on("call"));
        assert_eq!(executions_hit(&mut rig, Forward), expected);
        assert!(executions_hit(&mut rig, Backward).iter().eq(expected.iter().rev()));
        assert_eq!(place(&rig), (0, "main".into()));
    }
}

#[test]
fn following_a_message_returns_to_where_it_left() {
    let mut rig = calls().debug();
    rig.run_to("shifting");
    assert_eq!(rig.0.effects(), [ExecutionId(2), ExecutionId(3)]);
    rig.0.follow(rig.0.next_effect().unwrap().unwrap()).unwrap();
    rig.run_to("inspect");
    assert_eq!(rig.0.return_to_cause().unwrap(), Some(Stop::Message));
    assert_eq!((place(&rig), rig.value_in(1, "total")), ((0, "shifting".into()), "6".into()));
    assert_eq!(rig.0.return_to_cause().unwrap(), None);
}

#[test]
fn stepping_back_out_of_a_transaction_goes_to_the_source_that_sent_its_message() {
    let mut scout = calls().debug();
    scout.run_to("counting");
    let mut calls = calls();
    calls.sending_step = Some(scout.0.machine().steps());
    let mut rig = calls.debug();
    rig.0.open(ExecutionId(3)).unwrap();
    assert_eq!(rig.back(StepOut(Line)), Stop::Message);
    assert_eq!(place(&rig), (0, "counting".into()));
}

#[test]
fn code_without_a_map_is_passed_over_and_a_doubtful_replay_is_named() {
    let mut calls = calls();
    (calls.unmapped, calls.diverged) = (Some(ExecutionId(2)), Some(ExecutionId(3)));
    let mut rig = calls.debug();
    assert_eq!(rig.0.open(ExecutionId(2)).unwrap_err().to_string(), "the code of `main` has no source map");
    assert_eq!(rig.0.open(ExecutionId(9)).unwrap_err().to_string(), "there is no execution 9");
    assert_eq!((rig.forward(StepOut(Line)), place(&rig)), (Stop::Message, (3, "main".into())));
    let warning = "this replay does not end as the real execution did, so do not trust it: exit code 0, not 5";
    assert_eq!(rig.printed(), [warning]);
}
