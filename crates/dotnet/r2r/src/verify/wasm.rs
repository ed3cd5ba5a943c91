//! The checks that need a wasm method's locals, frame and GC slots.

use stackmark_cil::Primitive;

use super::{Check, Fault};
use crate::contract::{HiddenArgument, Local, ValueType};
use crate::{
    Bound, Disassembly, Error, FunctionKind, GcBase, GcInfo, GcPlace, Home, Image, Method, Place, Result, Shape,
    VarLoc, Variable, VariableRecord,
};

const POINTER_SIZE: u32 = 4;

pub(super) struct Frame<'c, 'a> {
    image: &'c Image<'a>,
    disassembly: &'c Disassembly,
    pub gc: GcInfo,
    /// The size of the root's frame, which its funclets share.
    size: u32,
    virtual_length: u64,
}

/// The wasm type that holds a value; `None` for a struct, which may be passed in several ways. Our own modules have the
/// 64-bit class library, and so its native integers.
fn value_type(image: &Image<'_>, shape: &Shape) -> Option<ValueType> {
    match shape {
        Shape::Pointer(_) | Shape::Primitive(Primitive::IntPtr | Primitive::UIntPtr) if image.is_own() => {
            Some(ValueType::I64)
        }
        Shape::Value | Shape::Primitive(Primitive::TypedReference) => None,
        Shape::Primitive(Primitive::Int64 | Primitive::UInt64) => Some(ValueType::I64),
        Shape::Primitive(Primitive::Single) => Some(ValueType::F32),
        Shape::Primitive(Primitive::Double) => Some(ValueType::F64),
        _ => Some(ValueType::I32),
    }
}

impl<'c, 'a> Frame<'c, 'a> {
    pub fn new(image: &'c Image<'a>, method: Method, disassembly: &'c Disassembly) -> Result<Self> {
        let gc = GcInfo::read(image.runtime_function(method.root)?.after_unwind, image.layout())?;
        let mut frame = Self { image, disassembly, gc, size: 0, virtual_length: 0 };
        for function in method.functions() {
            if let FunctionKind::Wasm { unwind, .. } = image.runtime_function(function)?.kind {
                frame.virtual_length += u64::from(unwind.virtual_length());
                if function == method.root {
                    frame.size = unwind.frame_size;
                }
            }
        }
        Ok(frame)
    }

    fn outside(&self, offset: i32, size: u32) -> Option<String> {
        let inside = u32::try_from(offset).is_ok_and(|offset| offset.saturating_add(size) <= self.size);
        (!inside)
            .then(|| format!("{size} bytes at {} are outside the frame of 0x{:X}", Place::Frame(offset), self.size))
    }

    /// What is wrong with the funclets and the GC info.
    pub fn own_faults(&self, method: Method, bounds: &[Bound]) -> Result<Vec<Fault>> {
        let misplaced = self.disassembly.misplaced_funclets(bounds);
        let mut faults: Vec<_> = misplaced
            .map(|funclet| {
                (Check::Funclet, format!("no prolog bound is at {}, where a funclet starts", funclet.range.start))
            })
            .collect();
        for (index, funclet) in method.functions().skip(1).enumerate() {
            if self.image.debug_table()?.has(funclet)? {
                faults.push((Check::Funclet, format!("funclet {index} has debug information of its own")));
            }
        }
        if u64::from(self.gc.code_length) != self.virtual_length {
            let (stated, real) = (self.gc.code_length, self.virtual_length);
            faults
                .push((Check::GcTable, format!("the GC info covers {stated} virtual IPs, and the method has {real}")));
        }
        for slot in &self.gc.slots {
            let why = match slot.place {
                GcPlace::Stack(GcBase::Frame, offset) => self.outside(offset, POINTER_SIZE),
                _ => Some("it is not relative to the frame".into()),
            };
            faults.extend(why.map(|why| (Check::Frame, format!("a GC slot: {why}"))));
        }
        Ok(faults)
    }

