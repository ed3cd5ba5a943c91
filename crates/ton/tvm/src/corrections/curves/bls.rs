//! The BLS12-381 instructions. A point is its compressed encoding, in a slice.
//!
//! A short slice is a cell underflow, found as it is popped. Bytes that encode no point are found later: they make a
//! check false, and arithmetic fail with code 11.

use blst::{BLST_ERROR, Pairing, min_pk};
use num_bigint::BigInt;
use num_traits::Zero;
use tycho_types::cell::CellBuilder;
use tycho_vm::{OwnedCellSlice, SafeRc, Stack, VmState};

use super::bls_group::{G1, G2, Point};
use super::{all_bytes, first_bytes, scalar};
use crate::corrections::Row;
use crate::corrections::stack::{TonStack, operands, results};
use crate::fault::{Fault, Flow, Raised};

const CIPHER_SUITE: &[u8] = b"BLS_SIG_BLS12381G2_XMD:SHA-256_SSWU_RO_POP_";
const ORDER: &[u8] = b"73eda753299d7d483339d80809a1d80553bda402fffe5bfeffffffff00000001";

struct Prices {
    add: u64,
    negate: u64,
    multiply: u64,
    map: u64,
    in_subgroup: u64,
    /// A base, a price for each point, and one that falls with the logarithm of their number.
    combine: [u64; 3],
}

const G1_PRICES: Prices =
    Prices { add: 3900, negate: 750, multiply: 5200, map: 2350, in_subgroup: 2950, combine: [11375, 630, 8820] };
const G2_PRICES: Prices =
    Prices { add: 6100, negate: 1550, multiply: 10550, map: 7950, in_subgroup: 4250, combine: [30388, 1280, 22840] };

pub(super) fn rows() -> Vec<Row> {
    vec![
        Row::replace(24, 0xf93000..=0xf93000, verify),
        Row::replace(24, 0xf93001..=0xf93001, aggregate),
        Row::replace(24, 0xf93002..=0xf93002, verify_one_message),
        Row::replace(24, 0xf93003..=0xf93003, verify_many_messages),
        Row::replace(24, 0xf93010..=0xf93018, |vm, opcode| arithmetic::<G1>(vm, opcode & 15, &G1_PRICES)),
        Row::replace(24, 0xf93020..=0xf93028, |vm, opcode| arithmetic::<G2>(vm, opcode & 15, &G2_PRICES)),
        Row::replace(24, 0xf93030..=0xf93030, pairing),
        // BLS_PUSHR
        Row::replace(24, 0xf93031..=0xf93031, |vm, _| Ok(results(vm).push(order()).map(|()| 0)?)),
    ]
}

fn order() -> BigInt {
    BigInt::parse_bytes(ORDER, 16).expect("the constant is hexadecimal")
}

fn point<P: Point>(slice: &OwnedCellSlice) -> Result<Option<P>, Fault> {
    Ok(P::decode(&first_bytes(slice, P::BYTES)?))
}

fn pop_point<P: Point>(stack: &mut Stack) -> Result<Option<P>, Fault> {
    point(&stack.pop_slice()?)
}

/// Pops a count of at least `least`, pays its price, and pops that many items of `width` entries. They come in order.
fn pop_items<T>(
    vm: &mut VmState<'_>,
    (least, width): (i64, i64),
    price: impl FnOnce(u64) -> u64,
    pop: impl Fn(&mut Stack) -> Result<T, Fault>,
) -> Result<Vec<T>, Fault> {
    let stack = SafeRc::make_mut(&mut vm.stack);
    let count = stack.pop_in(least..=(stack.depth() as i64 - 1) / width)?;
    vm.gas.try_consume(price(count as u64))?;
    let mut items = (0..count).map(|_| pop(stack)).collect::<Result<Vec<_>, _>>()?;
    items.reverse();
    Ok(items)
}

fn give_point<P: Point>(vm: &mut VmState<'_>, point: Option<P>) -> Flow {
    let bytes = point.ok_or(Raised::Unknown)?.encode();
    results(vm).push_built(CellBuilder::from_raw_data(&bytes, 8 * bytes.len() as u16)?)?;
    Ok(0)
}

fn give_flag(vm: &mut VmState<'_>, flag: bool) -> Flow {
    results(vm).push_bool(flag)?;
    Ok(0)
}

/// TON checks the subgroup of every term but the first.
fn sum<P: Point>(terms: impl IntoIterator<Item = Option<P>>) -> Option<P> {
    terms.into_iter().reduce(|sum, term| Some(sum?.plus(&term.filter(P::in_subgroup)?)))?
}

/// Zero times anything, a point or not, is zero.
fn product<P: Point>(point: Option<P>, factor: &BigInt) -> Option<P> {
    if factor.is_zero() { Some(P::zero()) } else { Some(point?.times(&scalar(factor, &order()))) }
}

/// Whether `signature` is the sum of each key's signature of its message.
fn is_signed(messages: &[(Option<G1>, Vec<u8>)], signature: Option<G2>) -> bool {
    let keys: Option<Vec<_>> = messages.iter().map(|(key, _)| key.map(min_pk::PublicKey::from)).collect();
    let texts: Vec<_> = messages.iter().map(|(_, message)| message.as_slice()).collect();
    keys.zip(signature).is_some_and(|(keys, signature)| {
        let keys: Vec<_> = keys.iter().collect();
        min_pk::Signature::from(signature).aggregate_verify(true, &texts, CIPHER_SUITE, &keys, true)
            == BLST_ERROR::BLST_SUCCESS
    })
}

