//! DWARF 5 in custom sections, by the conventions of LLVM's wasm target.

mod locations;
mod scopes;
mod types;

use gimli::write::{
    Address, AttributeValue, DwarfUnit, EndianVec, FileId, LineProgram, LineString, Range, RangeList, Sections,
    UnitEntryId,
};
use gimli::{DwAt, DwTag, Encoding, Format, LineEncoding, LittleEndian};
use rustc_hash::{FxHashMap, FxHashSet};
use stackmark_map::{FunctionId, ScopeId, SourceMap, TypeId};
use stackmark_r2r::WasmModule;

use super::ExportError;
use super::code::with_sections;
use super::rows::{self, Unit};

const ENCODING: Encoding = Encoding { format: Format::Dwarf32, version: 5, address_size: 4 };

/// A local that no function has. [`with_dwarf_for_stub`] reads it for the offset in the module of a byte of the
/// instruction that a frame is at.
pub const POSITION_LOCAL: u32 = 0xFF_FFFF;

/// The module with DWARF for it. Its code stays where it is.
pub fn with_dwarf(wasm: &[u8], map: &SourceMap) -> Result<Vec<u8>, ExportError> {
    write(wasm, map, ".", false)
}

/// As [`with_dwarf`], for a gdb-remote stub that answers for [`POSITION_LOCAL`]. The sources are under `folder`.
///
/// LLDB 22 looks a location list up by the innermost frame's position, whichever frame it shows. That hides a caller's
/// variables. So here each list also covers all other functions, and its expressions ask where their own frame is.
pub fn with_dwarf_for_stub(wasm: &[u8], map: &SourceMap, folder: &str) -> Result<Vec<u8>, ExportError> {
    write(wasm, map, folder, true)
}

fn write(wasm: &[u8], map: &SourceMap, folder: &str, for_stub: bool) -> Result<Vec<u8>, ExportError> {
    let module = WasmModule::parse(wasm)?;
    let units = rows::units(map, &module)?;
    let mut writer = Writer::new(map, module.code_start().0, folder, for_stub);
    for unit in &units {
        writer.lines(unit);
        writer.subprogram(unit)?;
    }
    writer.statics();
    writer.finish_types();
    let code_end = units.last().map(|unit| writer.address(unit, u32::MAX));
    writer.cover(writer.dwarf.unit.root(), &Vec::from_iter(code_end.map(|end| 0..end)));

    let mut sections = Sections::new(EndianVec::new(LittleEndian));
    writer.dwarf.write(&mut sections)?;
    let mut written = Vec::new();
    sections.for_each(|id, section| {
        written.extend((!section.slice().is_empty()).then(|| (id.name(), section.slice().to_vec())));
        Ok::<_, ExportError>(())
    })?;
    with_sections(wasm, &written.iter().map(|(name, data)| (*name, data.as_slice())).collect::<Vec<_>>())
}

struct Writer<'m> {
    map: &'m SourceMap,
    code_start: u32,
    for_stub: bool,
    dwarf: DwarfUnit,
    /// By the map's ids.
    files: Vec<FileId>,
    types: FxHashMap<TypeId, UnitEntryId>,
    /// Types that have an entry but no content yet. Classes can refer to each other in long chains.
    unfinished: Vec<(TypeId, UnitEntryId)>,
    /// What inlined copies refer to for their name.
    abstract_functions: FxHashMap<FunctionId, UnitEntryId>,
    /// The methods whose root has been written; any further function of theirs is a funclet.
    roots: FxHashSet<ScopeId>,
}

