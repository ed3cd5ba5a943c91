//! The two groups of BLS12-381, from `blst`.
//!
//! TON lets points outside the prime-order subgroups through, where results depend on the algorithm, so this must be
//! the library that TON uses. Its safe interface hides plain points and the map to the curve.
#![expect(unsafe_code, reason = "calls into blst")]

use blst::*;

/// A point on one of the curves, not necessarily in its subgroup.
pub(super) trait Point: Copy {
    /// The length of its encoding, and of an element of its field.
    const BYTES: usize;

    fn zero() -> Self;
    fn decode(bytes: &[u8]) -> Option<Self>;
    fn encode(&self) -> Vec<u8>;
    /// From an element of the field in [`Self::BYTES`] bytes.
    fn map(element: &[u8]) -> Self;
    fn is_zero(&self) -> bool;
    fn in_subgroup(&self) -> bool;
    fn negated(&self) -> Self;
    fn plus(&self, other: &Self) -> Self;
    /// Scalars are below the subgroup's order, least significant byte first.
    fn times(&self, scalar: &[u8; 32]) -> Self;
    /// The sum of products, for at least two points.
    fn combine(points: &[Self], scalars: &[[u8; 32]]) -> Self;
}

pub(super) type G1 = blst_p1_affine;
pub(super) type G2 = blst_p2_affine;

/// What a function of `blst` writes through its first parameter.
fn output<T: Default>(call: impl FnOnce(&mut T)) -> T {
    let mut output = T::default();
    call(&mut output);
    output
}

fn field_element(bytes: &[u8]) -> blst_fp {
    assert_eq!(bytes.len(), 48);
    // SAFETY: it reads 48 bytes.
    output(|element| unsafe { blst_fp_from_bendian(element, bytes.as_ptr()) })
}

fn quadratic_element(bytes: &[u8]) -> blst_fp2 {
    let (real, imaginary) = bytes.split_at(48);
    blst_fp2 { fp: [field_element(real), field_element(imaginary)] }
}

// SAFETY, for each call below: every pointer comes from a live reference to the type that the function takes, or from
// a buffer of the length that it reads or writes. The only null is the optional second element of the map.
macro_rules! point {
    ($affine:ty, $bytes:literal, $element:ident: $uncompress:ident $compress:ident $from_affine:ident $to_affine:ident
     $map:ident $is_zero:ident $in_subgroup:ident $negate:ident $add:ident $multiply:ident) => {
        impl Point for $affine {
            const BYTES: usize = $bytes;

            fn zero() -> Self {
                Self::default()
            }

            fn decode(bytes: &[u8]) -> Option<Self> {
                let (bytes, mut point): (&[u8; $bytes], _) = (bytes.try_into().ok()?, Self::default());
                (unsafe { $uncompress(&mut point, bytes.as_ptr()) } == BLST_ERROR::BLST_SUCCESS).then_some(point)
            }

            fn encode(&self) -> Vec<u8> {
                let mut bytes = vec![0; $bytes];
                unsafe { $compress(bytes.as_mut_ptr(), self) };
                bytes
            }

            fn map(element: &[u8]) -> Self {
                let point = output(|point| unsafe { $map(point, &$element(element), std::ptr::null()) });
                output(|affine| unsafe { $to_affine(affine, &point) })
            }

            fn is_zero(&self) -> bool {
                unsafe { $is_zero(self) }
            }

            fn in_subgroup(&self) -> bool {
                unsafe { $in_subgroup(self) }
            }

            fn negated(&self) -> Self {
                let mut point = output(|point| unsafe { $from_affine(point, self) });
                unsafe { $negate(&mut point, true) };
                output(|affine| unsafe { $to_affine(affine, &point) })
            }

            fn plus(&self, other: &Self) -> Self {
                let point = output(|point| unsafe { $from_affine(point, self) });
                let sum = output(|sum| unsafe { $add(sum, &point, other) });
                output(|affine| unsafe { $to_affine(affine, &sum) })
            }

            fn times(&self, scalar: &[u8; 32]) -> Self {
                let point = output(|point| unsafe { $from_affine(point, self) });
                let product = output(|product| unsafe { $multiply(product, &point, scalar.as_ptr(), 255) });
                output(|affine| unsafe { $to_affine(affine, &product) })
            }

            fn combine(points: &[Self], scalars: &[[u8; 32]]) -> Self {
                let sum = points.mult(scalars.as_flattened(), 256);
                output(|affine| unsafe { $to_affine(affine, &sum) })
            }
        }
    };
}

point!(G1, 48, field_element: blst_p1_uncompress blst_p1_affine_compress blst_p1_from_affine blst_p1_to_affine
    blst_map_to_g1 blst_p1_affine_is_inf blst_p1_affine_in_g1 blst_p1_cneg blst_p1_add_or_double_affine blst_p1_mult);
point!(G2, 96, quadratic_element: blst_p2_uncompress blst_p2_affine_compress blst_p2_from_affine blst_p2_to_affine
    blst_map_to_g2 blst_p2_affine_is_inf blst_p2_affine_in_g2 blst_p2_cneg blst_p2_add_or_double_affine blst_p2_mult);
