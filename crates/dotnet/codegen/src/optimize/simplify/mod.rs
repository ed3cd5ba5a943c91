//! One walk down the dominator tree that folds constants, numbers values, answers loads, decides branches and checks
//! from those before them, and makes calls direct.
//!
//! It only ever replaces an instruction by an earlier value, so nothing crosses a mark.

mod algebra;
mod constant;
mod facts;
mod memory;
mod walk;

use rustc_hash::FxHashMap;

use self::facts::Fact;
use self::memory::{Memory, Writes};
pub(super) use self::walk::simplify;
use super::edit::{Renames, can_replace, fits};
use crate::ir::{BlockId, Callee, Exit, Instruction, List, MethodId, Op, Origin, Program, Ty, Unary, Value};

struct Simplifier<'a> {
    program: &'a Program,
    /// Whether each method can return.
    returns: &'a List<MethodId, bool>,
    values: &'a mut List<Value, Ty>,
    /// The pure operation or load that gives each value.
    definitions: List<Value, Option<Op>>,
    limits: List<Value, u64>,
    renames: Renames,
    /// The blocks whose values and facts hold in this one. What the tables have from others is ignored.
    active: List<BlockId, bool>,
    numbered: FxHashMap<(Op, Ty), (Value, BlockId)>,
    facts: FxHashMap<Fact, (bool, BlockId)>,
    memory: Memory,
    /// The constants of this root or funclet, and their instructions, which go to its entry.
    leaves: FxHashMap<(Op, Ty), Value>,
    prelude: Vec<Instruction>,
    block: BlockId,
    origin: Origin,
    out: Vec<Instruction>,
}