fn pop_signed_message(stack: &mut Stack) -> Result<(Option<G1>, Vec<u8>), Fault> {
    let message = all_bytes(&stack.pop_slice()?)?;
    Ok((pop_point(stack)?, message))
}

/// BLS_VERIFY
fn verify(vm: &mut VmState<'_>, _: u32) -> Flow {
    let stack = pay(vm, 3, 61000)?;
    let signature = pop_point(stack)?;
    let valid = is_signed(&[pop_signed_message(stack)?], signature);
    give_flag(vm, valid)
}

/// BLS_AGGREGATE
fn aggregate(vm: &mut VmState<'_>, _: u32) -> Flow {
    let signatures = pop_items(vm, (1, 1), |count| 4350 * count - 2650, pop_point::<G2>)?;
    give_point(vm, sum(signatures))
}

/// BLS_FASTAGGREGATEVERIFY
fn verify_one_message(vm: &mut VmState<'_>, _: u32) -> Flow {
    let stack = operands(vm, 3)?;
    let (signature, message) = (stack.pop_slice()?, stack.pop_slice()?);
    let keys = pop_items(vm, (0, 1), |count| 58000 + 3000 * count, pop_point::<G1>)?;
    let key = sum(keys.into_iter().map(|key| key.filter(|key| !key.is_zero())));
    give_flag(vm, is_signed(&[(key, all_bytes(&message)?)], point(&signature)?))
}

/// BLS_AGGREGATEVERIFY
fn verify_many_messages(vm: &mut VmState<'_>, _: u32) -> Flow {
    let signature = operands(vm, 2)?.pop_slice()?;
    let messages = pop_items(vm, (0, 2), |count| 38500 + 22500 * count, pop_signed_message)?;
    give_flag(vm, is_signed(&messages, point(&signature)?))
}

/// BLS_PAIRING: whether the product of the pairings is one.
fn pairing(vm: &mut VmState<'_>, _: u32) -> Flow {
    let pop_pair = |stack: &mut Stack| Ok(pop_point::<G2>(stack)?.zip(pop_point::<G1>(stack)?));
    let mut product = Pairing::new(true, CIPHER_SUITE);
    for pair in pop_items(vm, (0, 2), |count| 20000 + 11800 * count, pop_pair)? {
        let (second, first) = pair.ok_or(Raised::Unknown)?;
        product.raw_aggregate(&second, &first);
    }
    product.commit();
    give_flag(vm, product.finalverify(None))
}

/// Checks that there are `count` operands, and then charges.
fn pay<'a>(vm: &'a mut VmState<'_>, count: usize, gas: u64) -> Result<&'a mut Stack, Fault> {
    operands(vm, count)?;
    vm.gas.try_consume(gas)?;
    Ok(results(vm))
}

/// ADD, SUB, NEG, MUL, MULTIEXP, ZERO, MAP_TO, INGROUP and ISZERO, by that index.
fn arithmetic<P: Point>(vm: &mut VmState<'_>, operation: u32, prices: &Prices) -> Flow {
    let result = match operation {
        0 | 1 => {
            let stack = pay(vm, 2, prices.add)?;
            let (right, left) = (pop_point::<P>(stack)?, pop_point(stack)?);
            sum(if operation == 0 { [left, right] } else { [right.as_ref().map(P::negated), left] })
        }
        2 => pop_point(pay(vm, 0, prices.negate)?)?.as_ref().map(P::negated),
        3 => {
            let stack = pay(vm, 2, prices.multiply)?;
            let factor = stack.pop_int()?;
            product(pop_point(stack)?, &factor)
        }
        4 => combination(vm, prices.combine)?,
        5 => Some(P::zero()),
        6 => Some(P::map(&first_bytes(&pay(vm, 0, prices.map)?.pop_slice()?, P::BYTES)?)),
        7 => {
            let point = pop_point(pay(vm, 0, prices.in_subgroup)?)?;
            return give_flag(vm, point.as_ref().is_some_and(P::in_subgroup));
        }
        _ => {
            let bytes = first_bytes(&results(vm).pop_slice()?, P::BYTES)?;
            return give_flag(vm, bytes == P::zero().encode());
        }
    };
    give_point(vm, result)
}

fn combination<P: Point>(vm: &mut VmState<'_>, [base, each, falling]: [u64; 3]) -> Result<Option<P>, Fault> {
    let price = |count: u64| base + count * each + count * falling / u64::from(count.max(16).ilog2());
    let terms = pop_items(vm, (0, 2), price, |stack| Ok((stack.pop_int()?, pop_point::<P>(stack)?)))?;
    Ok(match terms.as_slice() {
        [] => Some(P::zero()),
        [(factor, point)] => product(*point, factor),
        _ => {
            let scalars: Vec<_> = terms.iter().map(|(factor, _)| scalar(factor, &order())).collect();
            let points: Option<Vec<P>> = terms.iter().map(|(_, point)| *point).collect();
            points.map(|points| P::combine(&points, &scalars))
        }
    })
}
