//! Every row of the table against iced-x86's decoder. These tests run on any CPU.

use iced_x86::{Decoder, DecoderOptions, Instruction, OpKind, Register};

use super::avx512::TRUTH;
use super::encode::{Fields, Index, Rm, Size, encode};
use super::reorder_truth_table;
use super::table::Mnemonic::{self, *};
use super::table::{Scheme, Shape};

const OFFSETS: [i32; 10] = [0, 4, 64, 124, 128, 508, 512, 8128, 8192, 1 << 29];

fn decode(name: Mnemonic, zmm: bool, fields: Fields) -> Instruction {
    let bytes = encode(name.row(), zmm, fields);
    let instruction = Decoder::new(64, bytes.as_slice(), DecoderOptions::NONE).decode();
    assert_eq!(instruction.len(), bytes.as_slice().len(), "{name:?}");

    let decoded = format!("{:?}", instruction.mnemonic());
    let ours = format!("{name:?}");
    let ours = ours.trim_end_matches("Store");
    // EVEX adds the element's size to the names of the bitwise instructions.
    assert!(decoded == ours || zmm && decoded == format!("{ours}d"), "{name:?} decodes as {decoded}");
    instruction
}

/// Each instruction in each width that it has.
fn encodings() -> impl Iterator<Item = (Mnemonic, bool)> {
    let widths = |name: Mnemonic| match name.row().scheme {
        Scheme::Vex => &[false][..],
        Scheme::Evex => &[true],
        _ => &[false, true],
    };
    Mnemonic::ALL.iter().flat_map(move |&name| widths(name).iter().map(move |&zmm| (name, zmm)))
}

fn is_mask_instruction(name: Mnemonic) -> bool {
    format!("{name:?}").starts_with('K')
}

fn writes_mask(name: Mnemonic, zmm: bool) -> bool {
    is_mask_instruction(name) || zmm && (name.row().shape == Shape::Compare || matches!(name, Vptestmd | Vptestnmd))
}

fn registers(instruction: &Instruction) -> Vec<Register> {
    let operands = (0..instruction.op_count()).filter(|&i| instruction.op_kind(i) == OpKind::Register);
    operands.map(|i| instruction.op_register(i)).collect()
}

/// The fields for operands in the order of assembly, and how many operands that is.
fn place(shape: Shape, [first, second, third]: [u8; 3]) -> (Fields, usize) {
    match shape {
        Shape::Unary => (Fields::new(first, 0, Rm::Reg(second)), 2),
        Shape::Shift(digit) => (Fields::new(digit, first, Rm::Reg(second)), 2),
        Shape::Extract => (Fields::new(second, 0, Rm::Reg(first)), 2),
        _ => (Fields::new(first, second, Rm::Reg(third)), 3),
    }
}

#[test]
fn registers_and_immediates_decode() {
    let has_register_form = |(name, _): &_| !matches!(name, Vgatherdps | Vscatterdps | KmovwStore);
    for (name, zmm) in encodings().filter(has_register_form) {
        let sources = if is_mask_instruction(name) { 8 } else { 16 << u8::from(zmm) };
        let results = if writes_mask(name, zmm) || name == Vmovd { 8 } else { sources };
        for (result, source) in (0..results).flat_map(|result| (0..sources).map(move |source| (result, source))) {
            let numbers = [result, source, (5 * result + 3 * source + 1) % sources];
            let (fields, count) = place(name.row().shape, numbers);
            let instruction = decode(name, zmm, Fields { immediate: 0x50, ..fields });

            let decoded = registers(&instruction);
            let decoded_numbers: Vec<u8> = decoded.iter().map(|register| register.number() as u8).collect();
            assert_eq!(decoded_numbers[..count], numbers[..count], "{name:?}");
            if !matches!(name.row().scheme, Scheme::L0 | Scheme::L1) {
                assert_eq!(decoded.iter().map(|register| register.size()).max(), Some(32 << u8::from(zmm)), "{name:?}");
            }
            match name.row().shape {
                Shape::Blend => assert_eq!(decoded_numbers[3], 5),
                _ if name.row().has_immediate => assert_eq!(instruction.immediate8(), 0x50, "{name:?}"),
                _ => {}
            }
        }
    }
}

