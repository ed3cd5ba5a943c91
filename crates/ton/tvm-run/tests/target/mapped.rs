//! A map for a Fift program: each procedure is a function, and `n MARK_LOC` is a statement on line `n`.

use std::sync::Arc;

use stackmark_map::target::{Event, Machine};
use stackmark_map::*;
use stackmark_tvm_asm::{Block, Item, Place};
use stackmark_tvm_run::{Contract, Entry, Program, TvmMachine};
use tycho_types::cell::Cell;

pub struct Mapped {
    pub code: Cell,
    pub tables: Tables,
}

fn position(place: Place) -> Position {
    Position { unit: UnitId(place.node.0), offset: place.offset.0.into(), end: place.end }
}

fn line(line: u32) -> Span {
    Span::new(FileId(0), LineColumn::new(line, 1), LineColumn::new(line, 2))
}

impl Mapped {
    /// `procedures` are `(name, kind, body)`, the last being `main`.
    pub fn new(procedures: &[(&str, &str, &str)]) -> Self {
        let mut text = "PROGRAM{\n".to_owned();
        for (name, ..) in procedures {
            text += &if *name == "main" { "0 DECLMETHOD main\n".into() } else { format!("DECLPROC {name}\n") };
        }
        for (name, kind, body) in procedures {
            text += &format!("{name} {kind}:<{{ {body} }}>\n");
        }
        let assembly = stackmark_tvm_asm::assemble(&(text + "}END>c")).unwrap();
        let hash = assembly.root.repr_hash().to_string();
        let mut tables = Tables::new(Target::Tvm, hash, Producer::new("fift", "fift", "1"));
        tables.files.push(SourceFile::new("test.fif", "x\n".repeat(100)));
        let mut mapped = Self { code: assembly.root, tables };
        for procedure in &assembly.procedures {
            mapped.function(procedure.name.as_deref().unwrap(), &procedure.body);
        }
        mapped.tables.sites.sort_by_key(|site| site.position);
        mapped.tables.sites.dedup_by_key(|site| site.position);
        mapped
    }

    fn function(&mut self, name: &str, body: &Block) {
        let function = FunctionId::push(&mut self.tables.functions, Function::new(name, None));
        let scope =
            ScopeId::push(&mut self.tables.scopes, Scope { kind: ScopeKind::Function { function }, span: None });
        let first = self.tables.sites.len();
        self.block(body, scope);
        let entry = self.tables.sites[first].position;
        self.tables.marks.push(Mark::new(entry, MarkKind::Entry, line(99), scope));
    }

    fn block(&mut self, block: &Block, scope: ScopeId) {
        let site = |place| Site { position: position(place), scope: Some(scope), owner: None, stack_height: None };
        for item in &block.items {
            match item {
                Item::Mark(mark) => {
                    self.tables.marks.push(Mark::new(
                        position(mark.place),
                        MarkKind::Statement,
                        line(mark.id.0),
                        scope,
                    ));
                }
                Item::Op(op) => {
                    self.tables.sites.extend(op.places.iter().copied().map(site));
                    for inner in &op.blocks {
                        match &op.callee {
                            Some(callee) => self.function(callee, inner),
                            None => self.block(inner, scope),
                        }
                    }
                }
            }
        }
        self.tables.sites.extend(block.end.map(site));
    }

    /// Says how many entries are the frame's own at the mark on `line`.
    pub fn height(mut self, line: u32, height: u32) -> Self {
        let mark = self.tables.marks.iter().find(|mark| mark.span.start.line == line).unwrap().position;
        self.tables.sites.iter_mut().find(|site| site.position == mark).unwrap().stack_height = Some(height);
        self
    }

    pub fn start(&self, arguments: &[i64]) -> Running {
        let map = Arc::new(SourceMap::new(self.tables.clone()).unwrap());
        let program = Arc::new(Program::with_map(&self.code, map.clone()).unwrap());
        let arguments = arguments.iter().copied().map(Entry::integer).collect();
        let contract = Contract { gas_limit: Some(500_000), ..Contract::new(self.code.clone()) };
        let invocation = contract.get_method(0, arguments).unwrap();
        Running { machine: TvmMachine::new(program, &invocation).unwrap(), map, plain: invocation.run() }
    }
}

pub struct Running {
    pub machine: TvmMachine,
    pub map: Arc<SourceMap>,
    /// The outcome on the shared cells, with no frames kept.
    pub plain: stackmark_tvm_run::Outcome,
}

impl Running {
    pub fn lines_at(&self, position: Position) -> Vec<u32> {
        let marks = self.map.marks_at(position).map(|mark| &self.map[mark]);
        marks.filter(|mark| mark.kind == MarkKind::Statement).map(|mark| mark.span.start.line).collect()
    }

    pub fn run_to(&mut self, line: u32) {
        while !self.lines_at(self.machine.position().unwrap()).contains(&line) {
            self.machine.step(&mut |_| {}).unwrap();
        }
    }

    /// Runs to the end. At each mark it notes the frames, each with the line that it is on: `main:1 f:2`.
    pub fn trace(&mut self) -> Vec<String> {
        let (mut trace, mut open, mut cost) = (Vec::new(), Vec::new(), 0);
        while self.machine.outcome().is_none() {
            assert_eq!(open, self.machine.frames().iter().map(|frame| frame.activation).collect::<Vec<_>>());
            if self.machine.position().is_some_and(|position| !self.lines_at(position).is_empty()) {
                let frames = self.machine.frames().iter().map(|frame| {
                    let name = &self.map[self.map.source_frames(frame.position)[0].function].name;
                    self.lines_at(frame.position).last().map_or(name.clone(), |line| format!("{name}:{line}"))
                });
                trace.push(frames.collect::<Vec<_>>().join(" "));
            }
            let mut watch = |event| match event {
                Event::Call(activation) => open.push(activation),
                Event::Return(activation) => assert_eq!(open.pop(), Some(activation)),
                Event::Throw { code } => trace.push(format!("throw {code}")),
                Event::Catch => trace.push("catch".into()),
                Event::Cost { amount, .. } => cost += amount,
            };
            self.machine.step(&mut watch).unwrap();
        }
        let ours = self.machine.tvm_outcome().unwrap();
        assert_eq!(format!("{ours:?}"), format!("{:?}", self.plain));
        assert_eq!((open.len(), cost, self.machine.cost()), (0, ours.gas, ours.gas));
        trace
    }
}
