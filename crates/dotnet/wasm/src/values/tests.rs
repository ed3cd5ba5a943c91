//! Whatever memory holds, a value is shown in bounded space and never panics.

use stackmark_map::target::{Aggregate, Kind, Part, Raw, State, Value};
use stackmark_map::{
    Class, Extent, Field, Producer, SourceMap, Tables, Target, Type, TypeId, TypeKind, View, ViewKind, WalkedView,
};

use super::{Bytes, Memory, Viewer};

const INT: TypeId = TypeId(0);
const OBJECT: TypeId = TypeId(1);
const STATICS_END: u32 = 64;

impl Memory for Vec<u8> {
    fn load(&self, address: u32, bytes: &mut [u8]) -> Option<()> {
        bytes.copy_from_slice(self.get(address as usize..)?.get(..bytes.len())?);
        Some(())
    }
}

/// Each type is also a class, described at 4 times its id.
fn map() -> SourceMap {
    let mut tables = Tables::new(Target::Wasm, String::new(), Producer::new("csharp", "", ""));
    let fields = |names: &str| -> Vec<_> {
        let field = |(name, index): (&str, u32)| Field { name: name.into(), ty: OBJECT, offset: 8 + 4 * index };
        names.split(' ').zip(0..).map(field).collect()
    };
    let entry = TypeKind::Struct { fields: fields("next key value"), prefix: None, custom_serializer: false };
    let mut add = |size, kind| TypeId::push(&mut tables.types, Type { name: "T".into(), size, kind });
    add(4, TypeKind::Integer { bits: Some(32), signed: true });
    add(8, TypeKind::Object { fields: fields("left right") });
    let entry = add(24, entry);
    for element in [INT, OBJECT, entry] {
        add(8, TypeKind::Array { element });
        add(8, TypeKind::Grid { element, rank: 2 });
    }
    add(8, TypeKind::String);
    add(8, TypeKind::Indirect { target: TypeId(10), offset: 4 });
    for (kind, names) in [
        (ViewKind::List, "_items _size"),
        (ViewKind::Stack, "_array _size"),
        (ViewKind::Queue, "_array _size _head"),
        (ViewKind::Dictionary, "_entries _count _freeCount"),
        (ViewKind::Set, "_entries _count _freeCount"),
        (ViewKind::StringBuilder, "m_ChunkChars m_ChunkLength m_ChunkPrevious"),
        (ViewKind::Segment, "_object _index _length"),
        (ViewKind::Wrapper, "list"),
        (ViewKind::BigInteger, "_sign _bits"),
        (ViewKind::Walked(WalkedView::LinkedList), "head count next item"),
        (ViewKind::Walked(WalkedView::SortedList), "keys values _size"),
    ] {
        let ty = add(8, TypeKind::Object { fields: fields(names) });
        tables.heap.views.push(View { ty, kind });
    }
    tables.heap.classes = (0..tables.types.len() as u32).map(|id| Class { address: 4 * id, ty: TypeId(id) }).collect();
    SourceMap::new(tables).unwrap()
}

fn reference(viewer: Viewer<'_>, address: u32, state: State) -> Value {
    let raw = Raw::new(Bytes { bytes: address.to_le_bytes()[..].into(), collections: Some(0) });
    viewer.decode(OBJECT, &[Part { extent: Extent { offset: 0, size: 4 }, raw, state }], State::OptimizedOut)
}

#[test]
fn any_memory_is_shown_in_bounded_space() {
    let (map, mut random, mut trees) = (map(), fastrand::Rng::with_seed(7), 0);
    let is_bounded = |value: Value| !matches!(value.kind, Some(Kind::String(text)) if text.length() > 1024);
    for _ in 0..40 {
        let word = |_| match random.u8(..8) {
            0 => random.u32(..),
            1 | 2 => random.u32(..4),
            3..=5 => 4 * random.u32(..map.types.len() as u32),
            _ => 4 * random.u32(..128),
        };
        let memory: Vec<u8> = (0..128).map(word).flat_map(u32::to_le_bytes).collect();
        let viewer = Viewer { map: &map, memory: &memory, collections: Some(0), statics_end: STATICS_END };
        for address in (4..520).step_by(4) {
            let value = reference(viewer, address, State::Live);
            let children =
                value.children.iter().flat_map(|it| viewer.children(it.node.get().unwrap(), 0..8)).map(|child| child.1);
            trees += usize::from(value.children.is_some());
            assert!(children.chain([value.clone()]).all(is_bounded));
        }
    }
    assert!(trees > 500, "{trees}");
}

#[test]
fn null_unreadable_and_stale_references_differ() {
    let (map, mut memory) = (map(), vec![0; 128]);
    (memory[32], memory[96]) = (4, 4);
    let kind = |address, state, collections| {
        reference(Viewer { map: &map, memory: &memory, collections, statics_end: STATICS_END }, address, state).kind
    };
    let object = Some(Kind::Aggregate(Aggregate::Record { name: "T".into() }));
    assert_eq!(kind(0, State::LastSeen, Some(1)).unwrap(), Kind::Null);
    assert_eq!(kind(4096, State::Live, Some(0)).unwrap(), Kind::Unreadable { address: 4096 });
    assert_eq!([kind(96, State::LastSeen, Some(0)), kind(96, State::Live, Some(1))], [object.clone(), object.clone()]);
    assert_eq!([kind(96, State::LastSeen, Some(1)), kind(96, State::LastSeen, None)], [None, None]);
    assert_eq!(kind(32, State::LastSeen, Some(1)), object);
}
