//! The list definitions of a Word binary file.

use super::file::{File, Table, split_length_prefixed_string};
use crate::common::binary::ByteReader;
use crate::common::numbering::{Instance, Level, Levels, NumberStyle, WordNumbering};

const DEFINITION_BYTES: usize = 28;
const INSTANCE_BYTES: usize = 16;

/// Parses the list definitions and their instances.
pub fn parse_lists(file: &File) -> WordNumbering {
    let mut lists = WordNumbering::default();
    let table = file.get_unbounded_table(Table::Lists);
    let definitions = table.get_slice(2, table.read_u16(0) * DEFINITION_BYTES);
    let mut rest = table.get_tail(2 + definitions.len());
    for definition in definitions.chunks(DEFINITION_BYTES) {
        let mut levels = Levels::default();
        let count = if definition.read_u8(26) & 1 == 1 { 1 } else { 9 };
        levels[..count].fill_with(|| take_list_level(&mut rest));
        lists.definitions.insert(definition.read_u32(0), levels);
    }

    let table = file.get_table(Table::ListInstances);
    let instances = table.get_slice(4, table.read_u32(0) * INSTANCE_BYTES);
    let mut rest = table.get_tail(4 + instances.len());
    for (index, stored) in instances.chunks(INSTANCE_BYTES).enumerate() {
        let mut instance = Instance { definition: stored.read_u32(0), ..Instance::default() };
        rest = rest.get_tail(4);
        for _ in 0..stored.read_u8(12) {
            let mut start = rest.read_u32(0) as u32;
            let flags = rest.read_u8(4);
            rest = rest.get_tail(8);
            if flags & 0x20 != 0 {
                let level = take_list_level(&mut rest);
                start = level.start;
                instance.levels.insert(flags & 15, level);
            }
            if flags & 0x10 != 0 {
                instance.restarts.insert(flags & 15, start);
            }
        }
        lists.instances.insert(index + 1, instance);
    }
    lists
}

fn take_list_level(rest: &mut &[u8]) -> Level {
    let head = *rest;
    let (template, after) = split_length_prefixed_string(head.get_tail(28 + head.read_u8(24) + head.read_u8(25)));
    *rest = after;
    Level {
        number_style: NumberStyle::from_word_code(head.read_u8(4)),
        start: head.read_u32(0) as u32,
        template,
        is_legal: head.read_u8(5) & 4 != 0,
        never_restarts: head.read_u8(5) & 8 != 0 && head.read_u8(26) == 0,
    }
}
