//! The types of the storage and of messages, from the contract's ABI.
//!
//! The ABI numbers its types in a table of its own, and may name some that no code uses. A type's name spells out its
//! whole structure, so it finds the same type in the map's table.

use std::collections::HashMap;

use serde::Deserialize;
use stackmark_map::{Interface, Tables, Type, TypeId};

use super::input::{Declaration, Instantiation, RawType, Symbols};
use super::types;
use crate::producers::{Error, Inconsistency};

#[derive(Deserialize)]
struct Abi {
    unique_types: Vec<RawType>,
    struct_instantiations: Vec<Instantiation>,
    alias_instantiations: Vec<Instantiation>,
    declarations: Vec<Declaration>,
    storage: Storage,
    incoming_messages: Vec<Message>,
    incoming_external: Vec<Message>,
    outgoing_messages: Vec<Message>,
    emitted_events: Vec<Message>,
}

#[derive(Deserialize)]
struct Storage {
    storage_ty_idx: Option<TypeId>,
    storage_at_deployment_ty_idx: Option<TypeId>,
}

#[derive(Deserialize)]
struct Message {
    body_ty_idx: TypeId,
}

/// Sets the interface of `tables`, and adds the types that it needs.
pub(super) fn fill(abi: &str, tables: &mut Tables) -> Result<(), Error> {
    let abi: Abi = serde_json::from_str(abi)?;
    let own = types::convert(&Symbols {
        unique_types: abi.unique_types,
        struct_instantiations: abi.struct_instantiations,
        alias_instantiations: abi.alias_instantiations,
        declarations: abi.declarations,
        functions: Vec::new(),
    })?;
    let by_name = tables.types.iter().enumerate().map(|(index, ty)| (ty.name.clone(), TypeId::from_index(index)));
    let mut importer = Importer { own: &own, by_name: by_name.collect(), types: &mut tables.types };
    let bodies = |messages: Vec<Message>| messages.into_iter().map(|message| message.body_ty_idx);
    let storage = abi.storage.storage_ty_idx.into_iter().chain(abi.storage.storage_at_deployment_ty_idx);
    tables.interface = Interface {
        storage: importer.list(storage)?,
        incoming: importer.list(bodies(abi.incoming_messages))?,
        incoming_external: importer.list(bodies(abi.incoming_external))?,
        outgoing: importer.list(bodies(abi.outgoing_messages))?,
        outgoing_external: importer.list(bodies(abi.emitted_events))?,
    };
    Ok(())
}

struct Importer<'a> {
    own: &'a [Type],
    by_name: HashMap<String, TypeId>,
    types: &'a mut Vec<Type>,
}

impl Importer<'_> {
    fn list(&mut self, indices: impl Iterator<Item = TypeId>) -> Result<Vec<TypeId>, Inconsistency> {
        let mut list = Vec::new();
        for index in indices {
            let ty = self.import(index)?;
            if !list.contains(&ty) {
                list.push(ty);
            }
        }
        Ok(list)
    }

    fn import(&mut self, index: TypeId) -> Result<TypeId, Inconsistency> {
        let mut ty = self.own.get(index.index()).ok_or(Inconsistency("a type is not in the ABI's table"))?.clone();
        if let Some(known) = self.by_name.get(&ty.name) {
            return Ok(*known);
        }
        // It has its place before its parts do, since they may refer back to it.
        let id = TypeId::push(self.types, ty.clone());
        self.by_name.insert(ty.name.clone(), id);
        for part in ty.kind.types_mut() {
            *part = self.import(*part)?;
        }
        self.types[id.index()] = ty;
        Ok(id)
    }
}
