//! Which method a virtual, interface or static abstract call runs on a given class (ECMA-335 II.10.3 and II.12.2).

use super::{Category, Context, Form, MethodInstance, TypeId, Universe};
use crate::Result;

impl Universe<'_> {
    /// What `class` runs for `method`; `None` if it has no body for it.
    pub fn implementation(&self, class: TypeId, method: MethodInstance) -> Result<Option<MethodInstance>> {
        let found = match self[self[method].owner].category {
            _ if !self[method].is_virtual() => Some(method),
            Category::Interface => self.interface_implementation(class, method)?,
            _ => Some(self.final_override(class, method)?),
        };
        Ok(found.filter(|&found| !self[found].is_abstract()))
    }

    /// The method that introduced the slot which `method` fills.
    pub fn slot(&self, method: MethodInstance) -> Result<MethodInstance> {
        let info = &self[method];
        let Some(def) = self[info.owner].def().filter(|_| !info.is_new_slot() && !info.is_static()) else {
            return Ok(method);
        };
        // Signatures are compared with the owner's parameters open, so that `M(T)` never overrides `M(int)`.
        let parameters = (0..self[info.owner].arguments().len() as u32).map(|at| self.intern(Form::TypeParameter(at)));
        let open = self.intern(Form::Named(def, parameters.collect::<Result<_>>()?))?;
        let wanted = self.declared_signature(method)?;
        for (base, open_base) in self.lineage(info.owner)?.zip(self.lineage(open)?).skip(1) {
            let Some(base_def) = self[base].def() else { continue };
            for &token in self.methods_named(base_def, info.name)? {
                let candidate = self.method(base, token, &info.arguments)?;
                let theirs = (self.context_of(open_base, base_def), &self.declared_signature(candidate)?);
                if self[candidate].is_virtual()
                    && self.same_signature((Context::open(def.assembly), &wanted), theirs)?
                {
                    return self.slot(candidate);
                }
            }
        }
        Ok(method)
    }

    fn final_override(&self, class: TypeId, method: MethodInstance) -> Result<MethodInstance> {
        let slot = self.slot(method)?;
        let info = &self[slot];
        for owner in self.lineage(class)?.take_while(|&owner| owner != info.owner) {
            let Some(def) = self[owner].def() else { continue };
            // A covariant return opens a new slot, which takes the old one with it.
            if let Some(body) = self.explicit_override(owner, slot)? {
                return if self.slot(body)? == slot {
                    Ok(body)
                } else {
                    self.nested(class, || self.final_override(class, body))
                };
            }
            for &token in self.methods_named(def, info.name)? {
                let candidate = self.method(owner, token, &info.arguments)?;
                if self[candidate].is_virtual() && self.slot(candidate)? == slot {
                    return Ok(candidate);
                }
            }
        }
        Ok(slot)
    }

    /// The body that a `MethodImpl` of `owner` gives to a slot.
    fn explicit_override(&self, owner: TypeId, slot: MethodInstance) -> Result<Option<MethodInstance>> {
        let Some(def) = self[owner].def() else { return Ok(None) };
        let with_arguments = |token| {
            let method = &self[self.method_of(self.context_of(owner, def), token)?];
            self.method(method.owner, method.def.token, &self[slot].arguments)
        };
        for &(declaration, body) in self.explicit_overrides(def, self[slot].name)? {
            if self.slot(with_arguments(declaration)?)? == slot {
                return with_arguments(body).map(Some);
            }
        }
        Ok(None)
    }

    fn interface_implementation(&self, class: TypeId, method: MethodInstance) -> Result<Option<MethodInstance>> {
        let info = &self[method];
        if let (Form::Vector(_), [element]) = (&self[class].form, self[info.owner].arguments()) {
            return self.method_named(self.core("System.SZArrayHelper", &[])?, info.name, &[*element]).map(Some);
        }

        // The interface itself comes before those that only vary to it, and each comes with "a class has listed it".
        let mut candidates = vec![(method, false)];
        for &interface in self.interfaces(class)? {
            if interface != info.owner && self.varies(class, interface, info.owner, 0)? {
                candidates.push((self.method(interface, info.def.token, &info.arguments)?, false));
            }
        }
        for owner in self.lineage(class)? {
            let listed = self.listed_interfaces(owner)?;
            for (candidate, is_listed) in &mut candidates {
                *is_listed |= listed.contains(&self[*candidate].owner);
                let mut found = self.explicit_override(owner, *candidate)?;
                if found.is_none() && *is_listed && !info.is_static() {
                    found = self.implicit_implementation(owner, *candidate)?;
                }
                match found {
                    Some(found) if self[found].is_virtual() && !info.is_static() => {
                        return self.final_override(class, found).map(Some);
                    }
                    Some(found) => return Ok(Some(found)),
                    None => {}
                }
            }
        }
        for (candidate, _) in candidates {
            if self[candidate].owner == class || self.interfaces(class)?.contains(&self[candidate].owner) {
                return self.default_implementation(class, candidate).map(Some);
            }
        }
        Ok(None)
    }

    fn implicit_implementation(&self, owner: TypeId, method: MethodInstance) -> Result<Option<MethodInstance>> {
        let info = &self[method];
        let Some(def) = self[owner].def() else { return Ok(None) };
        let tokens = self.methods_named(def, info.name)?;
        if tokens.is_empty() {
            return Ok(None);
        }
        let wanted = (self.context_of(info.owner, info.def), &self.declared_signature(method)?);
        let mut found = None;
        for &token in tokens {
            let candidate = self.method(owner, token, &info.arguments)?;
            let theirs = (self.context_of(owner, def), &self.declared_signature(candidate)?);
            if self[candidate].is_virtual() && self[candidate].is_public() && self.same_signature(wanted, theirs)? {
                found = Some(candidate);
            }
        }
        Ok(found)
    }

    /// The body of the most derived interface that gives one.
    fn default_implementation(&self, class: TypeId, method: MethodInstance) -> Result<MethodInstance> {
        let mut best = method;
        for &interface in self.interfaces(class)? {
            if self.interfaces(interface)?.contains(&self[best].owner) {
                best = self.explicit_override(interface, method)?.unwrap_or(best);
            }
        }
        Ok(best)
    }
}
