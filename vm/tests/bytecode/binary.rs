use bvm_vm::{DecodeError, Op, Verified};

use crate::{EVERYTHING, module};

/// Written by the release that introduced each version. Never write one again.
const VERSION_1: &[u8] = include_bytes!("data/everything-v1.bvm");

#[test]
fn reads_version_1() {
    assert_eq!(Verified::from_bytes(VERSION_1).unwrap().to_string(), EVERYTHING);
}

#[test]
fn reads_what_it_writes() {
    let module = module(EVERYTHING);
    assert_eq!(Verified::from_bytes(&module.to_bytes()).unwrap(), module);
}

#[test]
fn encodings_are_dense() {
    assert!(Op::ALL.iter().enumerate().all(|(position, &op)| op as usize == position));
}

#[test]
fn refuses_every_truncation_and_every_flipped_bit() {
    for len in 4..VERSION_1.len() {
        assert_eq!(Verified::from_bytes(&VERSION_1[..len]), Err(DecodeError::Damaged));
    }
    for bit in 0..8 * VERSION_1.len() {
        let mut bytes = VERSION_1.to_vec();
        bytes[bit / 8] ^= 1 << (bit % 8);
        assert!(Verified::from_bytes(&bytes).is_err());
    }
}

#[test]
fn names_a_later_version() {
    let mut bytes = VERSION_1.to_vec();
    bytes[4] = 200;
    assert_eq!(Verified::from_bytes(&bytes), Err(DecodeError::UnknownVersion(200)));
}

#[test]
fn refuses_a_huge_list_before_making_room_for_it() {
    let claims_four_billion_inputs = Verified::with_header(&[0, 0xff, 0xff, 0xff, 0xff, 0x0f]);
    let error = Verified::from_bytes(&claims_four_billion_inputs).unwrap_err();
    assert_eq!(error.to_string(), "at byte 18: expected a module within the limit of 1 GiB");
}
