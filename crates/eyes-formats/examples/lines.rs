//! Prints the lines, headings and gaps of documents, unmasked: `cargo run -p eyes-formats --example lines FILE...`

use std::io::Write;

use eyes_formats::{Options, decode};

fn main() -> std::io::Result<()> {
    let mut writer = std::io::BufWriter::new(std::io::stdout().lock());
    for name in std::env::args().skip(1) {
        writeln!(writer, "== {name}")?;
        match decode(&std::fs::read(&name)?, &Options { name_hint: name, ..Options::default() }) {
            Err(error) => writeln!(writer, "refused: {error}")?,
            Ok(document) => {
                let layout = &document.layout;
                for (number, line) in (1..).zip(document.text.lines()) {
                    let heading = layout.headings.binary_search_by_key(&number, |heading| heading.line);
                    let level = heading.map_or(0, |index| layout.headings[index].level.into());
                    writeln!(
                        writer,
                        "{}|{} {line}",
                        layout.find_location(number).cloned().unwrap_or_default(),
                        "#".repeat(level)
                    )?;
                }
                for gap in &layout.gaps {
                    writeln!(writer, "gap at {}: {}", gap.location, gap.reason)?;
                }
            }
        }
    }
    writer.flush()
}
