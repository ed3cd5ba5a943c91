//! A second source of truth for a map: the same sources, compiled so that they tell what they do.
//!
//! A *twin* has a *probe* at each statement, at each arm of a decision, and where a function starts or ends. A probe is
//! a call that takes the variables in scope by name. So the compiler itself decides what a name means, and must keep
//! its value. Nothing here comes from the map but the text of its files.

use std::ops::{Index, Range};
use std::sync::Arc;

use crate::target::{ExecutionId, Raw, TargetError};
use crate::{DecisionKind, FileId, Position, Span, Type, TypeId};

/// How much a twin makes the compiler hand over.
///
/// To hand a variable over, the compiler may have to compute what the real code leaves out, and that can fail. A twin
/// that demands less is closer to the real code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Demand {
    /// Every variable.
    Everything,
    /// All but those that are loaded lazily.
    NotLazy,
    /// No variable.
    Nothing,
}

impl Demand {
    /// From the most to the least.
    pub const ALL: [Self; 3] = [Self::Everything, Self::NotLazy, Self::Nothing];
}

/// The twins of a session's programs.
pub trait Twins {
    /// A twin of an execution's program, at the start of a run on the same inputs. There is none if it would be the
    /// same as that of another demand, and it is an error if it cannot be built.
    fn start(&self, execution: ExecutionId, demand: Demand) -> Result<Option<Box<dyn TwinRun>>, TargetError>;
}

/// A twin that runs on the inputs of one execution.
pub trait TwinRun {
    /// What its probes stand for.
    fn probes(&self) -> Arc<Probes>;

    /// Runs to the next probe. Gives none at the end.
    fn next_passage(&mut self) -> Option<Passage>;

    /// Runs to the end, and tells whether that is as the real run's. Only then does the twin speak for that run.
    fn ends_alike(&mut self) -> bool;

    /// Whether the real run was stopped by a limit that the twin does not have.
    fn is_cut_short(&self) -> bool;

    /// What the real run read that a twin's own would have changed. The twin is given the same.
    fn borrowed(&self) -> Borrowed;

    /// The passages of the [`ProbeKind::Declarations`], which are not part of the run.
    fn declarations(&self) -> Vec<Passage>;

    /// Whether a position of the real program is in the code that this is the twin of.
    fn covers(&self, position: Position) -> bool;

    /// Whether two readings are equal in content. One may be of the real run.
    fn are_equal(&self, a: &Raw, b: &Raw) -> bool;
}

/// What a run reads of itself.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Borrowed {
    /// Its cost so far.
    pub cost: bool,
    /// Its own code.
    pub code: bool,
}

/// One time that a twin passed a probe.
#[derive(Clone, Debug)]
pub struct Passage {
    /// The probe.
    pub probe: ProbeId,
    /// How many passages came before it.
    pub number: u64,
    /// One for each of [`Probe::handed`].
    pub values: Vec<Handed>,
    /// One for each of [`Probes::globals`].
    pub globals: Vec<Raw>,
    /// For a [`ProbeKind::Catch`], how many passages came before its `try`.
    pub since: Option<u64>,
}

/// A value that the compiler has handed over.
#[derive(Clone, Debug)]
pub struct Handed {
    /// One for each unit of its size.
    pub units: Vec<Raw>,
    /// Its type among [`Probes::types`], if the compiler tells. That may be narrower than the variable's.
    pub ty: Option<TypeId>,
}

/// What the syntax says of a twin's probes. Its spans are in the files of the map that it was made from.
#[derive(Clone, Debug, Default)]
pub struct Probes {
    /// The files that have probes.
    pub files: Vec<FileId>,
    /// Their functions, each before those within it.
    pub routines: Vec<Routine>,
    /// Their statements, each before those within it.
    pub steps: Vec<Step>,
    /// Their decisions.
    pub choices: Vec<Choice>,
    /// Their variables and constants.
    pub declared: Vec<Declared>,
    /// The probes.
    pub probes: Vec<Probe>,
    /// The globals that the twin has, each with its index in the machine.
    pub globals: Vec<(DeclaredId, u32)>,
    /// The compiler's types, if it tells them.
    pub types: Vec<Type>,
    /// The tags of unions that the real build may have given to other types.
    pub tags: Range<i64>,
    /// Whether a variable may be handed over as a narrower type than it is declared with.
    pub narrows: bool,
    /// The entry of a message handler that passes bounced messages on before its first statement.
    pub bounce_filter: Option<RoutineId>,
}

