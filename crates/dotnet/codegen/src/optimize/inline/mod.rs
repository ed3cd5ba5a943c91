//! Chooses the calls to inline.

mod splice;

use self::splice::splice;
use crate::flow::{Flow, Loops};
use crate::ir::{
    BlockId, Body, Callee, Exit, Inlining, Instruction, List, Method, MethodId, Op, Origin, Program, Value,
};

/// No call that makes the code longer is inlined into a body of this size.
const LARGEST_CALLER: u32 = 2500;

/// What a call costs besides its arguments.
const CALL: u32 = 4;

/// Roughly how many instructions a body writes.
fn size(body: &Body) -> u32 {
    let instruction = |instruction: &Instruction| match &instruction.op {
        op if op.is_note() || op.is_leaf() => 0,
        Op::Exact(..) => 0,
        Op::Call(_, arguments) => CALL + arguments.len() as u32,
        Op::Initialize(..) | Op::Copy { .. } => CALL,
        _ => 1,
    };
    let block = |block: &crate::ir::Block| {
        block.instructions.iter().map(instruction).sum::<u32>() + block.exit.edges().len() as u32
    };
    body.blocks.iter().map(block).sum()
}

/// The size of a body that can be inlined.
pub(super) fn inlined_size(method: &Method, body: &Body) -> Option<u32> {
    let needs_frame = |op: &Op| matches!(op, Op::StackAllocate(_) | Op::StackPointer | Op::CallFilter(..));
    let plain = body.blocks.iter().all(|block| {
        block.landing.is_none()
            && block.exit != Exit::Raise
            && !block.instructions.iter().any(|step| needs_frame(&step.op))
    });
    let allowed = method.optimize && method.inlining != Inlining::Never && body.funclets.is_empty();
    // A method that only throws is better out of the way.
    (allowed && plain && super::calls::returns(body)).then(|| size(body))
}

/// The methods as callers see them.
pub(super) struct Callees<'a> {
    pub program: &'a Program,
    pub bodies: &'a List<MethodId, Option<Body>>,
    pub sizes: &'a List<MethodId, Option<u32>>,
    /// In how many places each is named.
    pub mentions: &'a List<MethodId, u32>,
}

/// How often a block is likely to run.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Heat {
    /// It leads only to a throw.
    Cold,
    Plain,
    Loop,
}

struct Site {
    block: BlockId,
    at: usize,
    callee: MethodId,
    heat: Heat,
    /// By how much the caller grows.
    growth: u32,
}

impl Callees<'_> {
    /// Inlines the calls that are worth it and are in `body` now, and says whether there was one.
    pub fn inline(&self, caller: &Method, body: &mut Body) -> bool {
        let mut sites = self.sites(caller, body);
        sites.sort_by_key(|site| (site.heat != Heat::Loop, site.growth));
        let mut total = size(body);
        sites.retain(|site| {
            let fits = site.growth == 0 || total + site.growth <= LARGEST_CALLER;
            total += if fits { site.growth } else { 0 };
            fits
        });
        sites.sort_by_key(|site| (site.block, std::cmp::Reverse(site.at)));
        for site in &sites {
            self.bodies[site.callee].iter().for_each(|callee| splice(self.program, body, site.block, site.at, callee));
        }
        !sites.is_empty()
    }

    fn sites(&self, caller: &Method, body: &Body) -> Vec<Site> {
        let flow = Flow::new(body);
        let heats = heats(body, &flow);
        // Inlining folds a constant argument, and lets a struct whose address is passed become values.
        let mut known: List<Value, bool> = vec![false; body.values.len()].into();
        let mut sites = Vec::new();
        for &block in flow.order() {
            for (at, instruction) in body.blocks[block].instructions.iter().enumerate() {
                if let Some(result) = instruction.result {
                    known[result] = instruction.op.is_leaf() || matches!(instruction.op, Op::Exact(..));
                }
                let Op::Call(Callee::Direct(callee), ref arguments) = instruction.op else { continue };
                let Some(size) = self.sizes[callee] else { continue };
                let (heat, growth) = (heats[block], size.saturating_sub(CALL + arguments.len() as u32));
                let known = arguments.iter().filter(|&&argument| known[argument]).count() as u32;
                if growth <= self.allowance(caller, callee, heat, known)
                    && self.may_nest(body, instruction.origin, callee)
                {
                    sites.push(Site { block, at, callee, heat, growth });
                }
            }
        }
        sites
    }

    /// By how much a call may make its caller grow. The class library is most of every module, and little of it is hot.
    fn allowance(&self, caller: &Method, callee: MethodId, heat: Heat, known: u32) -> u32 {
        let asked = self.program.methods[callee].inlining == Inlining::Always;
        let plain = match (heat, caller.application) {
            (Heat::Cold, _) => return 0,
            (Heat::Plain, false) => 4 + 3 * known,
            (Heat::Loop, false) => 20 + 5 * known,
            (Heat::Plain, true) => 30 + 10 * known,
            (Heat::Loop, true) => 120 + 10 * known,
        };
        let alone = if self.mentions[callee] == 1 { 60 } else { 0 };
        plain.max(alone).max(if asked { 60 + 2 * plain } else { 0 })
    }

    /// Refuses recursion, and the user's code within the library's, where a backtrace would have no call to show.
    fn may_nest(&self, body: &Body, call: Origin, callee: MethodId) -> bool {
        let methods = &self.program.methods;
        let chain = std::iter::successors(Some(call), |origin| body.instances[origin.instance].call);
        let mut callers = chain.map(|origin| body.instances[origin.instance].method);
        callers.all(|caller| caller != callee && (methods[caller].application || !methods[callee].application))
    }
}

fn heats(body: &Body, flow: &Flow) -> List<BlockId, Heat> {
    let loops = Loops::new(flow, body.blocks.len());
    let heat = |id| if loops.header(id).is_some() { Heat::Loop } else { Heat::Plain };
    let mut heats: List<BlockId, Heat> = body.blocks.ids().map(heat).collect();
    for &id in flow.order().iter().rev() {
        let exit = &body.blocks[id].exit;
        if !matches!(exit, Exit::Return(_)) && exit.edges().iter().all(|edge| heats[edge.to] == Heat::Cold) {
            heats[id] = Heat::Cold;
        }
    }
    heats
}
