//! The wasm encoding contract, on images from our own writer: no released compiler writes wasm variable records.

use stackmark_cil::IlOffset;
use stackmark_map::target::Code;
use stackmark_map::{Location, Point, SourceMap};
use stackmark_r2r::contract::{ContractError, Local, RegisterForm, ValueType, frame_slot};
use stackmark_r2r::*;
use stackmark_testbed::Trial;
use stackmark_testbed::cases::{self, home, image_with, int, local};

use crate::{only_method, open};

const TRACKED: &str = "OptimizedTrackedVariables";
const SLOTS: &str = "GcSlotIdentity";

pub fn trials() -> Vec<Trial> {
    stackmark_testbed::trials![
        the_records_have_these_bytes,
        the_records_read_back_in_every_version_and_verify,
        later_versions_have_maps_before_their_fixups_and_may_be_split,
        the_map_has_names_types_and_locations,
        the_biased_form_gives_the_same_map,
        each_falsehood_is_found,
        swapping_two_references_changes_the_records,
        a_descriptor_must_agree_on_packed_registers,
        every_form_of_a_descriptors_global_is_read,
    ]
}

/// The bytes were worked out apart from the codec, for .NET 10's record layout and for .NET 11's.
fn the_records_have_these_bytes() {
    let vectors = [
        (
            TRACKED,
            Version::NET_10,
            "054f048c88888818f054c088888888921b3b058c888888287d2c068c88888848b9b163c08888888804",
        ),
        (
            TRACKED,
            Version::NET_11,
            "65f0048c88888818074fc08888888872b9b1038c88888828097d2cc08888888894901b3bc08888888804",
        ),
        (SLOTS, Version::NET_10, "e496f94323aae096f953239ae096f963238ae096f97323f900"),
        (SLOTS, Version::NET_11, "646e993f23aa706e993f239a90e096f933a208196e993f23f900"),
        ("AddDoubles", Version::NET_10, "042c048a88888888012c058a88888888c2a24209e2c0a25209c200"),
        ("AddDoubles", Version::NET_11, "64c0028a8888888871c0028a88888888622c2a09e2702c2a09c200"),
    ];
    for (name, version, bytes) in vectors {
        let layout = Layout { version, architecture: Architecture::Wasm32 };
        let records = cases::all().into_iter().find(|case| case.name == name).unwrap().method.debug;
        let written = records.encode(layout).unwrap();
        assert_eq!(hex::encode(DebugBlob::parse(&written, layout).unwrap().variables), bytes, "{name} in {version}");
        let vector = DebugBlob { bytes: &[], bounds: &[], variables: &hex::decode(bytes).unwrap() };
        assert_eq!(vector.decode(layout).unwrap().variables, records.variables);
    }
}

fn the_records_read_back_in_every_version_and_verify() {
    let cases = cases::all();
    for major in Version::OLDEST_MAJOR..=Version::NEWEST_MAJOR {
        let files = Files::default();
        let bytes = cases::image(&cases, |writer| writer.version = Version { major, minor: 0 });
        let image = open(&files, bytes, &Options::default()).unwrap();
        let methods = image.methods().unwrap();
        assert_eq!(methods.len(), cases.len());
        for (&method, case) in methods.iter().zip(&cases) {
            assert_eq!(image.method_name(method).unwrap(), format!("Records.{}", case.name));
            assert_eq!(image.debug_info(method).unwrap(), case.method.debug);
            let slots = image.gc_info(method).unwrap().map(|gc| gc.slots);
            assert_eq!(slots.as_ref(), (major <= 27).then_some(&case.method.gc_slots));
            assert_eq!(method.functions().count(), case.functions.len());
        }
        let verification = image.verify(&methods).unwrap();
        assert_eq!((verification.findings, verification.records), (vec![], 32));
    }
}

