//! Every image of a shared framework. The exact counts come from an independent decoder.

use std::path::Path;

use stackmark_cil::{Reader, Rva};
use stackmark_r2r::*;
use stackmark_testbed::{Corpus, Trial, assemblies, dotnet};

pub fn trials() -> Vec<Trial> {
    let mut trials = stackmark_testbed::trials![the_installed_runtime];
    for (name, variable) in [("framework::net_8", "STACKMARK_DOTNET_8"), ("framework::net_9", "STACKMARK_DOTNET_9")] {
        trials.push(Corpus::files(variable).trial(name, check_framework));
    }
    trials
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Counts {
    pub runtime_functions: usize,
    pub methods: usize,
    pub bounds: usize,
    pub variables: usize,
    /// Of kind `REG`, `STK`, `REG_REG` and `REG_FP`.
    pub by_kind: [usize; 4],
    /// Blobs whose bounds crossgen2 padded with zeros.
    pub padded: usize,
}

fn the_installed_runtime() {
    check_framework(&dotnet().framework);
}

/// The folder is `shared/Microsoft.NETCore.App/VERSION`.
fn check_framework(folder: &Path) {
    let (mut images, mut counts, mut linux_x64) = (0, Counts::default(), true);
    for path in assemblies(folder) {
        let files = Files::default();
        match Image::open(&files, &path, &Options::default()) {
            Err(Error::IlOnly | Error::Format(stackmark_cil::Error::NotManaged)) => {}
            image => {
                let image = image.unwrap();
                linux_x64 &= image.container().format() == stackmark_cil::Format::Pe { machine: 0xFD1D };
                check_image(&image, &mut counts);
                images += 1;
            }
        }
    }
    println!("{}: {images} images, {counts:?}", folder.display());
    let known = |images, [runtime_functions, methods, bounds, variables]: [usize; 4], by_kind, padded| {
        (images, Counts { runtime_functions, methods, bounds, variables, by_kind, padded })
    };
    let expected = match folder.file_name().and_then(|version| version.to_str()).filter(|_| linux_x64) {
        Some("8.0.15") => known(89, [126_893, 117_236, 1_030_682, 666_448], [562_975, 89_522, 9_769, 4_182], 0),
        Some("9.0.4") => known(89, [140_461, 130_274, 1_076_554, 692_032], [573_698, 101_920, 11_013, 5_401], 0),
        Some("10.0.12") => known(92, [148_175, 137_018, 1_124_006, 722_612], [594_420, 110_111, 12_240, 5_841], 905),
        _ => return assert!(images > 50 && counts.methods > 100_000),
    };
    assert_eq!((images, counts), expected);
}

/// What holds for any image of crossgen2's: every method has a name, `verify` finds nothing, and each table encodes
/// to the bytes that it was decoded from.
pub fn check_image(image: &Image<'_>, counts: &mut Counts) {
    let (layout, methods) = (image.layout(), image.methods().unwrap());
    counts.runtime_functions += image.runtime_functions().count() as usize;
    counts.methods += methods.len();
    for &method in &methods {
        let name = image.declaration(method).unwrap().expect("every method has a definition").name().unwrap();
        assert!(
            !name.contains("[module") && !name.contains(['`', '!']) || name.contains(".<") || name.contains("g__"),
            "{name}"
        );

        let blob = image.debug_table().unwrap().get(method.root).unwrap().unwrap();
        let debug = blob.decode(layout).unwrap();
        let encoded = debug.encode(layout).unwrap();
        if encoded != blob.bytes {
            let ours = DebugBlob::parse(&encoded, layout).unwrap();
            let padding =
                blob.bounds.strip_prefix(ours.bounds).unwrap_or_else(|| panic!("the bounds of {name} differ"));
            assert!(
                !padding.is_empty() && padding.iter().all(|&byte| byte == 0) && ours.variables == blob.variables,
                "{name}"
            );
            counts.padded += 1;
        }
        counts.bounds += debug.bounds.len();
        counts.variables += debug.variables.len();
        for record in &debug.variables {
            let kinds = ["VLT_REG", "VLT_STK", "VLT_REG_REG", "VLT_REG_FP"];
            if let Some(kind) = kinds.iter().position(|&kind| kind == record.location.kind_name()) {
                counts.by_kind[kind] += 1;
            }
        }
        check_gc_info(image, method, &name);
    }
    assert_eq!(image.verify(&methods).unwrap().findings, []);
    check_header_and_imports(image);
}

fn check_gc_info(image: &Image<'_>, method: Method, name: &str) {
    let Some(gc) = image.gc_info(method).unwrap() else { return };
    let root = image.runtime_function(method.root).unwrap();
    let ours = gc.write(image.layout()).unwrap();
    // The lifetimes of tracked slots may start in the last byte.
    let (last, whole) = ours.split_last().unwrap();
    assert!(root.after_unwind.starts_with(whole) && root.after_unwind[whole.len()] & last == *last, "{name}");

    let last_function = image.runtime_function(method.functions().last().unwrap()).unwrap();
    match (root.kind, last_function.kind) {
        (FunctionKind::Native(root), FunctionKind::Native(last)) => {
            assert_eq!(gc.code_length, last.rva.0 + last.size - root.rva.0, "{name}");
        }
        _ => assert_eq!(GcInfo::wasm(gc.code_length, gc.slots.clone()), gc, "{name}"),
    }
}

fn check_header_and_imports(image: &Image<'_>) {
    let container = image.container();
    let written = |write: &dyn Fn(&mut Vec<u8>)| {
        let mut bytes = Vec::new();
        write(&mut bytes);
        bytes
    };
    let original = |rva| container.reader(rva, "table").unwrap().rest();
    assert!(
        original(container.cli_header().unwrap().native_header.rva)
            .starts_with(&written(&|out| image.header().write(out)))
    );
    let rows = written(&|out| image.import_sections().iter().for_each(|section| section.write(out)));
    assert!(original(image.header().core.section(SectionId::IMPORTS).unwrap().rva).starts_with(&rows));

    for section in image.import_sections().iter().filter(|section| section.cells.size > 0) {
        for offset in (0..section.cells.size).step_by(section.cell_size.into()) {
            let mut signature: Reader<'_> =
                section.signature(container, Rva(section.cells.rva.0 + offset)).unwrap().unwrap();
            let bytes = signature.rest();
            let fixup = Fixup::read(&mut signature).unwrap();
            let (bytes, ours) = (&bytes[..signature.position()], written(&|out| fixup.write(out)));
            assert_eq!(Fixup::read(&mut Reader::new(&ours, "fixup")).as_ref(), Ok(&fixup));
            let same = match &fixup {
                // crossgen2 does not always take the short form where there is one.
                Fixup::Method { method, .. } => bytes == ours || bytes.ends_with(&written(&|out| method.write(out))),
                Fixup::Helper(_) => bytes == ours,
                Fixup::Other(_) => true,
            };
            assert!(same, "{fixup:?} from {bytes:02x?}");
        }
    }
}
