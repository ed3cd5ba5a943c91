//! Signatures that are valid or nearly so, and points on and off their curves.

use blst::min_pk::{AggregateSignature, SecretKey};
use k256::ecdsa::signature::Signer;
use num_bigint::{BigInt, Sign};
use stackmark_tvm_run::Entry;

use crate::edges::{Edges, Kind};
use crate::instructions::case;
use crate::sandbox::Case;

const CIPHER_SUITE: &[u8] = b"BLS_SIG_BLS12381G2_XMD:SHA-256_SSWU_RO_POP_";

fn integer(bytes: &[u8]) -> Entry {
    Entry::integer(BigInt::from_bytes_be(Sign::Plus, bytes))
}

/// Now and then with one bit flipped.
fn worn(edges: &mut Edges, bytes: &[u8]) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    if !bytes.is_empty() && edges.one_in(8) {
        let at = edges.0.usize(..bytes.len()) * usize::from(edges.0.bool());
        bytes[at] ^= 1 << edges.0.u8(..8);
    }
    bytes
}

fn worn_slice(edges: &mut Edges, bytes: &[u8]) -> Entry {
    let bytes = worn(edges, bytes);
    edges.slice_of_bytes(&bytes)
}

fn ecdsa(edges: &mut Edges) -> Vec<(&'static str, Vec<Entry>)> {
    let (secret, hash) = (edges.bytes(32), edges.bytes(32));
    let key = k256::ecdsa::SigningKey::from_slice(&secret).unwrap();
    let (signature, id) = key.sign_prehash_recoverable(&hash);
    let (s, parity) = if edges.0.bool() { (-*signature.s(), 1) } else { (*signature.s(), 0) };
    let id = if edges.one_in(4) { edges.pick(&[0, 1, 2, 3, 4, 27]) } else { id.to_byte() ^ parity };
    let r = if edges.one_in(5) { vec![edges.0.u8(..8)] } else { worn(edges, &signature.r().to_bytes()) };
    let recover = vec![integer(&hash), Entry::integer(id), integer(&r), integer(&s.to_bytes())];
    let x = key.verifying_key().to_sec1_point(true).as_bytes()[1..].to_vec();
    let opposite = -**key.as_nonzero_scalar();
    let tweak = edges.pick(&[
        hash.clone(),
        hash.clone(),
        vec![0],
        vec![0xff; 32],
        secret.clone(),
        opposite.to_bytes().to_vec(),
    ]);

    let key = p256::ecdsa::SigningKey::from_slice(&secret).unwrap();
    let signature: p256::ecdsa::Signature = key.sign(&hash);
    let public = key.verifying_key().to_sec1_point(true);
    let signed = [worn_slice(edges, &signature.to_bytes()), worn_slice(edges, public.as_bytes())];
    vec![
        ("F912", recover),
        ("F913", vec![integer(&worn(edges, &x)), integer(&tweak)]),
        ("F914", [&[integer(&hash)], &signed[..]].concat()),
        ("F915", [&[edges.slice_of_bytes(&hash)], &signed[..]].concat()),
    ]
}

fn ed25519(edges: &mut Edges) -> Vec<(&'static str, Vec<Entry>)> {
    use tycho_crypto::ed25519;
    let keys = ed25519::KeyPair::from(&ed25519::SecretKey::from_bytes(edges.bytes(32).try_into().unwrap()));
    let hash = edges.bytes(32);
    let signed = if edges.one_in(4) {
        // The identity as a key takes any signature whose R is its s times the base.
        let (identity, zero) = ([&[1], &[0; 31][..]].concat(), vec![0; 32]);
        let (point, key) = (edges.pick(&[&identity, &zero]), edges.pick(&[&identity, &zero]));
        [edges.slice_of_bytes(&[point.as_slice(), &zero].concat()), integer(key)]
    } else {
        [worn_slice(edges, &keys.sign_raw(&hash)), integer(&worn(edges, keys.public_key.as_bytes()))]
    };
    vec![
        ("F910", [&[integer(&hash)], &signed[..]].concat()),
        ("F911", [&[edges.slice_of_bytes(&hash)], &signed[..]].concat()),
    ]
}

fn ristretto(edges: &mut Edges) -> Vec<(&'static str, Vec<Entry>)> {
    let result = |hex, operands| case(hex, operands).invocation().run().stack.swap_remove(0);
    let point = |edges: &mut Edges| match edges.0.u8(..6) {
        0 => Entry::integer(0),
        1 => edges.of(Kind::Integer),
        _ => result("F925", vec![Entry::integer(edges.0.i8(-2..3))]),
    };
    let order = result("F926", Vec::new());
    let mut operations = vec![("F920", vec![integer(&edges.bytes(32)), integer(&edges.bytes(32))])];
    for (plain, quiet) in
        [("F921", "B7F921"), ("F922", "B7F922"), ("F923", "B7F923"), ("F924", "B7F924"), ("F925", "B7F925")]
    {
        let top = match plain {
            "F924" | "F925" if edges.one_in(5) => order.clone(),
            "F924" | "F925" => edges.of(Kind::Integer),
            _ => point(edges),
        };
        operations.push((edges.pick(&[plain, quiet]), vec![point(edges), top]));
    }
    operations
}

