//! Fift's `{ ... }`, and the words that run, name and keep such quotations.
//!
//! A quotation's words are looked up when it is read, as in Fift, so a later definition does not change it. All that
//! runs inside quotations is counted against [`MAX_STEPS`].

use std::rc::Rc;

use super::stack::{Shape, Value};
use super::words::{Closer, WORDS, Word};
use super::{Interpreter, Result};
use crate::error::ErrorKind;
use crate::limits::{LimitError, MAX_STEPS, deeper, descend};

/// What one token does.
#[derive(Clone)]
pub(super) enum Step {
    Push(Value),
    Run(&'static str, Word),
    Call(Rc<Quotation>),
    /// `: name`
    Name(Rc<str>),
}

pub(super) struct Quotation {
    steps: Vec<Step>,
    /// How deep quotations are inside it. Dropping it recurses as deep.
    nesting: u16,
}

impl Quotation {
    pub fn new(steps: Vec<Step>) -> Result<Rc<Self>> {
        let mut nesting = 0;
        for step in &steps {
            if let Step::Call(inner) | Step::Push(Value::Quotation(inner)) = step {
                nesting = nesting.max(deeper(inner.nesting)?);
            }
        }
        Ok(Rc::new(Self { steps, nesting }))
    }
}

/// Where `@` reads and `!` writes.
#[derive(Clone, Copy)]
pub(super) enum Variable {
    /// `@atend`, which holds what `}>` does with the open block.
    AtEnd,
    Declared(usize),
}

/// Fift looks a word up in the context, and then in the list that definitions go to. These differ inside a program.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum WordList {
    Context,
    Program,
}

pub(super) type Control = fn(&mut Interpreter<'_>) -> Result;

pub(super) const CONTROLS: &[(&str, Control)] = &[
    ("execute", |fift| {
        let body = fift.stack.quotation()?;
        fift.execute(&body)
    }),
    ("if", |fift| run_if(fift, true)),
    ("ifnot", |fift| run_if(fift, false)),
    ("cond", |fift| {
        let (otherwise, then) = (fift.stack.quotation()?, fift.stack.quotation()?);
        let chosen = if fift.stack.flag()? { then } else { otherwise };
        fift.execute(&chosen)
    }),
    ("times", times),
    ("until", until),
    ("while", run_while),
    ("does", does),
    ("abort", |fift| Err(ErrorKind::aborted(&fift.stack.string()?))),
    ("constant", |fift| {
        let value = fift.stack.pop()?;
        fift.define_next(vec![Step::Push(value)])
    }),
    ("variable", |fift| {
        let variable = Variable::Declared(fift.variables.len());
        fift.variables.push(Value::Dictionary(None));
        fift.define_next(vec![Step::Push(Value::Variable(variable))])
    }),
    ("@Defop", |fift| {
        let bits = Value::Slice(fift.stack.data(Shape::Slice)?);
        fift.define_next(vec![Step::Push(bits), Step::Run("@addop", WORDS["@addop"])])
    }),
    ("@atend", |fift| push(fift, Value::Variable(Variable::AtEnd))),
    ("@", fetch),
    ("!", store),
    ("context@", |fift| push(fift, Value::WordList(WordList::Context))),
    ("current@", |fift| push(fift, Value::WordList(fift.definitions_go_to))),
    ("context!", |fift| match fift.stack.pop()? {
        Value::WordList(WordList::Context) => Ok(()),
        other => Err(fift.stack.mismatch("the list of words that is the context already", &other)),
    }),
    ("current!", |fift| match fift.stack.pop()? {
        Value::WordList(list) => {
            fift.definitions_go_to = list;
            Ok(())
        }
        other => Err(fift.stack.mismatch("a list of words", &other)),
    }),
];

impl Interpreter<'_> {
    /// Reads the rest of a quotation that is inside `depth` others.
    pub(super) fn read_quotation(&mut self, depth: u16) -> Result<Rc<Quotation>> {
        let (start, depth) = (self.lexer.position, deeper(depth)?);
        let mut steps = Vec::new();
        while let Some(token) = self.lexer.token()? {
            if token.is_word("}") {
                return Quotation::new(steps);
            }
            steps.push(descend(|| self.resolve(token, depth))?);
        }
        self.lexer.position = start;
        Err(ErrorKind::Structure("this `{` is never closed".to_owned()))
    }

    pub(super) fn execute(&mut self, quotation: &Quotation) -> Result {
        self.spend(1)?;
        self.calls = deeper(self.calls)?;
        for step in &quotation.steps {
            self.spend(1 + self.stack.code_on_top())?;
            descend(|| self.perform(step.clone()))?;
        }
        self.calls -= 1;
        Ok(())
    }

    pub(super) fn spend(&mut self, steps: usize) -> Result {
        self.steps += steps;
        if self.steps > MAX_STEPS { Err(LimitError::Steps.into()) } else { Ok(()) }
    }

    /// A word of the assembler's is replaced only from the context. Elsewhere Fift may or may not find the new one.
    pub(super) fn define(&mut self, name: Rc<str>, meaning: Rc<Quotation>) -> Result {
        if WORDS.contains_key(&*name) && self.definitions_go_to != WordList::Context {
            return Err(ErrorKind::Structure(format!("`{name}` is built in, and cannot be defined again here")));
        }
        self.definitions.insert(name, meaning);
        Ok(())
    }

    /// Defines the word that comes next in the text.
    fn define_next(&mut self, steps: Vec<Step>) -> Result {
        let name = self.name_after(self.stack.word)?;
        self.define(name.into(), Quotation::new(steps)?)
    }
}