#[test]
fn memory_operands_masks_and_broadcasts_decode() {
    for (name, zmm) in encodings().filter(|(name, _)| name.row().takes_memory) {
        let sizes = if zmm && name != Vpermps { &[Size::Vector, Size::Broadcast][..] } else { &[Size::Vector] };
        for (&size, base) in sizes.iter().flat_map(|size| [1, 3, 6, 8, 9, 10].map(|base| (size, base))) {
            for (offset, mask) in OFFSETS.into_iter().zip((0..8).cycle()) {
                let mask = if zmm { mask } else { 0 };
                let zeroing = mask % 2 == 1 && !writes_mask(name, zmm);
                let rm = Rm::Memory { base, index: Index::None, offset, size };
                let (fields, _) = place(name.row().shape, [1, 2, 3]);
                let instruction = decode(name, zmm, Fields { rm, mask, zeroing, ..fields });

                assert_eq!(instruction.memory_base().number(), usize::from(base), "{name:?}");
                assert_eq!(instruction.memory_displacement64(), offset as u64, "{name:?}");
                assert_eq!(instruction.is_broadcast(), size == Size::Broadcast, "{name:?}");
                assert_eq!(instruction.op_mask().number(), usize::from(mask), "{name:?}");
                assert_eq!(instruction.zeroing_masking(), zeroing, "{name:?}");
            }
        }
    }
}

#[test]
fn indexed_accesses_decode() {
    let accesses = [Vmovups, VmovupsStore, Vbroadcastss, Vgatherdps, Vscatterdps];
    for (name, zmm) in encodings().filter(|(name, _)| accesses.contains(name)) {
        let by_lane = matches!(name, Vgatherdps | Vscatterdps);
        let size = if matches!(name, Vmovups | VmovupsStore) { Size::Vector } else { Size::Word };
        let indices = if by_lane { 2..16 << u8::from(zmm) } else { 0..3 };
        for (number, offset) in indices.flat_map(|number| OFFSETS.map(|offset| (number, offset))) {
            let index = if by_lane { Index::Vector(number) } else { Index::Scalar(number) };
            let (vvvv, mask) = (u8::from(by_lane && !zmm), u8::from(by_lane && zmm));
            let fields = Fields { mask, ..Fields::new(0, vvvv, Rm::Memory { base: 9, index, offset, size }) };
            let instruction = decode(name, zmm, fields);

            assert_eq!(instruction.memory_base(), Register::R9, "{name:?}");
            assert_eq!(instruction.memory_index().number(), usize::from(number), "{name:?}");
            assert_eq!(instruction.memory_index_scale(), 4, "{name:?}");
            assert_eq!(instruction.memory_displacement64(), offset as u64, "{name:?}");
        }
    }
}

#[test]
fn masks_load_and_store_at_any_offset() {
    for (name, offset) in [Kmovw, KmovwStore].into_iter().flat_map(|name| OFFSETS.map(|offset| (name, offset))) {
        let rm = Rm::Memory { base: 8, index: Index::None, offset, size: Size::Vector };
        let instruction = decode(name, true, Fields::new(7, 0, rm));
        assert_eq!((registers(&instruction), instruction.memory_displacement64()), (vec![Register::K7], offset as u64));
    }
}

#[test]
fn a_truth_table_follows_its_sources() {
    let function = |[a, b, c]: [u8; 3]| a ^ (b & !c);
    for order in [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]] {
        let mut sources = [0; 3];
        (0..3).for_each(|position| sources[order[position]] = TRUTH[position]);
        assert_eq!(reorder_truth_table(function(TRUTH), order), function(sources), "{order:?}");
    }
}
