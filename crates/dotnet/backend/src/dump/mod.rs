//! The debug tables of images, in full or counted.

mod records;

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;
use stackmark_backend::files::about;
use stackmark_r2r::{
    Architecture, Bound, Declaration, Detail, Disassembly, FunctionKind, GcBase, GcPlace, GcSlot, Home, Image, Layout,
    Method, Place, Variable, VariableNumber, VariableRecord,
};

pub use self::records::{Code, Declared, Record};
use crate::DotnetBackend;

pub(crate) const NO_WASM_VARIABLES: &str =
    "this image holds no wasm variable records: .NET 11's crossgen2 writes bounds for wasm, but no variable locations";

const NO_ASSEMBLIES: &str = "variables have only numbers here: for names, dump the source, or give --assemblies";

/// What `dump --summary` gives.
#[derive(Default, Serialize, JsonSchema)]
pub struct Summary {
    /// How many images were read.
    pub images: usize,
    /// How many other files hold no ReadyToRun code.
    pub skipped: usize,
    /// Their roots and funclets.
    pub runtime_functions: usize,
    /// Their methods.
    pub methods: usize,
    /// Methods whose definition was not found.
    pub unnamed: usize,
    /// Records that tie code to IL.
    pub bounds: usize,
    /// Records of where a variable is.
    pub variables: usize,
    /// What the images lack.
    pub notes: Vec<String>,
}

/// Whether an image is for wasm, was not compiled by us, and has not one variable record.
pub(crate) fn lacks_wasm_variables(image: &Image<'_>) -> stackmark_r2r::Result<bool> {
    if image.layout().architecture != Architecture::Wasm32 || image.is_own() {
        return Ok(false);
    }
    for method in image.methods()? {
        if image.debug_table()?.get(method.root)?.is_some_and(|blob| !blob.variables.is_empty()) {
            return Ok(false);
        }
    }
    Ok(true)
}

impl DotnetBackend {
    /// Counts the records of images, of folders of them, or of the modules that sources build. With a `name`, only the
    /// methods whose full name ends in that.
    pub fn count_records(&self, paths: &[PathBuf], name: Option<&str>) -> Result<Summary> {
        let files = self.files();
        let images = self.built_images(&files, paths)?;
        let mut summary = Summary { skipped: images.skipped, ..Summary::default() };
        for (image, methods) in images.methods(name)? {
            about(image.path(), summary.add(image, &methods))?;
        }
        Ok(summary)
    }

    /// Hands `take` each of the records that [`Self::count_records`] counts.
    pub fn list_records(
        &self,
        paths: &[PathBuf],
        name: Option<&str>,
        mut take: impl FnMut(Record<'_>) -> io::Result<()>,
    ) -> Result<()> {
        let files = self.files();
        for (image, methods) in self.built_images(&files, paths)?.methods(name)? {
            about(image.path(), image_records(image, &methods, &mut |record| Ok(take(record)?)))?;
        }
        Ok(())
    }
}

impl Summary {
    /// Writes the counts, one on each line.
    pub fn write(&self, out: &mut impl Write) -> io::Result<()> {
        let Self { images, skipped, runtime_functions, methods, unnamed, bounds, variables, notes } = self;
        let remark = |count, what| if count == 0 { String::new() } else { format!(" ({count} {what})") };
        writeln!(out, "images             {images}{}", remark(*skipped, "other files hold no ReadyToRun code"))?;
        writeln!(out, "runtime functions  {runtime_functions}")?;
        writeln!(out, "methods            {methods}{}", remark(*unnamed, "without a definition"))?;
        writeln!(out, "bounds             {bounds}")?;
        writeln!(out, "variable records   {variables}")?;
        notes.iter().try_for_each(|text| writeln!(out, "{}", Record::Note { text }))
    }

