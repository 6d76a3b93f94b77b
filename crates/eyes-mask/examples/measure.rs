//! Measures the masker on files: `measure speed FILE...` prints megabytes a second on one core, `measure changed FILE...`
//! the lines read and changed, and `measure diff FILE...` each changed line. With no file, names come on standard input.

use std::error::Error;
use std::time::Instant;

use eyes_mask::{MaskCounts, MaskState, Masker};

const BLOCK_BYTES: usize = 256 * 1024;

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let mode = arguments.next().unwrap_or_default();
    let mut paths: Vec<String> = arguments.collect();
    if paths.is_empty() {
        paths = std::io::stdin().lines().collect::<Result<_, _>>()?;
    }
    let masker = Masker::new(&[7; 32], &[], &[])?;
    let (mut lines, mut changed) = (0, 0);
    for path in &paths {
        let Ok(text) = String::from_utf8(std::fs::read(path)?) else { continue };
        if mode == "speed" {
            println!("{:.0} {path}", measure_throughput(&masker, &text));
            continue;
        }
        let masked = masker.mask_block(&text, &mut MaskState::default(), &mut MaskCounts::default());
        for (before, after) in text.lines().zip(masked.as_str().lines()) {
            lines += 1;
            changed += u64::from(before != after);
            if before != after && mode == "diff" {
                println!("{path}\t{}\t{}", before.trim(), after.trim());
            }
        }
    }
    if mode == "changed" {
        println!("{lines} {changed}");
    }
    Ok(())
}

/// The best of several passes, block by block as the engine reads.
fn measure_throughput(masker: &Masker, text: &str) -> f64 {
    let pass = || {
        let (started, mut rest, mut state) = (Instant::now(), text, MaskState::default());
        while !rest.is_empty() {
            let from = rest.floor_char_boundary(BLOCK_BYTES);
            let (block, tail) = rest.split_at(rest[from..].find('\n').map_or(rest.len(), |end| from + end + 1));
            std::hint::black_box(masker.mask_block(block, &mut state, &mut MaskCounts::default()));
            rest = tail;
        }
        text.len() as f64 / 1e6 / started.elapsed().as_secs_f64()
    };
    let passes = (50_000_000 / text.len().max(1)).clamp(3, 200);
    (0..passes).map(|_| pass()).fold(0.0, f64::max)
}
