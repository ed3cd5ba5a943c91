//! ReadyToRun images from our own writer, with the variable records that dotnet/runtime's own wasm tests assert.
//!
//! Their code is padding of the right length, which calls nothing and ends in a trap.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use stackmark_cil::{Container, IlOffset, Table, Token, rows};
use stackmark_r2r::contract::{Local, ValueType, frame_slot};
use stackmark_r2r::{
    Bound, BoundFlags, CompiledMethod, Contents, DebugInfo, GcSlot, IlPlace, ImageWriter, MethodReference, ModuleIndex,
    NativeOffset, VarLoc, VariableNumber, VariableRecord, WasmUnwind, WrappedFunction, wrap,
};
use wasm_encoder::ValType::{F64, I32, I64};
use wasm_encoder::{Function, ValType};

/// The C# file that declares the methods.
pub fn source() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src/cases/Cases.cs")
}

/// The IL, with its PDB embedded.
pub fn assembly() -> &'static [u8] {
    static ASSEMBLY: OnceLock<Vec<u8>> = OnceLock::new();
    ASSEMBLY.get_or_init(|| {
        let folder = tempfile::tempdir().unwrap();
        let path: &Path = &folder.path().join("Cases.dll");
        crate::dotnet().compile(&source(), path, &["-t:library", "-debug:embedded"]);
        fs::read(path).unwrap()
    })
}

/// The token of the method with this name.
pub fn token(name: &str) -> Token {
    let metadata = Container::parse(assembly()).unwrap().metadata().unwrap();
    let named = |&token: &Token| metadata.string(metadata.get::<rows::MethodDef>(token).unwrap().name) == Ok(name);
    metadata.tokens(Table::MethodDef).find(named).unwrap()
}

/// A method of the assembly, as if compiled.
#[derive(Clone)]
pub struct Case {
    /// Its name in the source.
    pub name: &'static str,
    /// Its tables.
    pub method: CompiledMethod,
    /// Its root, and then its funclets.
    pub functions: Vec<WrappedFunction>,
}

/// A wasm local.
pub fn local(index: u32, ty: ValueType) -> VarLoc {
    VarLoc::Reg(Local { index, ty: Some(ty) }.encode().unwrap())
}

/// A wasm local that is an `i32`.
pub fn int(index: u32) -> VarLoc {
    local(index, ValueType::I32)
}

/// A slot of the method's frame.
pub fn home(offset: i32) -> VarLoc {
    VarLoc::Stk(frame_slot(offset))
}

/// A bound at which the evaluation stack is empty.
pub fn bound(native: u32, il: IlPlace) -> Bound {
    Bound { native: NativeOffset(native), il, flags: BoundFlags::STACK_EMPTY }
}

/// A function of `length` bytes with its size prefix. Its first instruction is three bytes long.
fn padding(parameters: &[ValType], locals: &[(u32, ValType)], length: u32) -> WrappedFunction {
    let mut body = Function::new(locals.iter().copied());
    body.instructions().i32_const(1000).drop();
    let prefix = if length > 0x80 { 2 } else { 1 };
    while body.byte_len() + prefix + 2 < length as usize {
        body.instructions().nop();
    }
    body.instructions().unreachable().end();
    WrappedFunction { parameters: parameters.to_vec(), results: Vec::new(), body }
}

impl Case {
    /// A method with a root of `length` bytes, and no variables.
    pub fn new(
        name: &'static str,
        parameters: &[ValType],
        locals: &[(u32, ValType)],
        frame_size: u32,
        length: u32,
    ) -> Self {
        let method = CompiledMethod {
            entry_point: Some((ModuleIndex::OWN, MethodReference::new(token(name)))),
            functions: vec![WasmUnwind { frame_size, regions: 2 }],
            gc_slots: Vec::new(),
            debug: DebugInfo {
                bounds: vec![bound(0, IlPlace::Prolog), bound(0x20, IlPlace::At(IlOffset(0)))],
                variables: Vec::new(),
            },
        };
        Self { name, method, functions: vec![padding(parameters, locals, length)] }
    }

    fn funclet(mut self, locals: &[(u32, ValType)], start: u32, end: u32) -> Self {
        self.method.functions.push(WasmUnwind { frame_size: 0x10, regions: 2 });
        self.method.debug.bounds.push(bound(start, IlPlace::Prolog));
        self.functions.push(padding(&[I32; 2], locals, end - start));
        self
    }

