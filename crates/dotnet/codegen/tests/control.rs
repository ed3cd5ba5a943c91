//! Random control flow, with loops of several entries and exceptions, runs on Node as an interpreter says it should.

use std::process::ExitCode;

use fastrand::Rng;
use stackmark_codegen::ir::*;
use stackmark_codegen::{link, validate};
use stackmark_testbed::{run_trials, trials, wasi_on_node};

const METHODS: u32 = 400;
const WIDTH: usize = 3;
const FUEL: u32 = STACK_TOP + 32;
const VECTOR: u32 = STACK_TOP + 40;
const TRACES: u32 = STACK_TOP + 64;
const WRITE: MethodId = MethodId(0);
const MAY_THROW: MethodId = MethodId(1);
const THROW: MethodId = MethodId(2);

#[derive(Default)]
struct Builder {
    body: Body,
    at: BlockId,
}

impl Builder {
    fn block(&mut self, parameters: usize) -> BlockId {
        let parameters = (0..parameters).map(|_| self.body.values.add(Ty::I32)).collect();
        self.body.blocks.add(Block { parameters, ..Block::default() })
    }

    fn push(&mut self, result: Option<Value>, op: Op) {
        self.body.blocks[self.at].instructions.push(Instruction { result, op, origin: Origin::default() });
    }

    fn value(&mut self, op: Op) -> Value {
        let value = self.body.values.add(Ty::I32);
        self.push(Some(value), op);
        value
    }

    fn constant(&mut self, bits: u32) -> Value {
        self.value(Op::Const(bits.into()))
    }

    fn with(&mut self, op: Binary, value: Value, bits: u32) -> Value {
        let constant = self.constant(bits);
        self.value(Op::Binary(op, value, constant))
    }

    fn load(&mut self, offset: u32) -> Value {
        let address = self.constant(0);
        self.value(Op::Load { access: Access::I32, address, offset, fixed: false })
    }

    fn store(&mut self, offset: u32, value: Value) {
        let address = self.constant(0);
        self.push(None, Op::Store { access: Access::I32, address, offset, value });
    }

    fn exit(&mut self, exit: Exit) {
        self.body.blocks[self.at].exit = exit;
    }

    fn finish(mut self, program: &mut Program, result: Option<Ty>) -> MethodId {
        let parameters = vec![Ty::I32; self.body.blocks[BlockId(0)].parameters.len()];
        self.body.instances.add(Instance { method: MethodId::new(program.methods.len()), call: None });
        program.methods.add(Method { parameters, result, body: Some(self.body), ..Method::default() })
    }
}

/// Each node burns fuel, computes, folds a value into the word at `trace`, and goes to any nodes.
fn random_method(rng: &mut Rng, trace: u32) -> Builder {
    let mut code = Builder::default();
    code.block(WIDTH);
    let arguments = code.body.blocks[BlockId(0)].parameters.clone();
    let nodes: Vec<_> = (0..rng.usize(1..9)).map(|_| code.block(WIDTH)).collect();
    let pads: Vec<_> = (0..2).map(|_| code.block(0)).collect();
    let done = code.block(0);
    let edge = |rng: &mut Rng, values: &[Value]| match rng.u32(..12) {
        0 => pads[0].into(),
        _ => Edge { to: *rng.choice(&nodes).unwrap(), arguments: (0..WIDTH).map(|_| recent(rng, values)).collect() },
    };
    for block in [BlockId(0), pads[0], pads[1]] {
        code.at = block;
        code.exit(Exit::Jump(Edge { to: *rng.choice(&nodes).unwrap(), arguments: arguments.clone() }));
    }
    code.at = done;
    code.exit(Exit::Return(None));
    for &node in &nodes {
        let mut values = [&arguments[..], &code.body.blocks[node].parameters].concat();
        let work = code.block(0);
        code.at = node;
        let fuel = code.load(FUEL);
        let less = code.with(Binary::Sub, fuel, 1);
        code.store(FUEL, less);
        code.exit(Exit::Branch(fuel, [work.into(), done.into()]));

        code.at = work;
        code.body.blocks[work].landing = rng.bool().then(|| pads[rng.usize(..2)]);
        for _ in 0..rng.usize(..8) {
            let [a, b, c] = [(); 3].map(|()| recent(rng, &values));
            values.push(match rng.u32(..8) {
                0 => code.constant(rng.u32(..3)),
                1 => code.value(Op::Compare(*rng.choice(&[Compare::Eq, Compare::Ne, Compare::LtU]).unwrap(), a, b)),
                2 => code.value(Op::Select(a, b, c)),
                3 => code.load(trace),
                4 if code.body.blocks[work].landing.is_some() => {
                    code.value(Op::Call(Callee::Direct(MAY_THROW), vec![a]))
                }
                _ => code.value(Op::Binary(*rng.choice(&[Binary::Add, Binary::Sub, Binary::Rotl]).unwrap(), a, b)),
            });
        }
        let old = code.load(trace);
        let scaled = code.with(Binary::Mul, old, 31);
        let new = code.value(Op::Binary(Binary::Add, scaled, recent(rng, &values)));
        code.store(trace, new);
        let exit = match rng.u32(..4) {
            0 => Exit::Jump(edge(rng, &values)),
            1 => {
                Exit::Switch(code.with(Binary::And, new, 3), (0..rng.usize(1..5)).map(|_| edge(rng, &values)).collect())
            }
            2 => Exit::Branch(code.with(Binary::And, new, 4), [edge(rng, &values), edge(rng, &values)]),
            _ => Exit::Branch(recent(rng, &values), [edge(rng, &values), edge(rng, &values)]),
        };
        code.exit(exit);
    }
    code
}

