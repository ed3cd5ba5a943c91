//! One instruction, to bits. Which instruction to use is for `layout` to say.

use num_bigint::BigInt;
use tycho_types::cell::{CellBuilder, CellSlice, Size};

use crate::literal::signed_bits;
use crate::table::{Counts, Form, Number, Payload, forms};

/// An opcode with its numeric operands.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Head {
    pub value: u64,
    pub bits: u16,
}

impl Head {
    /// `None` if the form does not hold these numbers.
    pub fn new(form: &Form, numbers: &[Number]) -> Option<Self> {
        if numbers.len() != form.fields.len() {
            return None;
        }
        let opcode = Self { value: form.opcode.into(), bits: form.opcode_bits };
        form.fields.iter().zip(numbers).try_fold(opcode, |head, (field, &n)| head.then(field.write(n)?, field.bits))
    }

    /// The first of `forms` that has no payload and holds these numbers.
    pub fn choose(forms: &[&'static Form], numbers: &[Number]) -> Option<(&'static Form, Self)> {
        let mut plain = forms.iter().filter(|form| form.payload == Payload::None);
        plain.find_map(|&form| Some((form, Self::new(form, numbers)?)))
    }

    /// Like [`choose`](Self::choose), for one integer of any size.
    pub fn of_integer(forms: &[&'static Form], value: &BigInt) -> Option<Self> {
        Some(Self::choose(forms, &[Number::integer(value.try_into().ok()?)])?.1)
    }

    fn then(self, value: u64, bits: u16) -> Option<Self> {
        (value >> bits == 0).then_some(Self { value: self.value << bits | value, bits: self.bits + bits })
    }

    /// The opcode and counts of a form that embeds `bytes` counted bytes and `refs` references.
    fn counted(form: &Form, counts: Counts, bytes: u16, refs: u8) -> Option<Self> {
        let refs = refs.checked_sub(counts.min_refs)?;
        Self::new(form, &[])?.then(refs.into(), counts.ref_bits)?.then(bytes.into(), counts.length_bits)
    }

    /// The head of a form that embeds a payload of this size, and the bits that the payload takes with its padding.
    pub fn embedding(form: &Form, size: Size) -> Option<(Self, u16)> {
        let counts = form.payload.counts()?;
        let tag = u16::from(matches!(form.payload, Payload::Slice(_)));
        let bytes = (size.bits + tag).saturating_sub(counts.extra_bits).div_ceil(8);
        let padded = 8 * bytes + counts.extra_bits;
        let may_pad = matches!(form.payload, Payload::Slice(_) | Payload::Long);
        (may_pad || padded == size.bits).then_some((Self::counted(form, counts, bytes, size.refs)?, padded))
    }

    pub fn builder(self) -> CellBuilder {
        let mut builder = CellBuilder::new();
        builder.store_uint(self.value, self.bits).expect("a head is shorter than a cell");
        builder
    }
}

/// `payload` embedded in the first of `forms` that holds it.
pub(crate) fn embed(forms: &[&Form], payload: &CellSlice<'_>) -> Option<CellBuilder> {
    let (head, padded) = forms.iter().find_map(|form| Head::embedding(form, payload.size()))?;
    let mut code = head.builder();
    code.store_slice(payload).ok()?;
    if let Some(zeros) = (padded - payload.size_bits()).checked_sub(1) {
        code.store_bit_one().and_then(|()| code.store_zeros(zeros)).ok()?;
    }
    Some(code)
}

/// The shortest `PUSHINT`.
pub(crate) fn integer(value: &BigInt) -> Option<CellBuilder> {
    let forms = forms("PUSHINT");
    if let Some(head) = Head::of_integer(forms, value) {
        return Some(head.builder());
    }
    let size = Size { bits: signed_bits(value).try_into().ok()?, refs: 0 };
    let (head, bits) = forms.iter().find_map(|form| Head::embedding(form, size))?;
    let mut code = head.builder();
    code.store_bigint(value, bits, true).ok()?;
    Some(code)
}
