//! Every image of a shared framework. The exact counts come from an independent decoder.

use std::path::Path;

use stackmark_cil::{Reader, Rva};
use stackmark_r2r::*;
use stackmark_testbed::{Corpus, Trial, assemblies, dotnet};

/// What the runtime of one version holds on Linux for x64.
struct Known {
    version: &'static str,
    images: usize,
    counts: Counts,
}

const NET_8: Known = Known {
    version: "8.0.15",
    images: 89,
    counts: Counts {
        runtime_functions: 126_893,
        methods: 117_236,
        bounds: 1_030_682,
        variables: 666_448,
        by_kind: [562_975, 89_522, 9_769, 4_182],
        padded: 0,
    },
};

const NET_9: Known = Known {
    version: "9.0.4",
    images: 89,
    counts: Counts {
        runtime_functions: 140_461,
        methods: 130_274,
        bounds: 1_076_554,
        variables: 692_032,
        by_kind: [573_698, 101_920, 11_013, 5_401],
        padded: 0,
    },
};

const NET_10: Known = Known {
    version: "10.0.12",
    images: 92,
    counts: Counts {
        runtime_functions: 148_175,
        methods: 137_018,
        bounds: 1_124_006,
        variables: 722_612,
        by_kind: [594_420, 110_111, 12_240, 5_841],
        padded: 905,
    },
};

pub fn trials() -> Vec<Trial> {
    let mut trials = stackmark_testbed::trials![the_installed_runtime];
    for (major, variable, known) in [(8, "STACKMARK_DOTNET_8", NET_8), (9, "STACKMARK_DOTNET_9", NET_9)] {
        trials.push(Corpus::files(variable).trial(&format!("framework::net_{major}"), move |folder| {
            let version = known.version;
            assert!(folder.ends_with(version), "this test's results are those of .NET {version}, not of {folder:?}");
            assert_eq!(check_framework(folder), (known.images, known.counts));
        }));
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

/// Any runtime may be installed. All its images are checked, and counted if it is the one that the figures are of.
fn the_installed_runtime() {
    let (images, counts) = check_framework(&dotnet().framework);
    if dotnet().runtime_version == NET_10.version && cfg!(all(target_os = "linux", target_arch = "x86_64")) {
        assert_eq!((images, counts), (NET_10.images, NET_10.counts));
    } else {
        assert!(images > 50 && counts.methods > 100_000);
    }
}

/// Gives the number of images in `shared/Microsoft.NETCore.App/VERSION`, and what they hold.
fn check_framework(folder: &Path) -> (usize, Counts) {
    let (mut images, mut counts) = (0, Counts::default());
    for path in assemblies(folder) {
        let files = Files::default();
        match Image::open(&files, &path, &Options::default()) {
            Err(Error::IlOnly | Error::Format(stackmark_cil::Error::NotManaged)) => {}
            image => {
                check_image(&image.unwrap(), &mut counts);
                images += 1;
            }
        }
    }
    println!("{}: {images} images, {counts:?}", folder.display());
    (images, counts)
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