fn later_versions_have_maps_before_their_fixups_and_may_be_split() {
    use stackmark_r2r::{Fixup, Helper, MethodReference, ModuleIndex, SectionId};

    let written = cases::image(&cases::all(), |writer| {
        writer.version = Version { major: 34, minor: 1 };
        writer.imports = vec![Fixup::Helper(Helper(0x1234_5678))];
    });
    let patched = |from: &[u8], to: &[u8]| {
        let at = written.windows(from.len()).position(|bytes| bytes == from).unwrap();
        [&written[..at], to, &written[at + to.len()..]].concat()
    };
    let fixup_in = |bytes| {
        let files = Files::default();
        let image = open(&files, bytes, &Options::default()).unwrap();
        image.fixup(image.import_sections()[0].cells.rva).unwrap().unwrap()
    };
    assert_eq!(fixup_in(written.clone()), Fixup::Helper(Helper(0x1234_5678)));

    // A map of two bytes, and then the precompiled code of method 5.
    let call = patched(&[0, 0x1A, 0xD2, 0x34, 0x56, 0x78], &[0xE7, 0, 0x3B, 0, 5]);
    let method = MethodReference::new(stackmark_cil::Token(0x0600_0005));
    assert_eq!(fixup_in(call), Fixup::Method { context: ModuleIndex::OWN, method, dispatched: false });

    // The header's first section becomes that of the auxiliary modules.
    let header = written.windows(4).position(|bytes| bytes == b"RTR\0").unwrap();
    let mut split = written.clone();
    split[header + 16] = SectionId::AUXILIARY_MODULES.0 as u8;
    let refusal = open(&Files::default(), split, &Options::default()).err().unwrap().to_string();
    assert_eq!(refusal, "an image that is split into several wasm modules is not supported");
}

fn map_of(bytes: Vec<u8>) -> SourceMap {
    let files = Files::default();
    let image = open(&files, bytes, &Options::default()).unwrap();
    let methods = image.methods().unwrap();
    let map = image.source_map(&methods).unwrap();
    assert_eq!(ImageCode::new(&image, &methods).unwrap().check(&map), []);
    map
}

/// Each variable that is visible at a native offset, with its type and location.
fn visible(bytes: Vec<u8>, method: &str, native: u32) -> Vec<(String, Option<Location>)> {
    let files = Files::default();
    let image = open(&files, bytes, &Options::default()).unwrap();
    let method = only_method(&image, method);
    let (map, disassembly) =
        (image.source_map(&[method]).unwrap(), image.disassemble(method, Detail::Offsets).unwrap());
    let function =
        disassembly.functions.iter().find(|function| function.range.contains(&NativeOffset(native))).unwrap();
    let position = function.position_from(NativeOffset(native));
    let variables = map.visible_variables(&map.source_frames(position)[0]).into_iter().map(|id| &map[id]);
    let located = variables.map(|variable| {
        let location = variable.pieces.first().and_then(|piece| piece.location_at(Point::last(position)));
        (format!("{} {}", map[variable.ty].name, variable.name), location.cloned())
    });
    located.collect()
}

fn the_map_has_names_types_and_locations() {
    let bytes = cases::image(&cases::all(), |_| {});
    let tracked = |native| visible(bytes.clone(), TRACKED, native);
    let expected = |locals: [Option<u32>; 4]| {
        let names = ["int left", "int right", "int sum", "int difference"];
        names.into_iter().map(String::from).zip(locals.map(|local| local.map(Location::Local))).collect::<Vec<_>>()
    };
    assert_eq!(tracked(0x2E), expected([Some(1), Some(2), None, None]));
    assert_eq!(tracked(0x2F), expected([Some(1), Some(2), Some(4), None]));
    assert_eq!(tracked(0x50), expected([None, None, Some(4), None]));
    assert_eq!(tracked(0x51), expected([None; 4]));
    assert_eq!(tracked(0x59), expected([None, Some(2), Some(4), None]));

    // The funclet is another wasm function, and sees the root's frame.
    let with_handler = image_with("GcLocalAcrossFinally", |method| {
        method.debug.bounds.push(cases::bound(0x161, IlPlace::At(IlOffset(1))));
    });
    let in_funclet = visible(with_handler, "GcLocalAcrossFinally", 0x161);
    assert_eq!(in_funclet[1], ("Marker marker".into(), Some(Location::Frame(0x24))));
}

fn biased(index: u32) -> VarLoc {
    VarLoc::Reg(Register(index + 3))
}

