//! Makes `<`, `>` and `BETWEEN` compare a version, an address or a labelled number with a literal by value alone.
//!
//! The collation of such a column keeps `1.9` and `v1.9.0` apart, as `GROUP BY` needs. As a bound, each equals the other.

use std::net::Ipv4Addr;

use eyes_log::field::{DateValue, is_version};

use crate::collation::{Collation, NumericOrder};
use crate::schema::Schema;
use crate::statement::{Token, TokenKind, apply_edits, tokenize_sql};

const ORDERINGS: [&str; 5] = ["<", "<=", ">", ">=", "between"];

/// Gives a collation to each literal that is such a bound.
pub fn collate_bounds(sql: &str, schema: &Schema) -> String {
    let tokens = tokenize_sql(sql);
    let edits = (0..tokens.len()).filter(|index| tokens[*index].kind == TokenKind::String).filter_map(|index| {
        let operand = find_compared_operand(&tokens, index)?;
        let column = schema.find_column(&operand.text).filter(|_| operand.is_identifier());
        let order = match column.map(|index| schema.columns[index].get_collation()) {
            Some(Collation::Numeric(order)) => order,
            _ => is_version_or_address(&tokens[index].text).then_some(NumericOrder::Version)?,
        };
        let end = tokens[index].span.end;
        Some((end..end, format!(" COLLATE {} ", Collation::Bound(order).name())))
    });
    apply_edits(sql, edits)
}

/// Returns the nearest token of the expression that the literal at `index` is a bound of, unless it has a collation.
fn find_compared_operand<'a, 'b>(tokens: &'a [Token<'b>], index: usize) -> Option<&'a Token<'b>> {
    let before = match (&tokens[..index], &tokens[index + 1..]) {
        (_, [next, ..]) if next.is_one_of(&["collate"]) => return None,
        (_, [operator, operand, ..]) if operator.is_one_of(&ORDERINGS) => return Some(operand),
        ([before @ .., operator], _) if operator.is_one_of(&ORDERINGS) => before,
        ([before @ .., between, _, _], _) if between.is_one_of(&["between"]) => before,
        _ => return None,
    };
    before.iter().rfind(|token| !token.is_one_of(&["not"]))
}

fn is_version_or_address(text: &str) -> bool {
    is_version(text) && DateValue::parse_unambiguous_date(text).is_none() || text.parse::<Ipv4Addr>().is_ok()
}
