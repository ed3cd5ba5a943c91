//! FunC's types, inferred far enough to know how many stack entries a variable has.
//!
//! The debug build gives all entries of a tensor the same name, and leaves out the dead ones. So a name that occurs
//! once proves nothing, unless the variable is known to have one entry.

use stackmark_map::{Field, TypeId, TypeKind};

use crate::syntax::routine::{Layout, Types};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) enum Ty {
    #[default]
    Unknown,
    /// One entry of any kind, as every type variable is.
    Entry,
    Atom(&'static str),
    Tuple(Vec<Ty>),
    Tensor(Vec<Ty>),
}

pub(crate) const INT: Ty = Ty::Atom("int");

/// The built-in functions that are called by name and return something.
pub(crate) const BUILT_IN: &str = "
    (int, int) divmod(int, int); (int, int) moddiv(int, int); (int, int) muldivmod(int, int, int);
    int muldiv(int, int, int); int muldivr(int, int, int); int muldivc(int, int, int);
    (slice, int) load_int(slice, int); (slice, int) load_uint(slice, int); (slice, slice) load_bits(slice, int);
    int preload_int(slice, int); int preload_uint(slice, int); slice preload_bits(slice, int);
    builder store_int(builder, int, int); builder store_uint(builder, int, int);
    (builder, ()) ~store_int(builder, int, int); (builder, ()) ~store_uint(builder, int, int);
    int int_at(tuple, int); cell cell_at(tuple, int); slice slice_at(tuple, int); tuple tuple_at(tuple, int);
    forall X -> X at(tuple, int); forall X -> X null(); forall X -> int null?(X x); forall X -> X touch(X x);
    const int true = -1, int false = 0; const nil = 0, Nil = 0;
";

impl Ty {
    pub fn atom(keyword: &str) -> Option<Self> {
        ["int", "cell", "slice", "builder", "cont", "tuple"].into_iter().find(|&it| it == keyword).map(Self::Atom)
    }

    pub fn tensor(mut items: Vec<Self>) -> Self {
        if items.len() == 1 { items.remove(0) } else { Self::Tensor(items) }
    }

    /// Takes in another description of the same type.
    pub fn refine(&mut self, other: &Self) {
        match (&mut *self, other) {
            (Self::Unknown, _) | (Self::Entry, Self::Atom(_) | Self::Tuple(_)) => self.clone_from(other),
            (Self::Tensor(own), Self::Tensor(others)) | (Self::Tuple(own), Self::Tuple(others))
                if own.len() == others.len() =>
            {
                own.iter_mut().zip(others).for_each(|(own, other)| own.refine(other));
            }
            _ => {}
        }
    }

    pub fn width(&self) -> Option<usize> {
        match self {
            Self::Unknown => None,
            Self::Tensor(items) => items.iter().map(Self::width).sum(),
            _ => Some(1),
        }
    }

    fn name(&self) -> String {
        let list = |items: &[Self]| items.iter().map(Self::name).collect::<Vec<_>>().join(", ");
        match self {
            Self::Unknown | Self::Entry => "var".to_owned(),
            Self::Atom(name) => (*name).to_owned(),
            Self::Tuple(items) => format!("[{}]", list(items)),
            Self::Tensor(items) => format!("({})", list(items)),
        }
    }

    pub fn id(&self, types: &mut Types) -> TypeId {
        let name = self.name();
        let kind = match self {
            Self::Atom("int") => TypeKind::Integer { bits: None, signed: true },
            Self::Atom("cell") => TypeKind::Cell { content: None },
            Self::Atom("slice") => TypeKind::Slice,
            Self::Atom("builder") => TypeKind::Builder,
            Self::Atom("cont") => TypeKind::Callable,
            Self::Tensor(items) if self.width().is_some() => {
                let (mut fields, mut size) = (Vec::new(), 0);
                for (index, item) in items.iter().enumerate() {
                    let ty = item.id(types);
                    fields.push(Field { name: index.to_string(), ty, offset: size });
                    size += types.size(ty);
                }
                return types.add(&name, size, TypeKind::Tensor { fields });
            }
            _ => return types.raw(&name),
        };
        // Any variable of FunC may hold null.
        let inner = types.add(&name, 1, kind);
        types.add(&name, 1, TypeKind::Nullable { inner })
    }

    /// A tensor's entries are numbered. Only a function's entry, where their order is plain, gives those numbers.
    pub fn layout(&self, types: &mut Types) -> Layout {
        let suffixes = match self.width() {
            Some(1) => vec![Some(String::new())],
            width => (0..width.unwrap_or(0)).map(|index| Some(index.to_string())).collect(),
        };
        Layout::Typed { ty: self.id(types), suffixes }
    }
}
