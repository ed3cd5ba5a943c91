//! The source that marked code came from, as far as its cells tell, and how to lay it out again.

use std::rc::Rc;

use tycho_types::cell::{CellBuilder, CellSlice};

use crate::assembly::Construct;
use crate::code::{Code, Method, Methods, Reference, Routine};
use crate::dictionary::Keys;
use crate::encode::Head;
use crate::error::ErrorKind;
use crate::layout::{Conditional, Definition, Fused, LABEL_ROOM, Rules};
use crate::limits::descend;
use crate::place::MarkId;
use crate::writer::Writer;

type Result<T = ()> = std::result::Result<T, ErrorKind>;

/// A point where two sources give the same marked code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Choice(pub usize);

/// A block. One without marks was laid out as its source is, and stays as it is.
#[derive(Clone)]
pub(super) enum Body<'a> {
    Unmarked(CellSlice<'a>),
    Marked(Rc<[Step<'a>]>),
}

/// A procedure, with the word that most likely defined it and the choice that makes it a `PROCINLINE` instead.
#[derive(Clone)]
pub(super) struct Procedure<'a> {
    pub body: Body<'a>,
    pub definition: Definition,
    pub inline: Option<Choice>,
}

/// A word of the source. The text in some variants is the mnemonic that it became.
#[derive(Clone)]
pub(super) enum Step<'a> {
    Mark(MarkId),
    /// Instructions that hold no marked code and stay in one cell.
    Plain(&'static str, Vec<CellSlice<'a>>),
    /// What is left of a continuation that has no more instructions.
    Tail(CellSlice<'a>),
    Slice(Option<Fused>, CellSlice<'a>),
    Push(Body<'a>),
    Conditional(Conditional, Body<'a>),
    IfElse(Body<'a>, Body<'a>),
    WithCode(&'static str, Head, Vec<Body<'a>>),
    Inline(Procedure<'a>),
    Dictionary(Head, Keys, Vec<(i64, Procedure<'a>)>),
    /// The likelier reading, then the other.
    Either(Choice, Rc<[Step<'a>]>, Rc<[Step<'a>]>),
}

/// The choices at which the less likely source is taken, in order.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Reading(Vec<Choice>);

fn builder(slice: &CellSlice<'_>) -> Result<CellBuilder> {
    let mut builder = CellBuilder::new();
    builder.store_slice(slice)?;
    Ok(builder)
}

impl Reading {
    /// This reading with one more unlikely choice; `None` if it has it already.
    pub fn with(&self, choice: Choice) -> Option<Self> {
        let index = self.0.binary_search(&choice).err()?;
        let mut choices = self.0.clone();
        choices.insert(index, choice);
        Some(Self(choices))
    }

    pub fn lay_out(&self, body: &Body<'_>) -> Result<Rc<Code>> {
        self.block(body, 0)
    }

    fn block(&self, body: &Body<'_>, reserved: u16) -> Result<Rc<Code>> {
        match body {
            Body::Unmarked(code) => Ok(Code::verbatim(builder(code)?)),
            Body::Marked(steps) => {
                let mut writer = Writer::reserving(reserved);
                self.steps(steps, &mut writer)?;
                writer.finish()
            }
        }
    }

    fn routine(&self, procedure: &Procedure<'_>) -> Result<Routine> {
        let code = self.block(&procedure.body, LABEL_ROOM)?;
        Ok(match procedure.body {
            Body::Unmarked(_) => Routine { code, is_behind_ref: false },
            _ if procedure.inline.is_some_and(|choice| self.0.contains(&choice)) => {
                Definition::ProcInline.routine(code)
            }
            _ => procedure.definition.routine(code),
        })
    }

    fn steps(&self, steps: &[Step<'_>], writer: &mut Writer) -> Result {
        descend(|| steps.iter().try_for_each(|step| self.step(step, writer)))
    }

    fn step(&self, step: &Step<'_>, writer: &mut Writer) -> Result {
        let other = Construct::Other;
        match step {
            &Step::Mark(id) => {
                writer.mark(id);
                Ok(())
            }
            Step::Plain(word, instructions) => {
                writer.begin(word, other, 0).together(&instructions.iter().map(builder).collect::<Result<Vec<_>>>()?)
            }
            Step::Tail(rest) => writer.begin("s,", other, 0).append_block(Code::verbatim(builder(rest)?)),
            Step::Slice(None, data) => writer.begin("PUSHSLICE", other, 0).push_slice(Rules::Current, data),
            Step::Slice(Some(fused), data) => {
                writer.begin(fused.mnemonic, other, 0).with_slice(Rules::Current, *fused, data)
            }
            Step::Push(body) => writer.begin("CONT:<{", Construct::Cont, 0).push_continuation(self.lay_out(body)?),
            Step::Conditional(conditional, body) => writer
                .begin(conditional.with_pushed, conditional.construct(), 0)
                .conditional(*conditional, self.lay_out(body)?),
            Step::IfElse(then, otherwise) => {
                writer.begin("IFELSE", Construct::IfElse, 0).if_else(self.lay_out(then)?, self.lay_out(otherwise)?)
            }
            Step::WithCode(word, head, bodies) => {
                let bodies = bodies.iter().map(|body| self.lay_out(body).map(Reference::Code));
                writer.begin(word, other, 0).with_refs(*head, bodies.collect::<Result<Vec<_>>>()?)
            }
            Step::Inline(procedure) => {
                writer.begin("INLINECALLDICT", Construct::InlineCall, 0).inline(self.routine(procedure)?)
            }
            Step::Dictionary(head, keys, procedures) => {
                let methods =
                    procedures.iter().map(|(id, it)| Ok(Method { id: *id, name: None, routine: self.routine(it)? }));
                let methods = Methods { keys: *keys, methods: methods.collect::<Result<_>>()? };
                writer.begin("DICTPUSHCONST", other, 0).with_refs(*head, [Reference::Methods(methods.into())])
            }
            Step::Either(choice, likely, unlikely) => {
                self.steps(if self.0.contains(choice) { unlikely } else { likely }, writer)
            }
        }
    }
}
