//! `origin` from one transaction into another.

use std::sync::atomic::AtomicBool;

use stackmark_driver::{Context, Driver, Options, Purpose, RunRequest};
use stackmark_tools::debugger::{Debugger, Direction, Motion, Stop, Trigger};

use crate::bank::{FUNC, OLDER_TOLK, Played, TOLK, line_of};
use crate::project::{Project, RECORDING};

static NEVER: AtomicBool = AtomicBool::new(false);

struct User {
    debugger: Debugger<'static>,
    _project: Project,
}

impl User {
    /// Opens one execution alone, and runs to the line that has a comment.
    fn at(played: &Played, execution: usize, file: &str, comment: &str) -> Self {
        let project = played.project();
        let driver = Driver::new(Context::new(project.path(""), drop), Options::default());
        let request = RunRequest { execution: Some(execution), ..RunRequest::of(RECORDING) };
        let mut debugger = Debugger::new(driver.open(&request, Purpose::Debug).unwrap(), None).unwrap();
        let line = Trigger::Line { path: file.into(), line: line_of(file, comment), column: None };
        debugger.add_breakpoint(line.into()).unwrap();
        assert!(matches!(debugger.run(&NEVER).unwrap(), Stop::Breakpoint(_)));
        let user = Self { debugger, _project: project };
        assert_eq!(user.here(), place(execution, file, comment));
        user
    }

    fn here(&self) -> String {
        let debugger = &self.debugger;
        let number = debugger.session().executions()[debugger.execution().0].number;
        let place = debugger.place(&debugger.frame(0).unwrap());
        format!("{number} {}:{}", place.file.unwrap(), place.line.unwrap())
    }

    /// Where it leads, or why it does not.
    fn origin(&mut self, expression: &str) -> String {
        let before = self.here();
        match self.debugger.trace_origin(expression, self.debugger.frame(0).as_ref(), &NEVER) {
            Ok(_) => self.here(),
            Err(error) => {
                assert_eq!(self.here(), before);
                error.to_string()
            }
        }
    }
}

fn place(execution: usize, file: &str, comment: &str) -> String {
    format!("{execution} contracts/{file}:{}", line_of(file, comment))
}

pub fn a_field_of_the_storage_leads_to_the_transaction_that_wrote_it() {
    let played = &*TOLK;
    let [alices, _undone, bobs] = [0, 1, 2].map(|nth| played.number("bank: internal Deposit", nth));
    let alice = played.titled("bank: internal Deposit", 0)["from"].as_str().unwrap();
    let from_payment = |expression: &str| {
        User::at(played, played.number("bank: internal Pay", 2), "bank.tolk", "paid").origin(expression)
    };
    assert_eq!(from_payment("$storage.totals.shares"), place(bobs, "bank.tolk", "totalled"));
    assert_eq!(from_payment("bank.totals.deposits"), place(bobs, "bank.tolk", "counted"));
    assert_eq!(from_payment("$storage.settings.last"), place(bobs, "bank.tolk", "noted"));
    assert_eq!(from_payment(&format!("$storage.holders[\"{alice}\"]")), place(alices, "bank.tolk", "listed"));
    assert_eq!(from_payment("$storage.holders[in.senderAddress]"), place(alices, "bank.tolk", "listed"));
    let deployed = from_payment("$storage.settings.rate");
    assert!(deployed.contains("came with the deployment in execution") && deployed.contains("(alice: external)"));

    // The deposit that the test took back is the latest by time.
    let mut user = User::at(played, played.number("bank: internal Pay", 0), "bank.tolk", "paid");
    assert_eq!(user.origin("$storage.totals.deposits"), place(alices, "bank.tolk", "counted"));

    let mut user = User::at(played, played.number("bank: get shares", 0), "bank.tolk", "asked");
    assert_eq!(user.origin("bank.totals.shares"), place(bobs, "bank.tolk", "totalled"));
    assert_eq!(user.origin("shares"), place(bobs, "bank.tolk", "priced"));

    // What this execution has assigned itself stays in it.
    for expression in ["$storage.totals.shares", "bank.totals.shares"] {
        let mut user = User::at(played, bobs, "bank.tolk", "sent");
        assert_eq!(user.origin(expression), place(bobs, "bank.tolk", "totalled"));
    }
}

pub fn a_field_of_a_message_leads_to_the_line_that_built_it() {
    let played = &*TOLK;
    let [first, bobs] = [0, 2].map(|nth| played.number("bank: internal Deposit", nth));
    let forward = played.number("bank: internal Forward", 0);
    let at_credit = |sender: usize| User::at(played, sender + 1, "share.tolk", "added");
    assert_eq!(at_credit(bobs).origin("msg.shares"), place(bobs, "bank.tolk", "credited"));
    assert_eq!(at_credit(bobs).origin("$message.body.shares"), place(bobs, "bank.tolk", "credited"));
    assert_eq!(at_credit(bobs).origin("$message.createdLt"), place(bobs, "bank.tolk", "envelope"));
    assert_eq!(at_credit(forward).origin("msg.shares"), place(forward, "bank.tolk", "tripled"));
    assert_eq!(at_credit(bobs).origin("share.bank"), place(first, "bank.tolk", "first share"));

    // The whole way: the storage, the message that changed it, and the sum in its sender.
    let mut user = at_credit(forward);
    assert_eq!(user.origin("share.shares"), place(bobs + 1, "share.tolk", "added"));
    assert_eq!(user.origin("msg.shares"), place(bobs, "bank.tolk", "credited"));
    assert_eq!(user.origin("shares"), place(bobs, "bank.tolk", "priced"));
    assert!(user.origin("$message.body.amount").ends_with("(bob: external), whose code has no source"));
}

pub fn the_past_is_held_but_not_run_into() {
    let played = &*TOLK;
    let payment = played.number("bank: internal Pay", 2);
    let mut user = User::at(played, payment, "bank.tolk", "paid");
    user.debugger.reach = stackmark_tools::debugger::Reach::Session;
    assert_eq!(user.debugger.go(Motion::Continue, Direction::Backward, &NEVER).unwrap(), Stop::Start);
    assert!(user.here().starts_with(&format!("{payment} ")));
}

pub fn older_tolk_and_func_are_followed_too() {
    let played = &*OLDER_TOLK;
    let bobs = played.number("bank: internal Deposit", 2);
    let mut user = User::at(played, played.number("bank: internal Pay", 2), "bank.tolk", "paid");
    let written = user.origin("$storage.totals.shares");
    assert!(written.starts_with(&format!("{bobs} ")), "{written}");
    let mut user = User::at(played, bobs + 1, "share.tolk", "added");
    assert_eq!(user.origin("$message.body.shares"), place(bobs, "bank.tolk", "envelope"));

    let played = &*FUNC;
    let [first, second] = [0, 1].map(|nth| played.number("pool: internal op::add", nth));
    for expression in ["$storage.total", "total"] {
        assert_eq!(User::at(played, second, "pool.fc", "added").origin(expression), place(first, "pool.fc", "added"));
    }
    assert_eq!(User::at(played, second, "pool.fc", "added").origin("echoes"), place(first + 1, "pool.fc", "echoed"));
    assert_eq!(
        User::at(played, first + 1, "pool.fc", "echoed").origin("$message.body"),
        place(first, "pool.fc", "built")
    );
}