fn recent(rng: &mut Rng, values: &[Value]) -> Value {
    values[rng.usize(..values.len()).max(rng.usize(..values.len()))]
}

fn random_program(seed: u64) -> Program {
    let rng = &mut Rng::with_seed(seed);
    let mut program = Program { data: vec![0; 64], zeros: 4 * METHODS, ..Program::default() };
    let import = Some("fd_write".into());
    program.methods.add(Method { parameters: vec![Ty::I32; 4], result: Some(Ty::I32), import, ..Method::default() });

    let mut code = Builder::default();
    code.block(1);
    let low = code.with(Binary::And, Value(0), 3);
    code.push(None, Op::Check(Fault::Null, low));
    let result = code.with(Binary::Mul, Value(0), 7);
    code.exit(Exit::Return(Some(result)));
    assert_eq!(code.finish(&mut program, Some(Ty::I32)), MAY_THROW);
    let mut code = Builder::default();
    code.block(0);
    code.exit(Exit::Raise);
    assert_eq!(code.finish(&mut program, None), THROW);

    let mut start = Builder::default();
    start.block(0);
    for index in 0..METHODS {
        let method = random_method(rng, TRACES + 4 * index).finish(&mut program, None);
        let fuel = start.constant(40);
        start.store(FUEL, fuel);
        let arguments = (0..WIDTH).map(|_| start.constant(rng.u32(..))).collect();
        start.push(None, Op::Call(Callee::Direct(method), arguments));
    }
    for (address, word) in [(VECTOR, TRACES), (VECTOR + 4, 4 * METHODS)] {
        let word = start.constant(word);
        start.store(address, word);
    }
    let arguments = [1, VECTOR, 1, FUEL].map(|word| start.constant(word)).to_vec();
    start.value(Op::Call(Callee::Direct(WRITE), arguments));
    start.exit(Exit::Return(None));
    let directory = program.symbols.add(STACK_TOP);
    program.runtime = Runtime { start: start.finish(&mut program, None), throwers: [THROW; 4], directory };
    program
}

/// The result, or `None` for an exception. `memory` is the words from [`STACK_TOP`] on.
fn interpret(program: &Program, method: MethodId, mut arguments: Vec<u32>, memory: &mut [u32]) -> Option<u32> {
    let Some(body) = &program.methods[method].body else { return Some(0) };
    let mut values: List<Value, u32> = vec![0; body.values.len()].into();
    let mut block = &body.blocks[BlockId(0)];
    let word = |address: u32| (address - STACK_TOP) as usize / 4;
    'blocks: loop {
        block.parameters.iter().zip(&arguments).for_each(|(&parameter, &argument)| values[parameter] = argument);
        for instruction in &block.instructions {
            let result = match instruction.op {
                Op::Const(bits) => Some(bits as u32),
                Op::Binary(Binary::Add, a, b) => Some(values[a].wrapping_add(values[b])),
                Op::Binary(Binary::Sub, a, b) => Some(values[a].wrapping_sub(values[b])),
                Op::Binary(Binary::Mul, a, b) => Some(values[a].wrapping_mul(values[b])),
                Op::Binary(Binary::And, a, b) => Some(values[a] & values[b]),
                Op::Binary(Binary::Rotl, a, b) => Some(values[a].rotate_left(values[b])),
                Op::Compare(Compare::Eq, a, b) => Some((values[a] == values[b]).into()),
                Op::Compare(Compare::Ne, a, b) => Some((values[a] != values[b]).into()),
                Op::Compare(Compare::LtU, a, b) => Some((values[a] < values[b]).into()),
                Op::Select(condition, a, b) => Some(values[if values[condition] != 0 { a } else { b }]),
                Op::Load { offset, .. } => Some(memory[word(offset)]),
                Op::Store { offset, value, .. } => Some(std::mem::replace(&mut memory[word(offset)], values[value])),
                Op::Check(_, value) => (values[value] != 0).then_some(0),
                Op::Call(Callee::Direct(callee), ref arguments) => {
                    interpret(program, callee, arguments.iter().map(|&argument| values[argument]).collect(), memory)
                }
                ref other => panic!("the generator makes no {other:?}"),
            };
            let Some(result) = result else {
                block = &body.blocks[block.landing?];
                continue 'blocks;
            };
            instruction.result.into_iter().for_each(|value| values[value] = result);
        }
        let edge = match &block.exit {
            Exit::Jump(edge) => edge,
            Exit::Branch(condition, edges) => &edges[usize::from(values[*condition] == 0)],
            Exit::Switch(case, edges) => &edges[(values[*case] as usize).min(edges.len() - 1)],
            Exit::Return(result) => return Some(result.map_or(0, |result| values[result])),
            _ => return None,
        };
        arguments = edge.arguments.iter().map(|&argument| values[argument]).collect();
        block = &body.blocks[edge.to];
    }
}

fn any_control_flow_runs_as_it_is_interpreted() {
    let folder = tempfile::tempdir().unwrap();
    for seed in 0..4 {
        let program = random_program(seed);
        validate(&program).unwrap();
        let mut memory = vec![0; 16 + METHODS as usize];
        interpret(&program, program.runtime.start, Vec::new(), &mut memory).unwrap();

        let path = folder.path().join("random.wasm");
        std::fs::write(&path, link(&program, false).unwrap().wasm).unwrap();
        let output = wasi_on_node(&path).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let traces: Vec<_> = output.stdout.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
        assert_eq!(traces, memory[16..], "seed {seed}");
    }
}

fn main() -> ExitCode {
    run_trials(trials![any_control_flow_runs_as_it_is_interpreted])
}
