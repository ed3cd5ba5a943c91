//! Static checks of an image's debug information.
//!
//! Each claim is held against a witness that does not come from the DebugInfo section: the instructions, the wasm
//! function's declarations, the unwind data, the GC slot table, or the metadata. Passing proves the claims possible.
//! Only running the code could prove them true: two references that have swapped slots pass here.

mod wasm;

use std::collections::HashSet;
use std::fmt;

use stackmark_cil::IlOffset;

use crate::{
    Architecture, Bound, Declaration, Detail, Disassembly, Image, Method, Result, Variable, VariableNumber,
    VariableRecord,
};

/// A rule that debug information can break.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Check {
    /// A bound is at an instruction of its method, and names the start of an IL instruction.
    Bound,
    /// A funclet starts at a prolog bound, and has no debug information of its own.
    Funclet,
    /// A range lies inside its method, between instruction boundaries.
    Range,
    /// A record is about a variable that the method has.
    Variable,
    /// A location keeps to the wasm encoding contract.
    Encoding,
    /// A local exists, with the stated type, in every function that the range touches.
    Local,
    /// No variable is placed in a hidden argument.
    HiddenArgument,
    /// A stack home or a GC slot lies inside the frame.
    Frame,
    /// The GC info is of this method, and lists every reference that is placed in the frame.
    GcTable,
}

impl Check {
    /// A stable name in lower case.
    pub fn name(self) -> &'static str {
        match self {
            Self::Bound => "bound",
            Self::Funclet => "funclet",
            Self::Range => "range",
            Self::Variable => "variable",
            Self::Encoding => "encoding",
            Self::Local => "local",
            Self::HiddenArgument => "hidden-argument",
            Self::Frame => "frame",
            Self::GcTable => "gc-table",
        }
    }
}

/// Something untrue.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    /// The method's full name.
    pub method: String,
    /// The rule that is broken.
    pub check: Check,
    /// The record, and what is wrong with it.
    pub message: String,
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.method, self.message)
    }
}

/// What was checked, and what was found.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Verification {
    /// How many bounds were checked.
    pub bounds: u64,
    /// How many variable records.
    pub records: u64,
    /// How many GC slots.
    pub gc_slots: u64,
    /// How many parameters and IL locals the methods have.
    pub variables: u64,
    /// How many of those have a record.
    pub located: u64,
    /// At most one for each bound, record and slot.
    pub findings: Vec<Finding>,
}

type Fault = (Check, String);

impl Image<'_> {
    /// Checks these methods. Locals, frames and GC slots are checked on wasm only.
    pub fn verify(&self, methods: &[Method]) -> Result<Verification> {
        self.debug_table()?;
        self.check_descriptor()?;
        let mut verification = Verification::default();
        for &method in methods {
            let faults = self.verify_method(method, &mut verification)?;
            if !faults.is_empty() {
                let name = self.method_name(method)?;
                let finding = |(check, message)| Finding { method: name.clone(), check, message };
                verification.findings.extend(faults.into_iter().map(finding));
            }
        }
        Ok(verification)
    }

    fn verify_method(&self, method: Method, verification: &mut Verification) -> Result<Vec<Fault>> {
        let (disassembly, debug) = (self.disassemble(method, Detail::Offsets)?, self.debug_info(method)?);
        let declaration = self.declaration(method)?.filter(Declaration::is_compiled_from_il);
        let variables = declaration.as_ref().map(Declaration::variables).transpose()?;
        let il_starts = declaration.as_ref().map(il_starts).transpose()?.flatten();
        let architecture = self.layout().architecture;
        let frame =
            (architecture == Architecture::Wasm32).then(|| wasm::Frame::new(self, method, &disassembly)).transpose()?;

        let mut faults: Vec<_> =
            debug.bounds.iter().filter_map(|bound| bound_fault(bound, &disassembly, il_starts.as_deref())).collect();
        if let Some(frame) = &frame {
            faults.extend(frame.own_faults(method, &debug.bounds)?);
            verification.gc_slots += frame.gc.slots.len() as u64;
        }
        let mut located = HashSet::new();
        for record in &debug.variables {
            let number = if let VariableNumber::Il(number) = record.variable { Some(number as usize) } else { None };
            let variable = number.and_then(|number| variables.as_ref()?.get(number));
            located.extend(variable.and(number));
            let fault = match (&variables, number, variable) {
                (Some(variables), Some(_), None) => {
                    Some((Check::Variable, format!("the method has only {} arguments and locals", variables.len())))
                }
                _ => range_fault(record, &disassembly, architecture),
            };
            let fault = match (fault, &frame) {
                (None, Some(frame)) => frame.record_fault(record, variable, variables.as_deref())?,
                (fault, _) => fault,
            };
            faults.extend(fault.map(|(check, why)| (check, format!("{}: {why}", describe(record, variable)))));
        }
        verification.bounds += debug.bounds.len() as u64;
        verification.records += debug.variables.len() as u64;
        verification.variables += variables.map_or(0, |variables| variables.len() as u64);
        verification.located += located.len() as u64;
        Ok(faults)
    }
}

fn describe(record: &VariableRecord, variable: Option<&Variable>) -> String {
    let name = variable.map_or(String::new(), |variable| variable.label() + " ");
    format!("var {} {name}[{},{})", record.variable, record.range.start, record.range.end)
}

/// The offset of each IL instruction, and of the end; `None` if that may not be the IL that was compiled.
fn il_starts(declaration: &Declaration<'_, '_>) -> Result<Option<Vec<IlOffset>>> {
    let (Some(body), false) = (declaration.body()?, declaration.is_intrinsic()?) else { return Ok(None) };
    let starts = body.instructions().map(|instruction| Ok(instruction?.offset));
    starts.chain([Ok(IlOffset(body.code.len() as u32))]).collect::<Result<_>>().map(Some)
}

fn bound_fault(bound: &Bound, disassembly: &Disassembly, il_starts: Option<&[IlOffset]>) -> Option<Fault> {
    let why = if bound.native > disassembly.end() {
        format!("the method ends at {}", disassembly.end())
    } else if !disassembly.has_boundary_at(bound.native) {
        "no instruction starts there".into()
    } else if il_starts?.binary_search(&bound.il.offset()?).is_err() {
        "no IL instruction starts there".into()
    } else {
        return None;
    };
    Some((Check::Bound, format!("bound {} {}: {why}", bound.native, bound.il)))
}

fn range_fault(record: &VariableRecord, disassembly: &Disassembly, architecture: Architecture) -> Option<Fault> {
    let range = &record.range;
    // The JIT gives one byte to a range that would be empty, and to a call's result. It means that instruction.
    let one_byte = range.end.0 - range.start.0 == 1
        && (architecture != Architecture::Wasm32
            || range.start.0 == 0
            || matches!(record.variable, VariableNumber::CallResult(_)));
    let why = if range.end > disassembly.end() {
        format!("the method ends at {}", disassembly.end())
    } else if !disassembly.has_boundary_at(range.start) {
        "it starts inside an instruction".into()
    } else if !disassembly.has_boundary_at(range.end) && !one_byte {
        "it ends inside an instruction".into()
    } else {
        return None;
    };
    Some((Check::Range, why))
}
