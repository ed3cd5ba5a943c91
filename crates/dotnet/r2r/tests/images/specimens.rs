//! crossgen2 11's own images of `Frames.cs`, in which each call of `At` passes 90000 plus its own line.

use std::fs;
use std::path::{Path, PathBuf};

use stackmark_cil::{Container, Format, Pdb, Table, Wrapper, rows};
use stackmark_map::target::Code;
use stackmark_r2r::*;
use stackmark_testbed::{Corpus, Trial};

use crate::framework::{Counts, check_image};
use crate::open;

pub fn trials() -> Vec<Trial> {
    let trial = |name: &str, test: fn(&Path)| {
        Corpus::SHARED.trial(&format!("specimens::{name}"), move |shared| test(&shared.join("dotnet/specimens")))
    };
    vec![
        trial("counts_and_round_trips", counts_and_round_trips),
        trial("listed_calls_get_their_lines", listed_calls_get_their_lines),
        trial("calls_in_other_images_get_their_lines", calls_in_other_images_get_their_lines),
        trial("offsets_that_do_not_fit_give_no_lines", offsets_that_do_not_fit_give_no_lines),
        trial("a_wrapped_assembly_is_the_assembly", a_wrapped_assembly_is_the_assembly),
        trial("a_real_descriptor_lacks_the_globals", a_real_descriptor_lacks_the_globals),
    ]
}

fn with_pdb(folder: &Path) -> Options {
    Options { pdbs: vec![PathBuf::from(folder)], ..Options::default() }
}

fn counts_and_round_trips(folder: &Path) {
    let expected = [
        ("Frames.wasm", [41, 34, 242, 0]),
        ("Frames.debug.wasm", [42, 35, 376, 0]),
        ("composite/Frames.r2r.wasm", [41, 34, 242, 0]),
        ("composite/Frames.wasm", [41, 34, 242, 0]),
        ("Frames.linux-x64.dll", [41, 34, 211, 97]),
        ("Frames.osx-arm64.dll", [41, 34, 210, 96]),
        ("Frames.win-x86.dll", [41, 34, 215, 104]),
    ];
    for (name, expected) in expected {
        let files = Files::default();
        let image = Image::open(&files, &folder.join(name), &with_pdb(folder)).unwrap();
        let mut counts = Counts::default();
        check_image(&image, &mut counts);
        assert_eq!([counts.runtime_functions, counts.methods, counts.bounds, counts.variables], expected, "{name}");
        assert_eq!(counts.padded, 0);

        let methods = image.methods().unwrap();
        for &method in &methods {
            let disassembly = image.disassemble(method, Detail::Offsets).unwrap();
            assert!(image.offsets_map(&disassembly, &image.debug_info(method).unwrap().bounds).unwrap());
        }
        let mut instances: Vec<_> = ["Pick", "Open"]
            .iter()
            .flat_map(|name| image.methods_named(name).unwrap())
            .map(|method| image.method_name(method).unwrap())
            .collect();
        instances.sort();
        assert_eq!(
            instances,
            ["Specimen.Box<__Canon>.Open", "Specimen.Frames.Pick<__Canon>", "Specimen.Frames.Pick<long>"]
        );
        let map = image.source_map(&methods).unwrap();
        assert_eq!(ImageCode::new(&image, &methods).unwrap().check(&map), []);
        assert_eq!(map.line_text(stackmark_map::FileId(0), 52), Some("        int sum = left + right;"), "{name}");
    }
}

fn listed_calls_get_their_lines(folder: &Path) {
    for (name, calls, expected) in
        [("Frames.wasm", "Frames.calls.tsv", (30, 31)), ("Frames.debug.wasm", "Frames.debug.calls.tsv", (30, 30))]
    {
        let files = Files::default();
        let image = Image::open(&files, &folder.join(name), &Options::default()).unwrap();
        let methods = image.methods().unwrap();
        let (map, code) = (image.source_map(&methods).unwrap(), ImageCode::new(&image, &methods).unwrap());
        let (mut exact, mut all) = (0, 0);
        for row in fs::read_to_string(folder.join(calls)).unwrap().lines().skip(1) {
            let [function, offset, native, _, line, method] = row.split('\t').collect::<Vec<_>>()[..] else {
                panic!("{row}")
            };
            let text = format!("wasm-function[{function}]:{offset}");
            let address = image.parse_address(&text).unwrap().unwrap();
            let located = image.locate(address).unwrap().unwrap();
            assert!(located.name.contains(method), "{row}");
            let disassembly = image.disassemble(located.method, Detail::Offsets).unwrap();
            let op = disassembly.functions.iter().find_map(|function| function.op_holding(address)).unwrap();
            assert_eq!(format!("{:#x}", op.native.0), native);

            let source = located.source.unwrap();
            assert!(!source.exact || source.line.to_string() == line, "{row}: {source:?}");
            (exact, all) = (exact + usize::from(source.exact), all + 1);

            let position = code.resolve(&text).unwrap()[0];
            let mark = &map[map.site(position).unwrap().owner.unwrap()];
            assert_eq!(
                (mark.span.start.line, !mark.approximate, code.address(position)),
                (source.line, source.exact, text)
            );
        }
        assert_eq!((exact, all), expected, "{name}");
    }
}