/// A function with a body.
#[derive(Clone, Debug)]
pub struct Routine {
    /// Its name without a receiver, if it has one.
    pub name: Option<String>,
    /// That name, or else its keyword.
    pub name_span: Span,
    /// All of it.
    pub span: Span,
    /// Whether the compiler leaves out a call whose result is not used.
    pub is_droppable: bool,
    /// Whether `lazy` may call it. The compiler then merges it into the caller, and tells nothing of the call.
    pub is_loader: bool,
    /// Whether each `return` has a probe.
    pub tells_exits: bool,
    /// Its [`ProbeKind::Entry`]. Without one, the function could not be given probes.
    pub entry: Option<ProbeId>,
}

/// A statement.
#[derive(Clone, Debug)]
pub struct Step {
    /// All of it, nested statements included.
    pub span: Span,
    /// What it tests, as a map has that.
    pub condition: Option<Span>,
    /// The function that it is in.
    pub routine: RoutineId,
    /// The statement around it.
    pub parent: Option<StepId>,
    /// Whether its probe is at each test of its condition, so that some of it comes before the first.
    pub stops_at_test: bool,
    /// The variables that it may write, apart from its nested statements, once for each place that does.
    pub writes: Vec<DeclaredId>,
}

/// A construct that takes one of several arms.
#[derive(Clone, Debug)]
pub struct Choice {
    /// The construct.
    pub kind: DecisionKind,
    /// All of it.
    pub span: Span,
    /// How many arms it has.
    pub arms: u32,
    /// Whether they have probes.
    pub is_probed: bool,
}

/// A variable or a constant.
#[derive(Clone, Debug)]
pub struct Declared {
    /// Its name.
    pub name: String,
    /// That name in its declaration.
    pub span: Span,
    /// What it is.
    pub role: Role,
}

/// What a name is declared as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// A parameter.
    Parameter,
    /// A lambda's copy of a variable around it.
    Captured,
    /// A local variable.
    Local,
    /// A global variable.
    Global,
    /// A constant.
    Constant,
}

/// A place at which a twin tells what it does.
#[derive(Clone, Debug)]
pub struct Probe {
    /// What passing it means.
    pub kind: ProbeKind,
    /// The source that a debugger should show there.
    pub span: Span,
    /// The function that it is in.
    pub routine: Option<RoutineId>,
    /// The statement that it is part of.
    pub step: Option<StepId>,
    /// The variables whose values it takes.
    pub handed: Vec<DeclaredId>,
    /// The others that are in scope.
    pub withheld: Vec<DeclaredId>,
}

/// What passing a probe means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ProbeKind {
    /// A function starts.
    Entry,
    /// A statement starts, or a loop's condition is tested.
    Statement,
    /// A function returns.
    Exit,
    /// An arm is taken.
    Arm(ChoiceId, u32),
    /// A handler has caught an exception.
    Catch,
    /// Nothing: it takes the values of constants, and the types of globals.
    Declarations,
}

macro_rules! ids {
    ($($id:ident $entry:ident $table:ident $add:ident;)*) => {$(
        #[doc = concat!("An index into [`Probes::", stringify!($table), "`].")]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $id(pub usize);

        impl Index<$id> for Probes {
            type Output = $entry;

            fn index(&self, id: $id) -> &$entry {
                &self.$table[id.0]
            }
        }

        impl Probes {
            /// Appends an entry and returns its id.
            pub fn $add(&mut self, entry: $entry) -> $id {
                self.$table.push(entry);
                $id(self.$table.len() - 1)
            }
        }
    )*};
}

ids! {
    RoutineId Routine routines add_routine;
    StepId Step steps add_step;
    ChoiceId Choice choices add_choice;
    DeclaredId Declared declared declare;
    ProbeId Probe probes add_probe;
}

impl Probes {
    /// `step` and the statements around it, innermost first.
    pub fn chain(&self, step: Option<StepId>) -> impl Iterator<Item = StepId> {
        std::iter::successors(step, |&step| self[step].parent)
    }
}
