//! The producer: it writes the code and the map side by side.
//!
//! Each statement gets a mark at its first instruction, and a site that makes it the owner of its code. Between two
//! statements the stack holds just the variables, so a variable has one slot from its `let` to its `drop`.

use std::hash::{DefaultHasher, Hash, Hasher};

use stackmark_map::target::{BinaryOperator, TargetError};
use stackmark_map::*;

use super::program::{Op, Program, Routine};

const INTEGER: TypeId = TypeId(0);
const FILE: FileId = FileId(0);

struct Assembler {
    tables: Tables,
    /// The last one is being written. A function's unit and its scope have its index.
    routines: Vec<Routine>,
    /// The variables on the stack, bottom first.
    slots: Vec<VariableId>,
    blocks: Vec<Block>,
    /// The statement that is being written.
    span: Span,
}

/// An `if` or a `while` that lacks its `end`.
struct Block {
    /// The offset of the jump past it.
    exit: usize,
    /// For a loop, the offset of its condition.
    again: Option<u32>,
}

impl Program {
    /// Assembles a [source](super), which the map calls `path`.
    pub fn assemble(path: &str, source: &str) -> Result<Self, TargetError> {
        let mut tables = Tables::new(Target::Other("toy".into()), String::new(), Producer::new("toy", "toy", "1"));
        tables.precision = Precision::Line;
        tables.files.push(SourceFile::new(path, source));
        tables.types.push(Type { name: "int".into(), size: 1, kind: TypeKind::Integer { bits: None, signed: true } });
        let mut assembler = Assembler { tables, routines: vec![], slots: vec![], blocks: vec![], span: span_of(1, "") };

        for (number, line) in (1..).zip(source.lines()) {
            let code = line.split_once('#').map_or(line, |(code, _comment)| code);
            assembler.span = span_of(number, code);
            let words: Vec<_> = code.split_whitespace().collect();
            assembler.statement(&words).map_err(|problem| format!("{path}:{number}: {problem}"))?;
        }
        assembler.end_function().map_err(|problem| format!("{path}: {problem}"))?;

        let Assembler { mut tables, routines, .. } = assembler;
        let mut hasher = DefaultHasher::new();
        format!("{routines:?}").hash(&mut hasher);
        tables.code_hash = format!("{:016x}", hasher.finish());
        Ok(Self { map: SourceMap::new(tables)?.into(), routines })
    }
}

/// A line without the white space around it.
fn span_of(line: u32, text: &str) -> Span {
    let indent = text.trim_end().chars().take_while(|character| character.is_whitespace()).count() as u32;
    let end = text.trim_end().chars().count() as u32;
    Span::new(FILE, LineColumn::new(line, indent + 1), LineColumn::new(line, end + 1))
}

impl Assembler {
    fn statement(&mut self, words: &[&str]) -> Result<(), String> {
        match words {
            [] => {}
            ["fun", name, parameters @ ..] => self.start_function(name, parameters)?,
            _ if self.routines.is_empty() => return Err("expected `fun`".into()),
            ["let", name, "=", value @ ..] if self.blocks.is_empty() => {
                let mark = self.start_statement(StatementKind::Declaration);
                self.expression(value)?;
                let variable = self.declare(name);
                self.tables[variable].visible_from = Some(self.span.end);
                self.tables[mark].assigns.push(Assignment::new(variable, None));
            }
            ["set", name, "=", value @ ..] => {
                let slot = self.slot_of(name).ok_or(format!("there is no variable `{name}`"))?;
                let mark = self.start_statement(StatementKind::Assignment);
                self.tables[mark].assigns.push(Assignment::new(self.slots[slot as usize], None));
                self.expression(value)?;
                self.emit(Op::Store(slot));
            }
            ["drop"] if self.blocks.is_empty() && !self.slots.is_empty() => {
                self.start_statement(StatementKind::Expression);
                self.emit(Op::Pop);
                self.release_slots_from(self.slots.len() - 1);
            }
            ["if", condition @ ..] => {
                self.decision(StatementKind::Conditional, DecisionKind::Conditional, condition)?;
                self.open_block(None);
            }
            ["while", condition @ ..] => {
                let again = self.here().offset;
                self.decision(StatementKind::Loop, DecisionKind::Loop, condition)?;
                self.open_block(Some(again));
            }
            ["end"] => {
                let block = self.blocks.pop().ok_or("no block is open")?;
                if let Some(again) = block.again {
                    self.emit(Op::Jump(again));
                }
                let past = self.here().offset;
                self.ops()[block.exit] = Op::JumpIfZero(past);
            }
            ["assert", condition @ ..] => {
                self.decision(StatementKind::Assert, DecisionKind::Assert, condition)?;
                self.emit(Op::ThrowIfZero);
            }
            ["print", value @ ..] => {
                self.start_statement(StatementKind::Expression);
                self.expression(value)?;
                self.emit(Op::Print);
            }
            ["return", value @ ..] => {
                self.start_statement(StatementKind::Return);
                self.expression(value)?;
                self.emit(Op::Return);
            }
            _ => return Err(format!("`{}` is no statement here", words.join(" "))),
        }
        Ok(())
    }

