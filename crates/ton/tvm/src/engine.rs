//! The step loop: `tycho-vm` executes instructions, and this module does everything between them.
//!
//! Between two steps the engine is always about to execute code or has ended: an exception is dispatched, a result is
//! committed and a `RUNVM` child returns within the step that caused it.

use tycho_types::cell::{Cell, CellBuilder, HashBytes, LoadMode};
use tycho_vm::ParentGasConsumer::{Isolated, Shared};
use tycho_vm::{
    BehaviourModifiers, GasParams, ParentVmState, RcStackValue, SafeRc, Stack, StackValueType, VmState, VmVersion,
};

use crate::corrections::{Corrections, Opcode, return_to_chain, returns_to_chain};
use crate::fault::{Fault, Flow, Raised};
use crate::hollow::hollow;
use crate::libraries::Loader;
use crate::{Entry, Invocation, debug_output, since};

/// The exit code of a run that used up its gas. No `THROW` can give it.
pub const OUT_OF_GAS: i32 = -14;

/// What a step did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Step {
    /// What was executed.
    pub kind: StepKind,
    /// The number of the exception that it threw or raised, caught or not.
    pub exception: Option<i32>,
}

/// What a step executes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StepKind {
    /// An instruction, with its first 24 bits.
    Instruction(u32),
    /// The jump to the next cell when only a reference is left.
    ImplicitJump,
    /// The return when nothing is left.
    ImplicitReturn,
}

/// How a run ended.
#[derive(Clone, Debug)]
pub struct Outcome {
    /// 0 and 1 are success; [`OUT_OF_GAS`] is the only negative one.
    pub exit_code: i32,
    /// The stack, bottom first. After an exception it holds the exception's argument.
    pub stack: Vec<Entry>,
    /// Gas consumed, which passes the limit when gas ran out. A transaction is charged at most `gas_limit`.
    pub gas: u64,
    /// The limit at the end.
    pub gas_limit: u64,
    /// Steps as TON counts them: an exception that TVM raises, or running out of gas, is one more.
    pub steps: u64,
    /// False if an external message still runs on credit.
    pub accepted: bool,
    /// The storage and the actions, if the run succeeded or committed them before it failed.
    pub committed: Option<Committed>,
    /// A library that the code needed and did not find.
    pub missing_library: Option<HashBytes>,
    /// The limit on different libraries, if that is why the code did not get it.
    pub library_limit: Option<u32>,
    /// What `DUMP`, `DUMPSTK` and `STRDUMP` printed, a line each.
    pub output: String,
}

/// The lasting effects of a run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Committed {
    /// The new storage (c4).
    pub data: Cell,
    /// The list of actions (c5).
    pub actions: Cell,
}

/// A run of TVM in progress.
pub struct Engine {
    /// The innermost machine. A tool that goes back in time saves and restores its parts.
    pub vm: VmState<'static>,
    corrections: &'static Corrections,
    loader: &'static Loader,
    version: u32,
    /// Set once the run has ended.
    pub exit_code: Option<i32>,
    /// For each machine that waits in `RUNVM`, outermost first: the gas that it and those before it have consumed.
    pub waiting: Vec<u64>,
    /// What the debugging instructions have printed.
    pub output: String,
}

impl Engine {
    /// A run that is about to take its first step.
    pub fn new(invocation: &Invocation) -> Self {
        Self::with_root(invocation, invocation.root().clone())
    }

    /// A run of `root`, which equals the invocation's own.
    pub fn with_root(invocation: &Invocation, root: Cell) -> Self {
        let Invocation { code, data, stack, context, gas, jumps_to_library, ignore_signatures, .. } = invocation;
        let (loader, version) = (Loader::for_run(invocation), invocation.version);
        let values = |entries: &[Entry]| entries.iter().map(|entry| entry.0.clone()).collect::<Vec<_>>();
        // Loading the root costs nothing. One that cannot be loaded is jumped to, and fails.
        let jumps = root.is_exotic() || (code.is_exotic() && *jumps_to_library);
        let root = if jumps { CellBuilder::build_from(code).ok() } else { Some(root) };
        let mut builder = VmState::builder()
            .with_code(root.unwrap_or_default())
            .with_data(data.clone())
            .with_libraries(loader)
            .with_stack(values(stack))
            .with_gas(GasParams { max: gas.max, limit: gas.limit, credit: gas.credit, price: 1 })
            .with_init_selector(false)
            .with_version(VmVersion::Ton(version))
            .with_modifiers(BehaviourModifiers { chksig_always_succeed: *ignore_signatures, ..Default::default() });
        builder.c7 = Some(SafeRc::new(values(context)));
        let (vm, corrections) = (builder.build(), Corrections::get());
        Self { vm, corrections, loader, version, exit_code: None, waiting: Vec::new(), output: String::new() }
    }