/// A point of G1 (48 bytes) or G2 (96): usually in the subgroup, else zero, or a small x that may be on the curve.
fn bls_point(edges: &mut Edges, length: usize) -> Entry {
    let key = SecretKey::key_gen(&[edges.0.u8(..3); 32], &[]).unwrap();
    let mut bytes = vec![0; length];
    match edges.0.u8(..7) {
        0 => bytes[0] = 0xc0,
        1 | 2 => (bytes[0], bytes[length - 1]) = (edges.pick(&[0x80, 0xa0]), edges.0.u8(..12)),
        _ if length == 48 => bytes = key.sk_to_pk().compress().into(),
        _ => bytes = key.sign(b"", CIPHER_SUITE, &[]).compress().into(),
    }
    worn_slice(edges, &bytes)
}

fn bls_arithmetic(edges: &mut Edges) -> Vec<(&'static str, Vec<Entry>)> {
    const G1: [&str; 8] = ["F93010", "F93011", "F93012", "F93013", "F93014", "F93016", "F93017", "F93018"];
    const G2: [&str; 8] = ["F93020", "F93021", "F93022", "F93023", "F93024", "F93026", "F93027", "F93028"];
    let mut operations = Vec::new();
    for (opcodes, length) in [(G1, 48), (G2, 96)] {
        let term = |edges: &mut Edges| [bls_point(edges, length), edges.of(Kind::Integer)];
        for (index, hex) in opcodes.into_iter().enumerate() {
            let operands = match index {
                3 => term(edges).into(),
                4 if edges.one_in(8) => [vec![term(edges); 33].concat(), vec![Entry::integer(33)]].concat(),
                4 => {
                    let count = edges.0.u8(..4);
                    (0..count).flat_map(|_| term(edges)).chain([Entry::integer(count)]).collect()
                }
                _ => vec![bls_point(edges, length), bls_point(edges, length)],
            };
            operations.push((hex, operands));
        }
    }
    let (first, second) = (bls_point(edges, 48), bls_point(edges, 96));
    let opposite = case("F93012", vec![first.clone()]).invocation().run().stack.swap_remove(0);
    let other = if edges.one_in(3) { bls_point(edges, 48) } else { opposite };
    let pairs = Entry::integer(edges.pick(&[0, 1, 2, 2, 2]));
    operations.push(("F93030", vec![first, second.clone(), other, second, pairs]));
    operations
}

fn bls_signatures(edges: &mut Edges) -> Vec<(&'static str, Vec<Entry>)> {
    let keys: Vec<_> = (0..edges.0.u8(1..4)).map(|_| SecretKey::key_gen(&edges.bytes(32), &[]).unwrap()).collect();
    let count = Entry::integer(if edges.one_in(8) { 0 } else { keys.len() });
    let publics: Vec<_> = (keys.iter())
        .map(
            |key| {
                if edges.one_in(10) { bls_point(edges, 48) } else { edges.slice_of_bytes(&key.sk_to_pk().compress()) }
            },
        )
        .collect();
    let sign = |edges: &mut Edges, keys: &[SecretKey], message: fn(usize) -> Vec<u8>| {
        let signatures: Vec<_> =
            keys.iter().enumerate().map(|(at, key)| key.sign(&message(at), CIPHER_SUITE, &[])).collect();
        let sum = AggregateSignature::aggregate(&signatures.iter().collect::<Vec<_>>(), false).unwrap();
        if edges.one_in(8) { bls_point(edges, 96) } else { worn_slice(edges, &sum.to_signature().compress()) }
    };
    let text = worn_slice(edges, b"text");
    let pairs = publics.iter().enumerate().flat_map(|(at, key)| [key.clone(), edges.slice_of_bytes(&vec![7; at / 2])]);
    let pairs: Vec<_> = pairs.collect();
    vec![
        ("F93000", vec![publics[0].clone(), text.clone(), sign(edges, &keys[..1], |_| b"text".into())]),
        ("F93001", keys.iter().map(|_| bls_point(edges, 96)).chain([count.clone()]).collect()),
        ("F93002", [publics, vec![count.clone(), text, sign(edges, &keys, |_| b"text".into())]].concat()),
        ("F93003", [pairs, vec![count, sign(edges, &keys, |at| vec![7; at / 2])]].concat()),
    ]
}

pub fn cases(edges: &mut Edges, each: usize) -> Vec<Case> {
    let mut cases = vec![case("F910", vec![Entry::slice(Default::default()), Entry::null()])];
    for _ in 0..each {
        for family in [ecdsa, ed25519, ristretto, bls_arithmetic, bls_signatures] {
            cases.extend(family(edges).into_iter().map(|(hex, operands)| case(hex, edges.spoil(operands))));
        }
    }
    cases
}
