//! Which methods and funclets go into the module, and their indices.

use rayon::prelude::*;

use super::Error;
use crate::emit::{Indices, Signature};
use crate::flow::Flow;
use crate::ir::{Body, Callee, FuncletId, List, MethodId, Op, Program, Takes};

/// What the code of one method refers to.
#[derive(Clone, Default)]
struct References {
    methods: Vec<MethodId>,
    signatures: Vec<Signature>,
    funclets: Vec<FuncletId>,
}

impl References {
    fn of(program: &Program, body: &Body) -> Self {
        let flow = Flow::new(body);
        let mut found = Self::default();
        let mut pending = vec![None];
        while let Some(region) = pending.pop() {
            let mut funclets = Vec::new();
            for block in flow.region(region).iter().map(|&block| &body.blocks[block]) {
                for clause in std::iter::successors(block.clause, |&clause| body.clauses[clause].next) {
                    if let Takes::Filter(filter) = body.clauses[clause].takes {
                        funclets.push(filter);
                    }
                }
                for instruction in &block.instructions {
                    match instruction.op {
                        Op::Call(Callee::Direct(method), _) | Op::MethodAddress(method) | Op::Initialize(_, method) => {
                            found.methods.push(method);
                        }
                        Op::Check(fault, _) => found.methods.push(program.runtime.throwers[fault as usize]),
                        Op::Call(..) | Op::CallFilter(..) => {
                            found.signatures.push(Signature::of_indirect_call(program, body, instruction));
                        }
                        Op::CallFunclet(funclet, _) => funclets.push(funclet),
                        _ => {}
                    }
                }
            }
            for funclet in funclets {
                if let Err(place) = found.funclets.binary_search(&funclet) {
                    found.funclets.insert(place, funclet);
                    pending.push(Some(funclet));
                }
            }
        }
        found
    }
}

/// The contents of a module, each list in the order of its indices.
pub struct Contents<'a> {
    pub imports: Vec<MethodId>,
    pub methods: Vec<(MethodId, &'a Body, Vec<FuncletId>)>,
    /// The first is that of `_start` and of the tag.
    pub types: Vec<Signature>,
    /// The type of each import, root and funclet.
    pub function_types: Vec<u32>,
    /// The type of each export.
    pub export_types: Vec<u32>,
    pub indices: Indices,
}

impl<'a> Contents<'a> {
    pub fn new(program: &'a Program) -> Result<Self, Error> {
        let mut reached: List<MethodId, Option<References>> = vec![None; program.methods.len()].into();
        let mut wave: Vec<_> = program.relocations.iter().map(|&(_, id)| id).chain([program.runtime.start]).collect();
        wave.extend(program.methods.entries().filter(|(_, method)| method.kept).map(|(id, _)| id));
        wave.extend(program.exports.iter().map(|&(_, id)| id));
        while !wave.is_empty() {
            wave.retain(|&id| reached[id].is_none());
            wave.sort_unstable();
            wave.dedup();
            let scan = |&id: &MethodId| program.methods[id].body.as_ref().map(|body| References::of(program, body));
            let found: Vec<_> = wave.par_iter().map(scan).collect();
            for (id, references) in std::mem::take(&mut wave).into_iter().zip(found) {
                wave.extend(&reached[id].insert(references.unwrap_or_default()).methods);
            }
        }

        let functions = vec![None; program.methods.len()].into();
        let mut contents = Self {
            imports: Vec::new(),
            methods: Vec::new(),
            types: Vec::new(),
            function_types: Vec::new(),
            export_types: Vec::new(),
            indices: Indices { functions, imports: 0, types: Default::default() },
        };
        contents.type_index(Signature::default());
        for (id, method) in program.methods.entries() {
            if reached[id].is_some() && method.import.is_some() {
                contents.imports.push(id);
                contents.add_root(program, id);
            }
        }
        contents.indices.imports = contents.imports.len() as u32;
        for ((id, method), references) in program.methods.entries().zip(reached.into_vec()) {
            let (Some(references), None) = (references, &method.import) else { continue };
            let body = method.body.as_ref().ok_or_else(|| Error::NoBody(method.name.clone()))?;
            contents.add_root(program, id);
            for &funclet in &references.funclets {
                let ty = contents.type_index(Signature::of_funclet(body.funclets[funclet].kind));
                contents.function_types.push(ty);
            }
            for signature in references.signatures {
                contents.type_index(signature);
            }
            contents.methods.push((id, body, references.funclets));
        }
        for &(_, id) in &program.exports {
            let ty = contents.type_index(Signature::for_host(&program.methods[id]));
            contents.export_types.push(ty);
        }
        Ok(contents)
    }

    fn add_root(&mut self, program: &Program, id: MethodId) {
        self.indices.functions[id] = Some(self.function_types.len() as u32);
        let ty = self.type_index(Signature::of_method(&program.methods[id]));
        self.function_types.push(ty);
    }

    fn type_index(&mut self, signature: Signature) -> u32 {
        *self.indices.types.entry(signature).or_insert_with_key(|signature| {
            self.types.push(signature.clone());
            self.types.len() as u32 - 1
        })
    }
}