impl Simplifier<'_> {
    fn constant(&mut self, bits: u64, ty: Ty) -> Value {
        self.number(Op::Const(bits & constant::ones(ty)), ty, None)
    }

    /// The value of a pure operation that a rewrite needs.
    fn make(&mut self, op: Op, ty: Ty) -> Value {
        self.pure(op, ty, None)
    }

    fn pure(&mut self, op: Op, ty: Ty, name: Option<Value>) -> Value {
        match self.fold(&op, ty) {
            Some(value) => self.retype(value, ty, name),
            None => self.number(op, ty, name),
        }
    }

    fn retype(&mut self, value: Value, ty: Ty, name: Option<Value>) -> Value {
        if can_replace(ty, self.values[value]) || self.definitions[value].as_ref().is_some_and(Op::is_leaf) {
            value
        } else {
            self.number(Op::Unary(Unary::Reinterpret, value), ty, name)
        }
    }

    /// An earlier result of the same operation, or else a new one.
    fn number(&mut self, op: Op, ty: Ty, name: Option<Value>) -> Value {
        if op.is_leaf() {
            let key = (op, ty.untraced());
            if let Some(&value) = self.leaves.get(&key) {
                return value;
            }
            let value = self.define(&key.0, key.1, name);
            self.prelude.push(Instruction { result: Some(value), op: key.0.clone(), origin: Origin::default() });
            self.leaves.insert(key, value);
            return value;
        }
        let key = (op, ty);
        // A comparison next to its branch is one machine instruction, and a flag that is kept for later is three.
        let reusable = |block| if matches!(key.0, Op::Compare(..)) { block == self.block } else { self.active[block] };
        if let Some(&(value, _)) = self.numbered.get(&key).filter(|(_, block)| reusable(*block)) {
            return value;
        }
        let value = self.emit(key.0.clone(), ty, name);
        self.numbered.insert(key, (value, self.block));
        value
    }

    fn define(&mut self, op: &Op, ty: Ty, name: Option<Value>) -> Value {
        let value = name.unwrap_or_else(|| {
            self.definitions.add(None);
            self.limits.add(u64::MAX);
            self.values.add(ty)
        });
        self.values[value] = ty;
        self.limits[value] = self.limit(op, ty);
        self.definitions[value] = Some(op.clone());
        value
    }

    fn emit(&mut self, op: Op, ty: Ty, name: Option<Value>) -> Value {
        let value = self.define(&op, ty, name);
        self.out.push(Instruction { result: Some(value), op, origin: self.origin });
        value
    }

    /// Writes what an instruction becomes, and says whether the next one can run.
    fn instruction(&mut self, Instruction { result, mut op, origin }: Instruction) -> bool {
        self.origin = origin;
        op.mentions_mut(|value| *value = self.renames.get(*value));
        if let Op::Load { address, offset, .. } | Op::Store { address, offset, .. } = &mut op {
            self.split_address(address, offset);
        }
        if let Some(name) = result.filter(|_| op.is_pure() || matches!(op, Op::Load { .. })) {
            let value = if op.is_pure() { self.pure(op, self.values[name], result) } else { self.load(op, name) };
            self.renames.set(name, value);
            return true;
        }
        let writes = Writes::of(&op);
        let mut goes_on = true;
        match op {
            Op::Keep(value) if self.bits(value).is_some() => return true,
            Op::Copy { to, from, .. } if to == from => return true,
            Op::Check(_, value) => {
                match self.truth(value) {
                    Some(true) => return true,
                    Some(false) => goes_on = false,
                    None => self.learn(value, true),
                };
            }
            Op::Initialize(class, _) if self.known(Fact::Initialized(class)).is_some() => return true,
            Op::Initialize(class, _) => {
                self.record(Fact::Initialized(class), true);
                self.memory.forget(writes);
            }
            Op::Store { access, address, offset, value } => {
                let extent = self.extent(address, offset, access.size());
                self.memory.overwrite(extent, writes);
                // An address that was not traced here may dangle by the time of the load.
                if access.size() >= 4 && (can_replace(access.ty(), self.values[value]) || self.bits(value).is_some()) {
                    self.memory.set(extent, access, value);
                }
            }
            Op::Copy { to, shape, .. } | Op::Zero(to, shape) => {
                let extent = self.extent(to, 0, self.program.shapes[shape].size);
                self.memory.overwrite(extent, writes);
            }
            Op::Call(ref mut callee, ref arguments) => {
                *callee = self.resolve(*callee, arguments, result).map_or(*callee, Callee::Direct);
                goes_on = !matches!(*callee, Callee::Direct(method) if !self.returns[method]);
                self.memory.forget(writes);
            }
            _ => self.memory.forget(writes),
        }
        self.out.push(Instruction { result, op, origin });
        goes_on
    }

    fn load(&mut self, op: Op, name: Value) -> Value {
        let ty = self.values[name];
        let Op::Load { access, address, offset, .. } = op else { return self.emit(op, ty, Some(name)) };
        let extent = self.extent(address, offset, access.size());
        if let Some(value) = self.memory.get(extent, access) {
            return self.retype(value, ty, Some(name));
        }
        self.memory.set(extent, access, name);
        self.emit(op, ty, Some(name))
    }

    fn resolve(&self, callee: Callee, arguments: &[Value], result: Option<Value>) -> Option<MethodId> {
        let method = match callee {
            Callee::Direct(_) => return None,
            Callee::Virtual(selector) => self.target(selector, *arguments.first()?)?,
            Callee::Indirect(target) => match self.definitions[target] {
                Some(Op::MethodAddress(method)) => method,
                _ => return None,
            },
        };
        // A delegate's call has an arm for each form of target, and only one of them fits.
        fits(&self.program.methods[method], self.values, arguments, result).then_some(method)
    }

    fn exit(&mut self, exit: &mut Exit) {
        exit.operands_mut(|value| *value = self.renames.get(*value));
        let taken = match exit {
            Exit::Branch(condition, edges) => {
                while let Some(Op::Compare(op, a, b)) = self.definitions[*condition]
                    && let Some((tested, sense)) = self.tested(op, a, b)
                {
                    *condition = tested;
                    edges.swap(0, usize::from(!sense));
                }
                self.truth(*condition).map(|truth| usize::from(!truth))
            }
            Exit::Switch(value, edges) => self.bits(*value).map(|case| (case as usize).min(edges.len() - 1)),
            _ => return,
        };
        let edges = exit.edges();
        if let Some(taken) = taken.or_else(|| edges.iter().all(|edge| *edge == edges[0]).then_some(0)) {
            *exit = Exit::Jump(edges[taken].clone());
        }
    }
}
