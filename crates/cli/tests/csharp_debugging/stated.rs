//! The program says what its variables are. At `-O0` each must be shown, and at `-O2` none may be shown otherwise.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use stackmark_map::target::{Kind, State};
use stackmark_report::exception_text;
use stackmark_testbed::{Trial, trial};
use stackmark_tools::debugger::{
    Debugger, Direction, ExceptionFilter, ExitCodes, ExitCodesError, Granularity, Motion, Stop,
};
use stackmark_tools::expression::ExpressionError;
use stackmark_wasm::Module;

use crate::{OPTIMIZED, PLAIN, SOURCE, break_at, go, line, session, text, value};

pub fn trials() -> Vec<Trial> {
    vec![
        trial("stated::plain", || assert_eq!(unknown(&PLAIN), [""; 0])),
        // No code computes it.
        trial("stated::optimized", || assert_eq!(unknown(&OPTIMIZED), ["sum"])),
        trial("stated::exceptions", exceptions),
        trial("stated::steps_pass_over_the_library", steps_pass_over_the_library),
        trial("stated::corrupt_memory", corrupt_memory),
    ]
}

/// Checks every statement, and gives the expressions that had no value.
fn unknown(module: &Arc<Module>) -> Vec<&'static str> {
    let stated = (1..).zip(SOURCE.lines()).filter_map(|(line, text)| Some((line, text.split_once("//= ")?.1)));
    let mut visits: BTreeMap<u32, VecDeque<_>> =
        stated.map(|(line, text)| (line, text.split(" || ").collect())).collect();
    let mut debugger = Debugger::new(session(module, &[]), None).unwrap();
    visits.keys().for_each(|&line| break_at(&mut debugger, line));

    let (mut unknown, mut wrong) = (Vec::new(), Vec::new());
    while let Stop::Breakpoint(_) = go(&mut debugger, Motion::Continue, Direction::Forward) {
        let line = debugger.place(&debugger.frame(0).unwrap()).line.unwrap();
        let visit =
            visits.get_mut(&line).unwrap().pop_front().unwrap_or_else(|| panic!("line {line} is reached again"));
        for (expression, expected) in visit.split("; ").map(|statement| statement.split_once(": ").unwrap()) {
            let (expression, frame) = expression.strip_prefix("#caller ").map_or((expression, 0), |own| (own, 1));
            let shown = match debugger.evaluate(expression, debugger.frame(frame).as_ref()) {
                _ if expression == "#depth" => Some(debugger.frame_count().to_string()),
                Ok(value) => text(&debugger, &value),
                Err(ExpressionError::Unknown { .. }) => None,
                Err(error) => Some(error.to_string()),
            };
            match shown {
                None => unknown.push(expression),
                Some(shown) if shown != expected => {
                    wrong.push(format!("line {line}: {expression} is {shown}, not {expected}"))
                }
                Some(_) => {}
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    visits.retain(|_, left| !left.is_empty());
    assert_eq!(visits, BTreeMap::new(), "these were not reached");
    unknown
}

fn exceptions() {
    let mut debugger = Debugger::new(session(&OPTIMIZED, &["throw"]), None).unwrap();
    let stop = go(&mut debugger, Motion::Continue, Direction::Forward);
    let Stop::Exception(exception) = stop else { panic!("{stop:?}") };
    assert_eq!(exception_text(&exception), "uncaught exception InvalidOperationException: no");
    let lines: Vec<_> = debugger.frames().map(|frame| debugger.place(&frame).line.unwrap()).take(2).collect();
    assert_eq!(lines, [line("throws"), line("calls")]);
    assert_eq!(value(&debugger, "$exception._message"), "\"no\"");
    assert_eq!(text(&debugger, &debugger.evaluate("how", debugger.frame(1).as_ref()).unwrap()).unwrap(), "\"throw\"");

    let mut debugger = Debugger::new(session(&OPTIMIZED, &[]), None).unwrap();
    debugger.exceptions = ExceptionFilter::new(true, true, &ExitCodes::ALL);
    assert_eq!(debugger.exit_codes("134"), Err(ExitCodesError::Objects));
    let stops = std::iter::from_fn(|| match go(&mut debugger, Motion::Continue, Direction::Forward) {
        Stop::Exception(exception) => Some((exception.caught, value(&debugger, "stage"))),
        _ => None,
    });
    assert_eq!(stops.collect::<Vec<_>>(), [(true, "6".into()), (true, "0".into())]);
}

fn steps_pass_over_the_library() {
    let mut debugger = Debugger::new(session(&OPTIMIZED, &[]), None).unwrap();
    break_at(&mut debugger, line("last"));
    go(&mut debugger, Motion::Continue, Direction::Forward);
    assert_eq!(go(&mut debugger, Motion::StepIn(Granularity::Line), Direction::Forward), Stop::Step);
    assert_eq!(debugger.place(&debugger.frame(0).unwrap()).line, Some(line("last") + 1));
}

fn corrupt_memory() {
    let mut debugger = Debugger::new(session(&PLAIN, &["wild"]), None).unwrap();
    break_at(&mut debugger, line("wild"));
    go(&mut debugger, Motion::Continue, Direction::Forward);
    assert_eq!(value(&debugger, "wild"), "<unreadable at 0xffffff00>");
    let huge = debugger.evaluate("huge", debugger.frame(0).as_ref()).unwrap();
    assert!(huge.state == State::Live && huge.children.is_none() && matches!(huge.kind, Some(Kind::Unreadable { .. })));

    let stop = go(&mut debugger, Motion::Continue, Direction::Forward);
    assert!(matches!(&stop, Stop::Exception(it) if exception_text(it).contains("wild pointer")), "{stop:?}");
}
