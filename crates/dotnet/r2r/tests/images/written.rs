//! The parts of the image writer that the known records do not reach, and the wrappers that no specimen has.

use stackmark_cil::{Container, Format, Primitive, Type, Wrapper};
use stackmark_r2r::*;
use stackmark_testbed::Trial;
use stackmark_testbed::cases::{self, Case, home};
use wasm_encoder::{ConstExpr, DataSection, ExportKind, ExportSection, GlobalSection, GlobalType, Module, ValType};

use crate::{only_method, open};

pub fn trials() -> Vec<Trial> {
    stackmark_testbed::trials![
        instances_and_stubs,
        a_composite_finds_and_checks_its_component,
        every_wrapper_holds_the_payload
    ]
}

fn instance(argument: Type) -> Case {
    let mut case = Case::new("Pick", &[ValType::I32; 5], &[], 0x20, 0x40).var(0, 0x20, 0x40, home(0x18));
    case.method.entry_point.as_mut().unwrap().1.arguments = vec![argument];
    case
}

fn instances_and_stubs() {
    let nested = |depth| (0..depth).fold(Type::Primitive(Primitive::Byte), |ty, _| Type::Pointer(ty.into()));
    let mut cases: Vec<_> = (0..40).map(nested).chain([Type::Canon]).map(instance).collect();
    cases.push(Case::new("SumStaticData", &[ValType::I32], &[], 0, 0x40));
    cases[41].method.entry_point = None;
    let files = Files::default();
    let image = open(&files, cases::image(&cases, |_| {}), &Options::default()).unwrap();

    let methods = image.methods().unwrap();
    let entry_points: Vec<_> = methods.iter().map(|&method| image.entry_point(method).unwrap()).collect();
    assert!(entry_points.iter().eq(cases.iter().map(|case| &case.method.entry_point)));
    assert_eq!(image.method_name(methods[41]).unwrap(), "function41");
    let variables = image.declaration(only_method(&image, "Pick<byte*>")).unwrap().unwrap().variables().unwrap();
    assert_eq!(variables.iter().map(|variable| &variable.ty.name).collect::<Vec<_>>(), ["byte*", "ref byte*"]);

    // Only in the shared instance is `first` a reference.
    let findings = image.verify(&methods).unwrap().findings;
    let found: Vec<_> = findings.iter().map(|finding| (&finding.method[..], finding.check)).collect();
    assert_eq!(found, [("Records.Pick<__Canon>", Check::GcTable)]);
}

fn a_composite_finds_and_checks_its_component() {
    let names = |mvid, component: Option<&[u8]>| {
        let mut cases = [cases::all().remove(0), instance(Type::Canon)];
        cases.iter_mut().for_each(|case| case.method.entry_point.as_mut().unwrap().0 = ModuleIndex::of_component(1));
        let components =
            [("Absent", [1; 16]), ("Библиотека", mvid)].map(|(name, mvid)| Component { name: name.into(), mvid });
        let bytes = cases::image(&cases, |writer| writer.contents = Contents::Composite(components.into()));
        let files = Files::default();
        component.map(|component| files.insert("in-memory/Библиотека.dll", component.into()));
        let image = open(&files, bytes, &Options::default()).unwrap();
        image.methods().unwrap().into_iter().map(|method| image.method_name(method)).collect::<Result<Vec<_>>>()
    };
    let mvid = Container::parse(cases::assembly()).unwrap().metadata().unwrap().mvid().unwrap();
    assert_eq!(
        names(mvid, Some(cases::assembly())).unwrap(),
        ["Records.OptimizedTrackedVariables", "Records.Pick<__Canon>"]
    );
    assert_eq!(names(mvid, None).unwrap()[1], "function1", "without its component a method has its wasm name");
    assert!(names([7; 16], Some(cases::assembly())).unwrap_err().to_string().contains("belongs to another build"));
}

fn every_wrapper_holds_the_payload() {
    let payload = ImageWriter::new(Contents::Single(Container::parse(cases::assembly()).unwrap())).payload().unwrap();
    let self_installing = |version| {
        let global = GlobalType { val_type: ValType::I32, mutable: false, shared: false };
        let mut module = Module::new();
        module
            .section(GlobalSection::new().global(global, &ConstExpr::i32_const(version)))
            .section(ExportSection::new().export("webcilVersion", ExportKind::Global, 0))
            .section(DataSection::new().passive([0; 8]).active(0, &ConstExpr::global_get(0), payload.clone()));
        module.finish()
    };
    let wrapper = |version, self_installing| Some(Wrapper { version: Some(version), self_installing });
    let forms = [
        (payload.clone(), None),
        (wrap(&payload, &[]), wrapper(1, false)),
        (self_installing(1), wrapper(1, true)),
        (self_installing(2), wrapper(2, true)),
    ];
    for (bytes, wrapper) in forms {
        let container = Container::parse(&bytes).unwrap();
        assert_eq!(container.format(), Format::Webcil { version: 1, wrapper });
        assert_eq!(container.metadata().unwrap().assembly_name(), Ok(Some("Cases")));
    }
    assert_eq!(
        Container::parse(&self_installing(3)).unwrap_err().to_string(),
        "Webcil wrapper version 3 is not supported"
    );
}