impl<'m> Writer<'m> {
    fn new(map: &'m SourceMap, code_start: u32, folder: &str, for_stub: bool) -> Self {
        let mut dwarf = DwarfUnit::new(ENCODING);
        let mut string = |text: &str| LineString::new(without_nul(text), ENCODING, &mut dwarf.line_strings);
        let main = map.files.iter().find(|file| !file.library).map_or("program", |file| &file.path);
        // The sources are not embedded: LLDB 22 would not show them, and would garble their names.
        let mut lines = LineProgram::new(ENCODING, LineEncoding::default(), string(folder), None, string(main), None);
        let files = map.files.iter().map(|file| lines.add_file(string(&file.path), lines.default_directory(), None));
        let files = files.collect();
        dwarf.unit.line_program = lines;

        let root = dwarf.unit.root();
        let mut writer = Self {
            map,
            code_start,
            for_stub,
            dwarf,
            files,
            types: FxHashMap::default(),
            unfinished: Vec::new(),
            abstract_functions: FxHashMap::default(),
            roots: FxHashSet::default(),
        };
        writer.set_text(root, gimli::DW_AT_name, main);
        writer.set_text(root, gimli::DW_AT_comp_dir, folder);
        let producer = format!("{} {}", map.producer.compiler, map.producer.compiler_version);
        writer.set_text(root, gimli::DW_AT_producer, &producer);
        // LLDB shows no variables of a unit that says it is C#.
        writer.set(root, gimli::DW_AT_language, AttributeValue::Language(gimli::DW_LANG_C_plus_plus));
        writer
    }

    /// The address of an offset in a function, or of its end.
    fn address(&self, unit: &Unit<'_>, offset: u32) -> u64 {
        let body = &unit.function.range;
        (body.start.saturating_add(offset).min(body.end) - self.code_start).into()
    }

    fn lines(&mut self, unit: &Unit<'_>) {
        let Some(mut file) = unit.rows.iter().find_map(|row| Some(row.span?.file)) else { return };
        let start = self.address(unit, 0);
        let body = unit.rows.iter().position(|row| row.statement);
        let program = &mut self.dwarf.unit.line_program;
        program.begin_sequence(Some(Address::Constant(start)));
        for (index, row) in unit.rows.iter().enumerate() {
            file = row.span.map_or(file, |span| span.file);
            let entry = program.row();
            entry.address_offset = row.offset.into();
            entry.file = self.files[file.index()];
            // LLDB means to skip a prolog when it steps in, but a wasm function is never entered at its first byte.
            let skipped = self.for_stub && Some(index) < body;
            (entry.line, entry.column) =
                row.span.filter(|_| !skipped).map_or((0, 0), |span| (span.start.line.into(), span.start.column.into()));
            entry.is_statement = row.statement;
            entry.prologue_end = Some(index) == body;
            program.generate_row();
        }
        program.end_sequence(unit.function.range.len() as u64);
    }

    fn add(&mut self, parent: UnitEntryId, tag: DwTag, name: &str) -> UnitEntryId {
        let entry = self.dwarf.unit.add(parent, tag);
        if !name.is_empty() {
            self.set_text(entry, gimli::DW_AT_name, name);
        }
        entry
    }

    fn set(&mut self, entry: UnitEntryId, attribute: DwAt, value: AttributeValue) {
        self.dwarf.unit.get_mut(entry).set(attribute, value);
    }

    fn set_number(&mut self, entry: UnitEntryId, attribute: DwAt, value: u32) {
        self.set(entry, attribute, AttributeValue::Udata(value.into()));
    }

    fn set_text(&mut self, entry: UnitEntryId, attribute: DwAt, text: &str) {
        let text = self.dwarf.strings.add(without_nul(text));
        self.set(entry, attribute, AttributeValue::StringRef(text));
    }

    /// Gives an entry its addresses.
    fn cover(&mut self, entry: UnitEntryId, ranges: &[std::ops::Range<u64>]) {
        if let [range] = ranges {
            self.set(entry, gimli::DW_AT_low_pc, AttributeValue::Address(Address::Constant(range.start)));
            self.set(entry, gimli::DW_AT_high_pc, AttributeValue::Udata(range.end - range.start));
        } else if !ranges.is_empty() {
            let ranges = ranges.iter().map(|range| Range::OffsetPair { begin: range.start, end: range.end });
            let list = self.dwarf.unit.ranges.add(RangeList(ranges.collect()));
            self.set(entry, gimli::DW_AT_ranges, AttributeValue::RangeListRef(list));
        }
    }
}

/// DWARF's strings end at a zero.
fn without_nul(text: &str) -> String {
    text.replace('\0', " ")
}