fn biased_image() -> Vec<u8> {
    let mut cases = cases::all();
    for record in cases.iter_mut().flat_map(|case| &mut case.method.debug.variables) {
        if let VarLoc::Reg(register) = record.location {
            record.location = biased(register.0 & 0xFF);
        }
    }
    cases::image(&cases, |_| {})
}

fn the_biased_form_gives_the_same_map() {
    let packed = map_of(cases::image(&cases::all(), |_| {}));
    assert_eq!(map_of(biased_image()).variables, packed.variables);
    assert_eq!(Local { index: 1, ty: None }.encode(), Ok(Register(4)));
    assert_eq!(Local { index: 1, ty: Some(ValueType::F64) }.encode(), Ok(Register(0x8000_0001)));
    assert!(Local { index: 1 << 29, ty: Some(ValueType::I32) }.encode().is_err());
}

fn each_falsehood_is_found() {
    type Change = Box<dyn Fn(&mut CompiledMethod)>;
    let put = |record: usize, location| -> Change { Box::new(move |m| m.debug.variables[record].location = location) };
    let span = |record: usize, start, end| -> Change {
        Box::new(move |m| m.debug.variables[record].range = NativeOffset(start)..NativeOffset(end))
    };
    let bound = |index: usize, bound| -> Change { Box::new(move |m| m.debug.bounds[index] = bound) };
    let base_3 = VarLoc::Stk(StackSlot { base: Register(3), offset: 0x48 });
    let falsehoods: Vec<(&str, Change, Check, &str)> = vec![
        (TRACKED, put(0, int(2)), Check::Local, "var 0 left [0x00,0x3C): the argument arrives in $1, not $2"),
        (SLOTS, put(0, base_3), Check::Encoding, "unknown wasm stack base 3"),
        (SLOTS, put(0, home(0x3C)), Check::GcTable, "var 0 low [0x36,0x2B1): the GC table does not list"),
        (SLOTS, Box::new(|m| m.gc_slots.truncate(2)), Check::GcTable, "base=2 offset=0x48"),
        (SLOTS, put(3, home(0x4E)), Check::Frame, "outside the frame of 0x50"),
        (SLOTS, put(3, home(-4)), Check::Frame, "offset=-0x04"),
        (SLOTS, Box::new(|m| m.gc_slots.push(GcSlot::in_frame(0x50))), Check::Frame, "a GC slot"),
        ("AddDoubles", put(2, VarLoc::Stk2(frame_slot(0x1C))), Check::Frame, "8 bytes"),
        (TRACKED, put(3, int(3)), Check::HiddenArgument, "$3 is the hidden portable entry point"),
        (TRACKED, put(3, int(0)), Check::HiddenArgument, "$0 is the hidden stack pointer"),
        ("SumWithFinally", span(0, 0, 0x160), Check::HiddenArgument, "$1 is the hidden parent frame pointer"),
        (TRACKED, put(3, int(7)), Check::Local, "has no local $7"),
        ("SumWithFinally", put(2, int(4)), Check::Local, "function 7 has no local $4"),
        (TRACKED, put(3, local(4, ValueType::F64)), Check::Local, "is i32, not f64"),
        ("LocallocFrameLocal", put(1, local(6, ValueType::I64)), Check::Local, "is i64, not i32"),
        (TRACKED, put(3, VarLoc::Reg(Register(0xE000_0004))), Check::Encoding, "unknown value type 7"),
        (TRACKED, put(3, VarLoc::Reg(Register(2))), Check::Encoding, "names no local"),
        (TRACKED, put(3, biased(4)), Check::Encoding, "not in the packed form"),
        ("AddDoubles", put(0, VarLoc::RegFp(Register(0x8000_0001))), Check::Encoding, "VLT_REG_FP has no meaning"),
        (TRACKED, span(4, 0x59, 0x79), Check::Range, "the method ends at 0x78"),
        (TRACKED, span(3, 5, 0x51), Check::Range, "starts inside an instruction"),
        (TRACKED, span(3, 4, 5), Check::Range, "ends inside an instruction"),
        (
            "SumStaticData",
            Box::new(|m| m.debug.variables[0].variable = VariableNumber::Il(1)),
            Check::Variable,
            "only 1",
        ),
        (TRACKED, bound(1, cases::bound(5, IlPlace::Unmapped)), Check::Bound, "no instruction starts there"),
        (TRACKED, bound(1, cases::bound(0x20, IlPlace::At(IlOffset(900)))), Check::Bound, "no IL instruction"),
        (
            "SumWithFinally",
            bound(2, cases::bound(0x160, IlPlace::Prolog)),
            Check::Funclet,
            "no prolog bound is at 0x150",
        ),
    ];
    for (name, change, check, message) in falsehoods {
        let files = Files::default();
        let image = open(&files, image_with(name, change), &Options::default()).unwrap();
        let findings = image.verify(&image.methods().unwrap()).unwrap().findings;
        let [finding] = &findings[..] else { panic!("expected `{message}`, found {findings:#?}") };
        assert!(
            finding.method.ends_with(name) && finding.check == check && finding.message.contains(message),
            "{finding:?}"
        );
    }
}