    /// Writes code that leaves one more value on the stack.
    fn expression(&mut self, words: &[&str]) -> Result<(), String> {
        let mut values = 0_usize;
        for &word in words {
            let (op, operands) = if let Ok(number) = word.parse() {
                (Op::Push(number), 0)
            } else if let Some(slot) = self.slot_of(word) {
                (Op::Load(slot), 0)
            } else if let Some(operator) = BinaryOperator::ALL.into_iter().find(|it| it.symbol() == word) {
                (Op::Binary(operator), 2)
            } else if let Some(index) = self.tables.functions.iter().position(|it| it.name == word) {
                (Op::Call(UnitId(index as u32)), self.routines[index].parameters)
            } else {
                return Err(format!("`{word}` means nothing here"));
            };
            values = values.checked_sub(operands).ok_or(format!("`{word}` lacks an operand"))? + 1;
            self.emit(op);
        }
        if values == 1 { Ok(()) } else { Err(format!("expected one value, found {values}")) }
    }

    fn start_function(&mut self, name: &str, parameters: &[&str]) -> Result<(), String> {
        if !self.routines.is_empty() {
            self.end_function()?;
        }
        let function = FunctionId::push(&mut self.tables.functions, Function::new(name, Some(self.span)));
        self.tables.scopes.push(Scope { kind: ScopeKind::Function { function }, span: None });
        self.routines.push(Routine { parameters: parameters.len(), ops: Vec::new() });
        for name in parameters {
            let variable = self.declare(name);
            self.tables[variable].parameter = true;
        }
        self.start_site(Mark::new(self.here(), MarkKind::Entry, self.span, self.scope()));
        self.emit(Op::Enter);
        Ok(())
    }

    fn end_function(&mut self) -> Result<(), String> {
        let ops = &self.routines.last().ok_or("expected `fun`")?.ops;
        let is_end_reached = ops.iter().any(|op| matches!(op, Op::JumpIfZero(to) if *to as usize == ops.len()));
        if !self.blocks.is_empty() || is_end_reached || !matches!(ops.last(), Some(Op::Return)) {
            return Err("a function must end with a `return` outside any block".into());
        }
        self.release_slots_from(0);
        Ok(())
    }

    fn start_statement(&mut self, kind: StatementKind) -> MarkId {
        let statement =
            StatementId::push(&mut self.tables.statements, Statement { kind, span: self.span, condition: None });
        let mark = Mark::new(self.here(), MarkKind::Statement, self.span, self.scope());
        self.start_site(Mark { statement: Some(statement), ..mark })
    }

    /// Adds a mark that owns the code from here on.
    fn start_site(&mut self, mark: Mark) -> MarkId {
        let (position, scope) = (mark.position, Some(mark.scope));
        let owner = MarkId::push(&mut self.tables.marks, mark);
        self.tables.sites.push(Site {
            position,
            scope,
            owner: Some(owner),
            stack_height: Some(self.slots.len() as u32),
        });
        owner
    }

    /// Writes a condition. Both arms are marked on the instruction that comes next, with a guard on the value that it
    /// tests, since an arm may have no code of its own.
    fn decision(&mut self, statement: StatementKind, kind: DecisionKind, condition: &[&str]) -> Result<(), String> {
        let start = self.start_statement(statement);
        self.expression(condition)?;
        let decision = DecisionId::push(&mut self.tables.decisions, Decision { kind, span: self.span, arms: 2 });
        for (index, nonzero) in [(0, true), (1, false)] {
            self.tables.marks.push(Mark {
                position: self.here(),
                kind: MarkKind::Branch,
                arm: Some(Arm { decision, index, may_be_swapped: false }),
                guard: Some(Guard { location: Location::StackTop(0), nonzero }),
                ..self.tables[start].clone()
            });
        }
        Ok(())
    }

    fn open_block(&mut self, again: Option<u32>) {
        self.blocks.push(Block { exit: self.here().offset as usize, again });
        // `end` knows where it leads.
        self.emit(Op::JumpIfZero(0));
    }

    /// Names the next slot of the stack, from here until it is released.
    fn declare(&mut self, name: &str) -> VariableId {
        let here = Point::first(self.here());
        let range = LocationRange { start: here, end: here, location: Location::Stack(self.slots.len() as u32) };
        let pieces = vec![Piece { extent: Extent { offset: 0, size: 1 }, ranges: vec![range] }];
        let variable = Variable { pieces, ..Variable::new(name, INTEGER, Some(self.scope())) };
        let id = VariableId::push(&mut self.tables.variables, variable);
        self.slots.push(id);
        id
    }

    fn release_slots_from(&mut self, slot: usize) {
        let here = Point::first(self.here());
        for variable in self.slots.drain(slot..) {
            self.tables[variable].pieces[0].ranges[0].end = here;
        }
    }

    fn slot_of(&self, name: &str) -> Option<u32> {
        let slot = self.slots.iter().rposition(|&variable| self.tables[variable].name == name)?;
        Some(slot as u32)
    }

    fn scope(&self) -> ScopeId {
        ScopeId::from_index(self.routines.len() - 1)
    }

    /// The position of the next instruction.
    fn here(&self) -> Position {
        let unit = self.routines.len() - 1;
        Position::at(UnitId(unit as u32), self.routines[unit].ops.len() as u32)
    }

    fn ops(&mut self) -> &mut Vec<Op> {
        &mut self.routines.last_mut().expect("statements are within functions").ops
    }

    fn emit(&mut self, op: Op) {
        self.ops().push(op);
    }
}
