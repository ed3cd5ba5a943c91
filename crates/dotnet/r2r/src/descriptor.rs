//! The JSON of a runtime's data descriptor, as far as it bears on wasm registers.

use serde_json::{Value, json};

use crate::contract::{ContractError, TYPE_SHIFT, TYPE_SHIFT_GLOBAL, VALUE_TYPE_COUNT, VALUE_TYPE_COUNT_GLOBAL};

const NEWEST_VERSION: u64 = 1;
const MAGIC: [u8; 8] = *b"DNCCDAC\0";

/// What a runtime says of how its compiler packs registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Descriptor {
    /// `WasmDebugRegisterTypeShift`.
    pub type_shift: Option<u64>,
    /// `WasmDebugValueTypeCount`.
    pub value_type_count: Option<u64>,
}

impl Descriptor {
    /// The descriptor of code that this crate writes.
    pub const BUILT_IN: Self =
        Self { type_shift: Some(TYPE_SHIFT as u64), value_type_count: Some(VALUE_TYPE_COUNT as u64) };

    /// The global under which a module exports the address of its descriptor's header.
    pub const EXPORT: &str = "DotNetRuntimeContractDescriptor";
    /// The size of that header on wasm32.
    pub const HEADER_SIZE: u32 = 32;

    /// The header for JSON of this size at this address, with no pointers.
    pub fn header(size: u32, address: u32) -> impl Iterator<Item = u8> {
        let flags_of_32_bits = 3;
        MAGIC.into_iter().chain([flags_of_32_bits, size, address, 0, 0, 0].into_iter().flat_map(u32::to_le_bytes))
    }

    /// Reads a data segment that is a header with its JSON; `None` for any other segment.
    pub(crate) fn from_segment(segment: &[u8]) -> Option<Result<Self, ContractError>> {
        let json = segment.get(Self::HEADER_SIZE as usize..).filter(|_| segment.starts_with(&MAGIC))?;
        Some(Self::from_json(&String::from_utf8_lossy(json)))
    }

    /// Reads a descriptor. One without the two globals is valid, and is refused only once a packed register is met.
    pub fn from_json(text: &str) -> Result<Self, ContractError> {
        let refuse = ContractError::NotADescriptor;
        let root: Value =
            serde_json::from_str(text.trim_start_matches('\u{FEFF}')).map_err(|e| refuse(e.to_string()))?;
        if let Some(version) = root.get("version").filter(|version| version.as_u64().is_none_or(|v| v > NEWEST_VERSION))
        {
            return Err(refuse(format!("its version is {version}, and only 0 and 1 are known")));
        }
        let globals = root.get("globals").and_then(Value::as_object).ok_or(refuse("it has no `globals`".into()))?;
        let global = |name| {
            let value =
                globals.get(name).map(|value| literal(value).ok_or(refuse(format!("{name} is {value}, not a number"))));
            value.transpose()
        };
        Ok(Self { type_shift: global(TYPE_SHIFT_GLOBAL)?, value_type_count: global(VALUE_TYPE_COUNT_GLOBAL)? })
    }

    fn globals(&self) -> [(&'static str, Option<u64>, u32); 2] {
        [
            (TYPE_SHIFT_GLOBAL, self.type_shift, TYPE_SHIFT),
            (VALUE_TYPE_COUNT_GLOBAL, self.value_type_count, VALUE_TYPE_COUNT),
        ]
    }

    /// A descriptor that holds these globals and nothing else.
    pub fn to_json(&self) -> String {
        let global =
            |(name, value, _): (&str, Option<u64>, _)| Some((name.into(), json!([format!("{:#x}", value?), "uint8"])));
        let globals: serde_json::Map<_, _> = self.globals().into_iter().filter_map(global).collect();
        json!({ "version": NEWEST_VERSION, "baseline": "empty", "types": {}, "globals": globals, "contracts": {} })
            .to_string()
    }

    /// Refuses a descriptor under which packed registers would be misread.
    pub fn check(&self) -> Result<(), ContractError> {
        self.globals().into_iter().try_for_each(|(name, value, expected)| match value {
            None => Err(ContractError::MissingGlobal(name)),
            Some(found) if found != u64::from(expected) => Err(ContractError::OtherGlobal { name, found, expected }),
            Some(_) => Ok(()),
        })
    }
}

/// A number, or a string of one, with or without its type. `[3]` is not 3 but an index into the runtime's pointers.
fn literal(global: &Value) -> Option<u64> {
    let value = match global.as_array().map(Vec::as_slice) {
        Some([value, Value::String(_)]) => value,
        _ => global,
    };
    match value.as_str() {
        Some(text) => match text.strip_prefix("0x").or(text.strip_prefix("0X")) {
            Some(digits) => u64::from_str_radix(digits, 16).ok(),
            None => text.parse().ok(),
        },
        None => value.as_u64(),
    }
}