fn push(fift: &mut Interpreter<'_>, value: Value) -> Result {
    fift.stack.push(value);
    Ok(())
}

fn run_if(fift: &mut Interpreter<'_>, wanted: bool) -> Result {
    let body = fift.stack.quotation()?;
    if fift.stack.flag()? == wanted { fift.execute(&body) } else { Ok(()) }
}

/// `flag message --`, which is what `abort"message"` stands for.
pub(super) fn abort_if(fift: &mut Interpreter<'_>) -> Result {
    let message = fift.stack.string()?;
    if fift.stack.flag()? { Err(ErrorKind::aborted(&message)) } else { Ok(()) }
}

fn times(fift: &mut Interpreter<'_>) -> Result {
    let (count, body) = (fift.stack.small(0, 1_000_000_000)?, fift.stack.quotation()?);
    (0..count).try_for_each(|_| fift.execute(&body))
}

fn until(fift: &mut Interpreter<'_>) -> Result {
    let body = fift.stack.quotation()?;
    loop {
        fift.execute(&body)?;
        fift.stack.word = "until";
        if fift.stack.flag()? {
            return Ok(());
        }
    }
}

fn run_while(fift: &mut Interpreter<'_>) -> Result {
    let (body, condition) = (fift.stack.quotation()?, fift.stack.quotation()?);
    loop {
        fift.execute(&condition)?;
        fift.stack.word = "while";
        if !fift.stack.flag()? {
            return Ok(());
        }
        fift.execute(&body)?;
    }
}

/// `values... count body -- quotation`, which pushes the values and runs the body.
fn does(fift: &mut Interpreter<'_>) -> Result {
    let (body, count) = (fift.stack.quotation()?, fift.stack.small(0, 255)?);
    fift.spend(count as usize)?;
    let mut steps = vec![Step::Call(body)];
    for _ in 0..count {
        steps.push(Step::Push(fift.stack.pop()?));
    }
    steps.reverse();
    push(fift, Value::Quotation(Quotation::new(steps)?))
}

fn fetch(fift: &mut Interpreter<'_>) -> Result {
    let value = match fift.stack.variable()? {
        Variable::Declared(index) => fift.variables[index].clone(),
        Variable::AtEnd => match fift.at_end()? {
            Some(replacement) => Value::Quotation(replacement.clone()),
            None => Value::Quotation(Quotation::new(vec![Step::Run("}>", Word::Control(close_block))])?),
        },
    };
    push(fift, value)
}

fn store(fift: &mut Interpreter<'_>) -> Result {
    match fift.stack.variable()? {
        Variable::Declared(index) => fift.variables[index] = fift.stack.pop()?,
        Variable::AtEnd => *fift.at_end()? = Some(fift.stack.quotation()?),
    }
    Ok(())
}

/// What `@atend` holds until something else is stored in it.
fn close_block(fift: &mut Interpreter<'_>) -> Result {
    match fift.stack.pop()? {
        Value::Ending => fift.close(Closer::End(Shape::Builder)),
        other => Err(fift.stack.mismatch("the end of a block", &other)),
    }
}