    pub fn record_fault(
        &self,
        record: &VariableRecord,
        variable: Option<&Variable>,
        all: Option<&[Variable]>,
    ) -> Result<Option<Fault>> {
        let shape = variable.map(|variable| &variable.ty.shape);
        let least_size = if matches!(record.location, VarLoc::Stk2(_)) { 8 } else { 1 };
        let address = Shape::Primitive(Primitive::UInt32);
        let check = |place: &Place, shape: Option<&Shape>| match *place {
            Place::Local(local) => self.local_fault(record, local, shape),
            Place::Frame(offset) => self.home_fault(offset, shape, least_size),
            Place::Register(_) | Place::Stack(..) => None,
        };
        Ok(match self.image.home(record.location) {
            Ok(Home::Whole(place)) => {
                check(&place, shape).or_else(|| self.arrival_fault(record, &place, variable?, all?))
            }
            Ok(Home::Behind(place)) => check(&place, Some(&address)),
            Ok(Home::Split(low, high)) => check(&low, None).or_else(|| check(&high, None)),
            Err(Error::Contract(breach)) => Some((Check::Encoding, breach.to_string())),
            Err(other) => return Err(other),
        })
    }

    fn local_fault(&self, record: &VariableRecord, local: Local, shape: Option<&Shape>) -> Option<Fault> {
        let functions = self.disassembly.functions.iter().enumerate();
        let mut touched =
            functions.filter(|(_, code)| record.range.start < code.range.end && code.range.start < record.range.end);
        touched.find_map(|(position, code)| {
            let (index, function) = (local.index, code.unit.0);
            let takes_hidden = position > 0 || !self.gc.is_reverse_pinvoke();
            if let Some(hidden) =
                HiddenArgument::of_local(index, code.parameter_count, position > 0).filter(|_| takes_hidden)
            {
                return Some((
                    Check::HiddenArgument,
                    format!("${index} is the hidden {hidden} of function {function}"),
                ));
            }
            let Some(declared) = code.local_type(index) else {
                return Some((Check::Local, format!("function {function} has no local ${index}")));
            };
            let claimed = [local.ty, shape.and_then(|shape| value_type(self.image, shape))]
                .into_iter()
                .flatten()
                .find(|&ty| ty != declared)?;
            Some((Check::Local, format!("${index} of function {function} is {declared}, not {claimed}")))
        })
    }

    /// Where each argument is one wasm parameter and nothing else is passed, the convention says which.
    fn arrival_fault(
        &self,
        record: &VariableRecord,
        place: &Place,
        variable: &Variable,
        all: &[Variable],
    ) -> Option<Fault> {
        let Place::Local(local) = place else { return None };
        let arguments = all.iter().filter(|variable| variable.parameter);
        let plain = arguments.clone().all(|argument| value_type(self.image, &argument.ty.shape).is_some())
            && arguments.count() + 2 == self.disassembly.functions.first()?.parameter_count as usize;
        let expected = variable.index + 1;
        (plain && variable.parameter && record.range.start.0 == 0 && local.index != expected)
            .then(|| (Check::Local, format!("the argument arrives in ${expected}, not ${}", local.index)))
    }

    fn home_fault(&self, offset: i32, shape: Option<&Shape>, least_size: u32) -> Option<Fault> {
        let size = shape.and_then(|shape| shape.size(POINTER_SIZE)).unwrap_or(0).max(least_size);
        if let Some(why) = self.outside(offset, size) {
            return Some((Check::Frame, why));
        }
        let listed = self.gc.slots.iter().any(|slot| slot.place == GcPlace::Stack(GcBase::Frame, offset));
        (shape?.is_reference() && !listed && self.image.layout().has_known_gc_slots())
            .then(|| (Check::GcTable, format!("the GC table does not list this reference at {}", Place::Frame(offset))))
    }
}