    /// The exit code, once the run has ended.
    pub fn exit_code(&self) -> Option<i32> {
        self.exit_code
    }

    /// Gas consumed so far, with that of any `RUNVM` children.
    pub fn gas(&self) -> u64 {
        self.waiting.last().unwrap_or(&0) + self.vm.gas.consumed()
    }

    /// The stack, bottom first.
    pub fn stack(&self) -> Vec<Entry> {
        self.vm.stack.items.iter().cloned().map(Entry).collect()
    }

    /// Takes one step, unless the run has ended.
    pub fn step(&mut self) -> Option<Step> {
        if self.exit_code.is_some() {
            return None;
        }
        let opcode = Opcode::next_in(&self.vm.code);
        let (kind, mut flow) = match opcode {
            Some(opcode) => {
                self.vm.steps += 1;
                debug_output::print(opcode, &self.vm.stack, &mut self.output);
                (StepKind::Instruction(opcode.prefix()), self.corrections.execute(&mut self.vm, opcode))
            }
            None if self.vm.code.range().is_refs_empty() => (StepKind::ImplicitReturn, self.implicit_return()),
            None => (StepKind::ImplicitJump, self.implicit()),
        };
        if self.version < since::FREE_GAS_IS_PAID_FIRST {
            flow = self.as_of_old(opcode, flow);
        }
        let exception = match flow {
            Ok(0) if self.vm.gas.remaining() >= 0 => None,
            flow => self.settle(flow),
        };
        // Only a child that `RUNVM` has just started has taken no step.
        if self.vm.steps == 0
            && let Some(ParentVmState { gas: Isolated(gas) | Shared(gas), .. }) = self.vm.parent.as_deref()
        {
            self.waiting.push(self.waiting.last().unwrap_or(&0) + gas.consumed());
        }
        Some(Step { kind, exception })
    }

    /// Runs to the end.
    pub fn finish(mut self) -> Outcome {
        loop {
            if let Some(outcome) = self.outcome() {
                return outcome;
            }
            while self.step().is_some() {}
        }
    }

    /// How the run ended, if it has.
    pub fn outcome(&self) -> Option<Outcome> {
        let vm = &self.vm;
        Some(Outcome {
            exit_code: self.exit_code?,
            stack: self.stack(),
            gas: vm.gas.consumed(),
            gas_limit: vm.gas.limit(),
            steps: vm.steps,
            accepted: vm.gas.credit() == 0,
            committed: (vm.committed_state.as_ref())
                .map(|state| Committed { data: state.c4.clone(), actions: state.c5.clone() }),
            missing_library: vm.gas.missing_library(),
            library_limit: vm.gas.missing_library().and_then(|hash| self.loader.limit_against(&hash)),
            output: self.output.clone(),
        })
    }

    fn implicit(&mut self) -> Flow {
        Ok(self.vm.step()?)
    }

    fn implicit_return(&mut self) -> Flow {
        if !returns_to_chain(&self.vm) {
            return self.implicit();
        }
        self.vm.steps += 1;
        self.vm.gas.try_consume_implicit_ret_gas()?;
        return_to_chain(&mut self.vm)
    }

    /// Finishes a step with what early versions did about libraries.
    fn as_of_old(&mut self, opcode: Option<Opcode>, flow: Flow) -> Flow {
        for cell in self.loader.take_unpaid() {
            self.vm.gas.load_cell_as_slice(cell, LoadMode::UseGas)?;
        }
        // A child that could not pay for its free gas had already handed the libraries on, and they never came back.
        let unpaid = self.vm.gas.free_gas_consumed() as i64;
        let starved_by_free_gas = matches!(flow, Err(Fault::OutOfGas)) && self.vm.gas.remaining() + unpaid >= 0;
        if starved_by_free_gas && opcode.is_some_and(Opcode::is_runvm) {
            self.loader.close();
        }
        flow
    }