/// Both slots are listed for the collector, so that only the exact records tell.
fn swapping_two_references_changes_the_records() {
    let homes = |bytes| visible(bytes, SLOTS, 0x18C).into_iter().map(|(_, home)| home.unwrap()).collect::<Vec<_>>();
    assert_eq!(homes(image_with(SLOTS, |_| {})), [0x48, 0x44, 0x40, 0x3C].map(Location::Frame));
    let swapped = image_with(SLOTS, |method| {
        (method.debug.variables[0].location, method.debug.variables[1].location) = (home(0x44), home(0x48));
    });
    assert_eq!(homes(swapped), [0x44, 0x48, 0x40, 0x3C].map(Location::Frame));
}

fn a_descriptor_must_agree_on_packed_registers() {
    let register_form = |bytes, descriptor| {
        let files = Files::default();
        let image = open(&files, bytes, &Options { descriptor: Some(descriptor), ..Options::default() }).unwrap();
        image.source_map(&image.methods().unwrap()).and_then(|_| image.register_form())
    };
    let packed = || cases::image(&cases::all(), |_| {});
    let good = Descriptor { type_shift: Some(29), value_type_count: Some(7) };
    assert_eq!(Descriptor::from_json(&Descriptor::BUILT_IN.to_json()), Ok(good));
    assert_eq!(register_form(packed(), good), Ok(Some(RegisterForm::Packed)));

    let (shift, count) = ("WasmDebugRegisterTypeShift", "WasmDebugValueTypeCount");
    let refusals = [
        (
            Descriptor { value_type_count: Some(6), ..good },
            ContractError::OtherGlobal { name: count, found: 6, expected: 7 },
        ),
        (
            Descriptor { type_shift: Some(28), ..good },
            ContractError::OtherGlobal { name: shift, found: 28, expected: 29 },
        ),
        (Descriptor { type_shift: None, ..good }, ContractError::MissingGlobal(shift)),
        (Descriptor { value_type_count: None, ..good }, ContractError::MissingGlobal(count)),
    ];
    for (descriptor, refusal) in refusals {
        assert_eq!(Local::decode(Register(0x2000_0001), Some(&descriptor)), Err(refusal.clone()));
        assert_eq!(register_form(packed(), descriptor), Err(refusal.into()));
        assert_eq!(register_form(biased_image(), descriptor), Ok(Some(RegisterForm::Biased)));
    }
}

fn every_form_of_a_descriptors_global_is_read() {
    let shift =
        |value| Descriptor::from_json(&format!("\u{FEFF}{{\"globals\":{{\"WasmDebugRegisterTypeShift\":{value}}}}}"));
    for literal in [r#"["0x1d","uint8"]"#, r#""0x1D""#, r#""29""#, "29", r#"[29,"uint8"]"#] {
        assert_eq!(shift(literal).unwrap().type_shift, Some(29), "{literal}");
    }
    for other in ["[29]", r#"[[29],"pointer"]"#, r#"["wasm","string"]"#] {
        assert!(shift(other).is_err(), "{other}");
    }
    assert!(Descriptor::from_json(r#"{"version":2,"globals":{}}"#).unwrap_err().to_string().contains("version is 2"));
}
