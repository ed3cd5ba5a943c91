//! The overlay: C# that stands in for what is native in the class library, and that compiled code calls for help.
//!
//! A static class marked `[Replaces("Full.Name")]` holds bodies for that type's methods. One matches by name and
//! parameter types. It takes `this` first, has the type's and then the method's type parameters as its own, and
//! spells `.ctor` as `Construct`. A type from outside CoreLib, which the overlay cannot name, matches any. So does a
//! pointer to one.

use std::cell::RefCell;

use rustc_hash::FxHashMap;
use stackmark_cil::{Reader, Table};

use crate::types::{AssemblyId, Def, Form, MethodInstance, TypeId, Universe};
use crate::{Error, Result};

/// The overlay's replacements and helpers.
pub struct Overlay<'u, 'a> {
    universe: &'u Universe<'a>,
    /// The classes that replace methods of each type.
    classes: FxHashMap<&'a [u8], Vec<Def>>,
    replacements: RefCell<FxHashMap<MethodInstance, MethodInstance>>,
}

impl<'u, 'a> Overlay<'u, 'a> {
    pub fn new(universe: &'u Universe<'a>) -> Result<Self> {
        let assembly = &universe[AssemblyId::OVERLAY];
        let mut classes = FxHashMap::<_, Vec<_>>::default();
        for token in assembly.metadata.tokens(Table::TypeDef) {
            if let Some(value) = assembly.attribute(token, "ReplacesAttribute")? {
                let mut reader = Reader::new(value, "attribute");
                let length = reader.count()?;
                classes.entry(reader.bytes(length)?).or_default().push(Def { assembly: AssemblyId::OVERLAY, token });
            }
        }
        Ok(Self { universe, classes, replacements: RefCell::default() })
    }

    /// The overlay's method `Class.Method`.
    pub fn helper(&self, name: &str, arguments: &[TypeId]) -> Result<MethodInstance> {
        let (class, method) = name.split_once('.').ok_or_else(|| Error::Missing(format!("no helper {name}")))?;
        let class = self.universe.named(AssemblyId::OVERLAY, &format!("Stackmark.{class}"), &[])?;
        self.universe.method_named(class, method, arguments)
    }

    /// The method whose IL runs for `method`: its replacement, or itself.
    pub fn body_for(&self, method: MethodInstance) -> Result<MethodInstance> {
        let (universe, info) = (self.universe, &self.universe[method]);
        let classes = self.classes.get(universe.definition_name(info.owner).as_bytes());
        let Some(classes) = classes.filter(|_| !info.application) else { return Ok(method) };
        if let Some(&known) = self.replacements.borrow().get(&method) {
            return Ok(known);
        }
        let arguments = [universe[info.owner].arguments(), &info.arguments].concat();
        let mut found = method;
        for &class in classes {
            for &token in universe.methods_named(class, if info.name == ".ctor" { "Construct" } else { info.name })? {
                if universe[class.assembly].metadata.owned(Table::GenericParam, token).len() == arguments.len() {
                    let candidate =
                        universe.method(universe.intern(Form::Named(class, Vec::new()))?, token, &arguments)?;
                    if self.fits(method, candidate)? {
                        found = candidate;
                    }
                }
            }
        }
        self.replacements.borrow_mut().insert(method, found);
        Ok(found)
    }

    fn fits(&self, original: MethodInstance, candidate: MethodInstance) -> Result<bool> {
        let universe = self.universe;
        let (original, candidate) = (universe.signature(original)?, universe.signature(candidate)?);
        // An instance method must not be taken for a static one of the same name with one more parameter.
        if let (Some(ours), Some(&theirs)) = (original.this, candidate.parameters.first())
            && universe[ours].is_reference()
            && !universe.is_assignable(ours, theirs)?
        {
            return Ok(false);
        }
        let theirs = candidate.parameters.get(original.this.iter().len()..);
        let is_foreign = |ty: TypeId| {
            let named = if let Form::Pointer(target) = universe[ty].form { target } else { ty };
            universe[named].def().is_some_and(|def| def.assembly != AssemblyId::CORE)
        };
        Ok(theirs.is_some_and(|theirs| {
            theirs.len() == original.parameters.len()
                && original.parameters.iter().zip(theirs).all(|(&ours, &theirs)| ours == theirs || is_foreign(ours))
        }))
    }
}