/// These have no list of calls, so the constant before each call is read from the disassembly.
fn calls_in_other_images_get_their_lines(folder: &Path) {
    for name in ["composite/Frames.r2r.wasm", "Frames.linux-x64.dll"] {
        let files = Files::default();
        let image = Image::open(&files, &folder.join(name), &with_pdb(folder)).unwrap();
        let (mut exact, mut all, mut passed) = (0, 0, None);
        let disassemblies =
            image.methods().unwrap().into_iter().map(|method| image.disassemble(method, Detail::Text).unwrap());
        for op in disassemblies.flat_map(|disassembly| disassembly.functions).flat_map(|function| function.ops) {
            let operand = op.text.rsplit(' ').next().unwrap();
            let constant = operand.strip_prefix("0x").map_or(operand.parse(), |digits| u32::from_str_radix(digits, 16));
            let loads = op.text.starts_with("i32.const") || op.text.starts_with("mov edi");
            passed = constant.ok().filter(|constant| loads && (90_000..90_200).contains(constant)).or(passed);
            if let Some(constant) = passed.take_if(|_| op.call.is_some()) {
                let source = image.locate(op.address).unwrap().unwrap().source.ok().filter(|source| source.exact);
                assert!(
                    source.as_ref().is_none_or(|source| source.line == constant - 90_000),
                    "{constant}: {source:?}"
                );
                (exact, all) = (exact + usize::from(source.is_some()), all + 1);
            }
        }
        println!("{name}: {exact} of {all} calls are exact");
        assert!(all >= 30 && 10 * exact >= 9 * all, "{name}: {exact} of {all}");
    }
}

/// Under another compiler's name the offsets are not re-padded, so they miss as those of a rewritten module do.
fn offsets_that_do_not_fit_give_no_lines(folder: &Path) {
    let mut bytes = fs::read(folder.join("Frames.wasm")).unwrap();
    let compiler = bytes.windows(9).position(|window| window == b"Crossgen2").unwrap();
    bytes[compiler] = b'X';
    let files = Files::default();
    let image = open(&files, bytes, &with_pdb(folder)).unwrap();
    let located = image.locate(Address(0x18A4)).unwrap().unwrap();
    assert_eq!(
        (&located.name[..], located.source),
        ("Specimen.Frames.LocallocAndFinally", Err(NoLine::OffsetsUntrusted))
    );
    let methods = image.methods().unwrap();
    let map = image.source_map(&methods).unwrap();
    assert_eq!((map.functions.len(), map.marks.len()), (34, 0));
    assert!(image.verify(&methods).unwrap().findings.len() > 34);
}

fn a_wrapped_assembly_is_the_assembly(folder: &Path) {
    let read = |name| fs::read(folder.join(name)).unwrap();
    let (plain, pdb) = (read("Frames.dll"), read("Frames.pdb"));
    let plain = Container::parse(&plain).unwrap();
    let bodies = |container: &Container<'_>| {
        let metadata = container.metadata().unwrap();
        let rows = metadata.tokens(Table::MethodDef).map(|token| metadata.get::<rows::MethodDef>(token).unwrap());
        rows.map(|row| format!("{:?} {:?}", metadata.string(row.name), container.body(row.rva).unwrap()))
            .collect::<Vec<_>>()
    };
    for (name, version) in [("Frames.il.wasm", 0), ("Frames.wasm", 1)] {
        let bytes = read(name);
        let wrapped = Container::parse(&bytes).unwrap();
        let wrapper = Some(Wrapper { version: Some(version.into()), self_installing: false });
        assert_eq!(wrapped.format(), Format::Webcil { version, wrapper });
        assert_eq!(bodies(&wrapped), bodies(&plain));
        Pdb::parse_for(&pdb, &wrapped).unwrap();
    }
}

fn a_real_descriptor_lacks_the_globals(folder: &Path) {
    let descriptor =
        Descriptor::from_json(&fs::read_to_string(folder.join("../coreclr-wasm-descriptor.json")).unwrap());
    assert_eq!(descriptor, Ok(Descriptor { type_shift: None, value_type_count: None }));
}