    /// With one more record, for the variable of that IL number.
    pub fn var(mut self, number: u32, start: u32, end: u32, location: VarLoc) -> Self {
        let range = NativeOffset(start)..NativeOffset(end);
        self.method.debug.variables.push(VariableRecord { variable: VariableNumber::Il(number), range, location });
        self
    }

    fn homes(self, start: u32, end: u32, offsets: &[i32]) -> Self {
        (0..).zip(offsets).fold(self, |case, (number, &offset)| case.var(number, start, end, home(offset)))
    }

    fn references(mut self, offsets: &[i32]) -> Self {
        self.method.gc_slots =
            offsets.iter().map(|&offset| GcSlot { pinned: true, ..GcSlot::in_frame(offset) }).collect();
        self
    }
}

/// A case for each shape of method.
pub fn all() -> Vec<Case> {
    let double = |index| local(index, ValueType::F64);
    vec![
        Case::new("OptimizedTrackedVariables", &[I32; 4], &[(3, I32)], 0x10, 0x78)
            .var(0, 0x00, 0x3C, int(1))
            .var(1, 0x00, 0x3C, int(2))
            .var(1, 0x59, 0x74, int(2))
            .var(2, 0x2F, 0x51, int(4))
            .var(2, 0x59, 0x74, int(4)),
        Case::new("GcSlotIdentity", &[I32; 2], &[], 0x50, 0x2B1)
            .homes(0x36, 0x2B1, &[0x48, 0x44, 0x40, 0x3C])
            .references(&[0x40, 0x44, 0x48]),
        Case::new("AddDoubles", &[I32, F64, F64, I32], &[], 0x20, 0x34)
            .var(0, 0x00, 0x22, double(1))
            .var(1, 0x00, 0x22, double(2))
            .var(0, 0x22, 0x34, VarLoc::Stk2(frame_slot(0x18)))
            .var(1, 0x22, 0x34, VarLoc::Stk2(frame_slot(0x10))),
        Case::new("LeafFrameLocal", &[I32; 3], &[], 0x20, 0x43).var(0, 0, 0x27, int(1)).homes(
            0x27,
            0x43,
            &[0x1C, 0x14],
        ),
        Case::new("LocallocFrameLocal", &[I32; 3], &[(3, I32), (1, I64)], 0x20, 0x13F).var(0, 0, 0x41, int(1)).homes(
            0x41,
            0x13F,
            &[0x1C, 0x14],
        ),
        Case::new("SumStaticData", &[I32; 3], &[(7, I32)], 0x20, 0x100).var(0, 0, 0xC1, int(1)),
        Case::new("SumWithFinally", &[I32; 3], &[(2, I32)], 0x30, 0x150)
            .funclet(&[(1, I32)], 0x150, 0x1F2)
            .var(0, 0, 0x3B, int(1))
            .homes(0x3B, 0x1F2, &[0x2C, 0x24]),
        Case::new("GcLocalAcrossFinally", &[I32; 3], &[(2, I32)], 0x30, 0x140)
            .funclet(&[(1, I32)], 0x140, 0x1B6)
            .var(0, 0, 0x3B, int(1))
            .homes(0x3B, 0x1B6, &[0x2C, 0x24, 0x20])
            .references(&[0x24]),
        Case::new("LocallocAcrossFinally", &[I32; 3], &[(3, I32), (1, I64)], 0x30, 0x190)
            .funclet(&[(2, I32), (1, I64)], 0x190, 0x200)
            .var(0, 0, 0x41, int(1))
            .homes(0x41, 0x200, &[0x2C, 0x24, 0x20, 0x1C]),
    ]
}

/// The image of these cases, after `adjust` has had the writer.
pub fn image(cases: &[Case], adjust: impl FnOnce(&mut ImageWriter<'_>)) -> Vec<u8> {
    let mut writer = ImageWriter::new(Contents::Single(Container::parse(assembly()).unwrap()));
    writer.methods = cases.iter().map(|case| case.method.clone()).collect();
    adjust(&mut writer);
    let functions: Vec<_> = cases.iter().flat_map(|case| case.functions.clone()).collect();
    wrap(&writer.payload().unwrap(), &functions)
}

/// The image of all cases, with one of them changed.
pub fn image_with(name: &str, change: impl FnOnce(&mut CompiledMethod)) -> Vec<u8> {
    let mut cases = all();
    change(&mut cases.iter_mut().find(|case| case.name == name).unwrap().method);
    image(&cases, |_| {})
}