    fn add(&mut self, image: &Image<'_>, methods: &[Method]) -> stackmark_r2r::Result<()> {
        self.images += 1;
        self.methods += methods.len();
        for &method in methods {
            let debug = image.debug_info(method)?;
            self.runtime_functions += method.functions().count();
            self.unnamed += usize::from(image.declaration(method)?.is_none());
            self.bounds += debug.bounds.len();
            self.variables += debug.variables.len();
        }
        if self.notes.is_empty() && lacks_wasm_variables(image)? {
            self.notes.push(format!("{}: {NO_WASM_VARIABLES}", image.path().display()));
        }
        Ok(())
    }
}

type Print<'p> = &'p mut dyn FnMut(Record<'_>) -> Result<()>;

fn image_records(image: &Image<'_>, methods: &[Method], print: Print<'_>) -> Result<()> {
    print(Record::Image {
        path: image.path().display().to_string(),
        version: image.layout().version.to_string(),
        architecture: image.layout().architecture.to_string(),
        compiler: image.compiler(),
        composite: image.is_composite(),
    })?;
    if lacks_wasm_variables(image)? {
        print(Record::Note { text: NO_WASM_VARIABLES })?;
    }
    if image.is_own() && methods.iter().all(|&method| matches!(image.declaration(method), Ok(None))) {
        print(Record::Note { text: NO_ASSEMBLIES })?;
    }
    for &method in methods {
        let name = image.method_name(method)?;
        method_records(image, method, &name, print).map_err(|error| error.context(format!("in {name}")))?;
    }
    Ok(())
}

fn method_records(image: &Image<'_>, method: Method, name: &str, print: Print<'_>) -> Result<()> {
    let declaration = image.declaration(method)?;
    let variables = declaration.as_ref().map(Declaration::variables).transpose()?.unwrap_or_default();
    let (listing, debug) = (image.disassemble(method, Detail::Offsets)?, image.debug_info(method)?);
    let token = declaration.as_ref().map(|declaration| declaration.token.to_string());
    print(Record::Method { name, runtime_function: method.root.0, token })?;

    for (function, code) in method.functions().zip(&listing.functions) {
        let (address, wasm_function, frame_size) = match image.runtime_function(function)?.kind {
            FunctionKind::Native(place) => (place.rva.0, None, None),
            FunctionKind::Wasm { unwind, .. } => (code.origin.0, Some(code.unit.0), Some(unwind.frame_size)),
        };
        let code = Code { start: code.range.start.0, end: code.range.end.0, address, wasm_function, frame_size };
        print(if function == method.root { Record::Root(code) } else { Record::Funclet(code) })?;
    }
    if !image.offsets_map(&listing, &debug.bounds)? {
        print(Record::Note { text: "the offsets below no longer match this method's code, as after wasm-opt" })?;
    }
    for (number, variable) in variables.iter().enumerate() {
        let declared = Declared { variable: number, name: variable.label(), ty: &variable.ty.name };
        print(if variable.parameter { Record::Param(declared) } else { Record::Local(declared) })?;
    }
    bound_records(declaration.as_ref(), &debug.bounds, print)?;
    for record in &debug.variables {
        print(var_record(image, &listing, &variables, record)?)?;
    }
    let slots = image.gc_info(method)?.map(|gc| gc.slots).unwrap_or_default();
    slots.into_iter().try_for_each(|slot| print(gc_record(image.layout(), slot)))
}

/// The line beside a bound is that of its IL offset. It says nothing sure about the code that follows.
fn bound_records(declaration: Option<&Declaration<'_, '_>>, bounds: &[Bound], print: Print<'_>) -> Result<()> {
    let pdb = declaration.map(Declaration::pdb).transpose()?.flatten();
    let points = declaration.zip(pdb).map(|(declaration, pdb)| pdb.sequence_points(declaration.token)).transpose()?;
    let points = points.unwrap_or_default();
    for bound in bounds {
        let before = bound.il.offset().map_or(0, |il| points.partition_point(|point| point.offset <= il));
        let source = points[..before].iter().rev().find_map(|point| point.source);
        let file = pdb.zip(source).map(|(pdb, source)| pdb.document_path(source.document)).transpose()?;
        print(Record::Bound {
            native: bound.native.0,
            il: bound.il.to_string(),
            il_offset: bound.il.offset().map(|il| il.0),
            flags: bound.flags.names().collect(),
            file: file.as_deref(),
            line: source.map(|source| source.line),
        })?;
    }
    Ok(())
}

fn var_record(
    image: &Image<'_>,
    listing: &Disassembly,
    variables: &[Variable],
    record: &VariableRecord,
) -> Result<Record<'static>> {
    let mut home = image.home(record.location)?;
    // The `index + 3` form leaves the type to the function that holds the range.
    if let Home::Whole(Place::Local(local)) | Home::Behind(Place::Local(local)) = &mut home {
        let holder = listing.functions.iter().find(|function| function.range.contains(&record.range.start));
        local.ty = local.ty.or_else(|| holder?.local_type(local.index));
    }
    let variable = if let VariableNumber::Il(number) = record.variable { variables.get(number as usize) } else { None };
    Ok(Record::Var {
        variable: record.variable.to_string(),
        name: variable.map(Variable::label),
        start: record.range.start.0,
        end: record.range.end.0,
        kind: record.location.kind_name(),
        location: home.to_string(),
    })
}

fn gc_record(layout: Layout, slot: GcSlot) -> Record<'static> {
    let place = match slot.place {
        GcPlace::Register(register) => Place::Register(layout.register_name(register)),
        GcPlace::Stack(GcBase::Frame, offset) => Place::Stack("frame".into(), offset),
        GcPlace::Stack(GcBase::Stack, offset) => Place::Stack("sp".into(), offset),
        GcPlace::Stack(GcBase::CallerStack, offset) => Place::Stack("caller-sp".into(), offset),
    };
    let flags = [(slot.interior, "interior"), (slot.pinned, "pinned"), (!slot.tracked, "untracked")];
    Record::Gc {
        location: place.to_string(),
        flags: flags.iter().filter(|(set, _)| *set).map(|&(_, name)| name).collect(),
    }
}
