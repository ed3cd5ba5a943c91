//! The optimizer. `docs/internals/csharp-compiler.md` describes its passes.
//!
//! Every pass keeps these, on which the debugger's truth rests:
//!
//! - A run passes the same marks in the same order as it did before.
//! - Whatever the debugger can see in memory is stored between the same two marks as before.
//! - An assignment to a variable that has left its slot has an [`Op::Bind`](crate::ir::Op::Bind), even a dead one.
//!
//! A body depends only on the bodies of earlier levels of the call graph, so threads do not change the result.

mod blocks;
mod bounds;
mod calls;
mod compact;
mod copies;
mod dead;
mod dispatch;
mod edit;
mod finish;
mod handlers;
mod inline;
mod promote;
mod receivers;
mod relation;
mod selects;
mod simplify;
mod thread;

use rayon::prelude::*;

use self::calls::{CallGraph, returns};
use self::inline::{Callees, inlined_size};
use self::promote::Handlers;
use crate::ir::{Body, Id, List, Method, MethodId, Program};

/// How often a group of passes is repeated at most. More rounds still find a little, and none is needed to be right.
const ROUNDS: usize = 4;

/// Rewrites the methods of a program to run faster.
pub fn optimize(program: &mut Program) {
    let mut bodies: List<MethodId, Option<Body>> =
        program.methods.iter_mut().map(|method| method.body.take()).collect();
    let shared = &*program;
    let mut returning: List<MethodId, bool> = bodies.iter().map(|body| body.as_ref().is_none_or(returns)).collect();
    let each = |bodies: &mut [Option<Body>], returning: &List<MethodId, bool>, work: fn(&mut Pipeline)| {
        bodies.par_iter_mut().enumerate().for_each(|(index, body)| {
            let method = &shared.methods[MethodId::new(index)];
            if let Some(body) = body.as_mut().filter(|_| method.optimize) {
                work(&mut Pipeline { program: shared, returning, method, body });
            }
        });
    };

    each(&mut bodies, &returning, |pipeline| pipeline.alone());
    let graph = CallGraph::new(shared, &bodies);
    let size = |(method, body): (&Method, &Option<Body>)| inlined_size(method, body.as_ref()?);
    let mut sizes: List<MethodId, Option<u32>> = shared.methods.iter().zip(bodies.iter()).map(size).collect();
    for level in &graph.levels {
        let callees = Callees { program: shared, bodies: &bodies, sizes: &sizes, mentions: &graph.mentions };
        let rewrite = |&id: &MethodId| {
            let method = &shared.methods[id];
            let mut body = bodies[id].as_ref().filter(|_| method.optimize)?.clone();
            Pipeline { program: shared, returning: &returning, method, body: &mut body }.with(&callees);
            Some((id, inlined_size(method, &body), body))
        };
        for (id, size, body) in level.par_iter().filter_map(rewrite).collect::<Vec<_>>() {
            (sizes[id], returning[id], bodies[id]) = (size, returns(&body), Some(body));
        }
    }
    each(&mut bodies, &returning, |pipeline| pipeline.finish());
    program.methods.iter_mut().zip(bodies.into_vec()).for_each(|(method, body)| method.body = body);
}

/// The passes over one body.
struct Pipeline<'a> {
    program: &'a Program,
    returning: &'a List<MethodId, bool>,
    method: &'a Method,
    body: &'a mut Body,
}

impl Pipeline<'_> {
    fn pass<T>(&mut self, name: &str, pass: impl FnOnce(&mut Body) -> T) -> T {
        let outcome = pass(self.body);
        if cfg!(debug_assertions)
            && let Err(invalid) = crate::validate::check(self.program, self.method, self.body)
        {
            panic!("after {name}: {invalid}\n{}", self.body);
        }
        outcome
    }

    /// What can be done without looking into other methods.
    fn alone(&mut self) {
        self.pass("the front end", |_| ());
        if !self.method.application {
            self.body.variables = List::default();
        }
        self.promote(Handlers::Open);
        self.clean();
        self.promote_fully(Handlers::Open);
        // The calls that this makes direct put their callees first in the call graph.
        self.expand_virtual_calls();
        self.pass("compact", compact::compact);
    }

    fn with(&mut self, callees: &Callees) {
        let method = self.method;
        let had_handlers =
            self.body.blocks.iter().any(|block| block.landing.is_some()) || !self.body.funclets.is_empty();
        for round in 0..ROUNDS {
            if !self.pass("inline", |body| callees.inline(method, body)) {
                // A callee may have turned out never to return.
                if round == 0 {
                    self.clean();
                }
                break;
            }
            // Jumps are threaded while an enumerator is still in its slot, and so adds no parameters to their blocks.
            self.pass("blocks", blocks::tidy_blocks);
            self.clean();
            self.promote_fully(Handlers::Open);
            self.expand_virtual_calls();
        }
        if had_handlers {
            self.promote_fully(Handlers::Settled);
        }
        self.pass("copies", copies::elide_copies);
        if self.pass("bounds", bounds::remove_bounds_checks) {
            self.clean();
        } else {
            self.pass("dead", dead::remove_dead_code);
        }
        self.pass("compact", compact::compact);
    }

    /// What can be done once no body will be inlined again.
    fn finish(&mut self) {
        for _ in 0..ROUNDS {
            if !self.pass("selects", selects::convert_branches) {
                break;
            }
            self.pass("blocks", blocks::tidy_blocks);
        }
        self.pass("finish", finish::finish);
    }

    fn expand_virtual_calls(&mut self) {
        let (program, is_application) = (self.program, self.method.application);
        if self.pass("dispatch", |body| dispatch::expand_virtual_calls(program, is_application, body)) {
            self.clean();
        }
    }

    fn promote(&mut self, handlers: Handlers) -> bool {
        let program = self.program;
        self.pass("receivers", receivers::merge_receivers);
        self.pass("promote", |body| promote::promote(program, body, handlers))
    }

    /// A slot that was promoted may have held the address of another.
    fn promote_fully(&mut self, handlers: Handlers) {
        for _ in 0..ROUNDS {
            if !self.promote(handlers) {
                break;
            }
            self.clean();
        }
    }

    fn clean(&mut self) {
        let (program, returning) = (self.program, self.returning);
        for round in 1..=ROUNDS {
            self.pass("simplify", |body| simplify::simplify(program, returning, body));
            self.pass("dead", dead::remove_dead_code);
            let merged = self.pass("blocks", blocks::tidy_blocks);
            self.pass("handlers", handlers::remove_handlers);
            if round < ROUNDS && self.pass("thread", thread::thread_jumps) {
                self.pass("blocks", blocks::tidy_blocks);
            } else if !merged {
                break;
            }
        }
    }
}