    /// Deals with a step that did not simply go on, and returns the exception in it.
    #[cold]
    fn settle(&mut self, flow: Flow) -> Option<i32> {
        let (exception, flow) = match flow {
            Ok(_) if self.vm.gas.remaining() < 0 => (None, Err(Fault::OutOfGas)),
            Err(Fault::Raised(raised)) => (Some(raised as i32), self.raise(raised)),
            Err(Fault::Thrown { code, argument }) => {
                let flow = match self.dispatch(code.into(), argument) {
                    Err(Fault::Raised(raised)) => self.raise(raised),
                    flow => flow,
                };
                (Some(code.into()), flow)
            }
            flow => (None, flow),
        };
        match flow {
            Ok(0) => {}
            Ok(complement) => self.quit(!complement),
            // A handler that cannot be entered ends the run, with the second exception.
            Err(Fault::Raised(raised)) => self.end(raised as i32),
            Err(Fault::Thrown { code, .. }) => self.end(code.into()),
            Err(Fault::OutOfGas) => self.run_out_of_gas(),
        }
        exception
    }

    fn raise(&mut self, raised: Raised) -> Flow {
        self.vm.steps += 1;
        self.dispatch(raised as i32, Stack::make_zero())
    }

    fn dispatch(&mut self, code: i32, argument: RcStackValue) -> Flow {
        Ok(self.vm.throw_exception_with_arg(code, argument)?)
    }

    fn quit(&mut self, exit_code: i32) {
        if matches!(exit_code, 0 | 1) && !self.vm.try_commit() {
            self.vm.stack = SafeRc::new(Stack::with_items(vec![Stack::make_zero()]));
            return self.end(Raised::CellOverflow as i32);
        }
        self.end(exit_code);
    }

    fn run_out_of_gas(&mut self) {
        self.starve();
        self.end(OUT_OF_GAS);
    }

    fn starve(&mut self) {
        self.vm.steps += 1;
        self.vm.throw_out_of_gas();
    }

    /// Ends the innermost machine. Paying for a child can starve its parent in turn.
    fn end(&mut self, mut exit_code: i32) {
        while let Some(parent) = self.vm.parent.take() {
            self.waiting.pop();
            if self.return_to(*parent, exit_code).is_ok() {
                return;
            }
            self.starve();
            exit_code = OUT_OF_GAS;
        }
        self.exit_code = Some(exit_code);
    }

    /// Resumes the machine that executed `RUNVM`, with the child's results on its stack.
    fn return_to(&mut self, parent: ParentVmState<'static>, mut exit_code: i32) -> Result<(), Fault> {
        let vm = &mut self.vm;
        let results = std::mem::replace(&mut vm.stack, parent.stack);
        let committed = std::mem::replace(&mut vm.committed_state, parent.committed_state);
        let child = vm.gas.restore(parent.gas);
        (vm.code, vm.cr, vm.cp, vm.parent) = (parent.code, parent.cr, parent.cp, parent.parent);
        vm.signature_domains = parent.signature_domains;
        vm.steps += parent.steps;
        vm.gas.try_consume(child.gas_consumed.min(child.gas_limit.saturating_add(1)))?;

        let items = &mut SafeRc::make_mut(&mut vm.stack).items;
        let wanted = match exit_code {
            0 | 1 => parent.return_values.map_or(results.depth(), |count| count as usize),
            _ => results.depth().min(1),
        };
        if let Some(first) = results.depth().checked_sub(wanted) {
            vm.gas.try_consume_stack_depth_gas(wanted)?;
            items.extend_from_slice(&results.items[first..]);
        } else {
            items.push(Stack::make_zero());
            exit_code = !(Raised::StackUnderflow as i32);
        }
        let (data, actions) = committed.map(|state| (state.c4, state.c5)).unzip();
        let register = |cell: Option<Cell>| match cell {
            None if self.version < since::UNCOMMITTED_IS_NULL => Entry(hollow(StackValueType::Cell)),
            cell => Entry::maybe_cell(cell),
        };
        let extras = [
            Some(Entry::integer(exit_code)),
            parent.return_data.then(|| register(data)),
            parent.return_actions.then(|| register(actions)),
            parent.return_gas.then(|| Entry::integer(child.gas_consumed)),
        ];
        items.extend(extras.into_iter().flatten().map(|entry| entry.0));
        Ok(())
    }
}

impl Drop for Engine {
    /// Unlinks `RUNVM` parents one by one: a chain of thousands would overflow the stack if dropped recursively.
    fn drop(&mut self) {
        self.loader.release();
        let mut next = self.vm.parent.take();
        while let Some(mut parent) = next {
            next = parent.parent.take();
        }
    }
}
