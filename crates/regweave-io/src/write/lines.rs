//! Formats lines in parallel, and writes them in order.

use std::io::{self, Write};

use rayon::prelude::*;

/// A thread formats about this many cells at a time, which is up to a megabyte of text: enough to outweigh handing
/// out the work.
const CELLS_PER_PIECE: usize = 50_000;
/// This many pieces are formatted before they are written. It bounds the memory, and the threads that can help.
const PIECES_PER_BATCH: usize = 16;

/// Writes what `push_line` appends for each of `n_lines` lines, which have about `cells_per_line` cells.
pub(super) fn write_lines(
    out: &mut dyn Write,
    n_lines: usize,
    cells_per_line: usize,
    push_line: &(dyn Fn(usize, &mut String) + Sync),
) -> io::Result<()> {
    let lines_per_piece = CELLS_PER_PIECE.div_ceil(cells_per_line.max(1));
    let mut pieces = vec![String::new(); n_lines.div_ceil(lines_per_piece).min(PIECES_PER_BATCH)];
    for batch_start in (0..n_lines).step_by(PIECES_PER_BATCH * lines_per_piece) {
        pieces.par_iter_mut().enumerate().for_each(|(piece, text)| {
            let start = batch_start + piece * lines_per_piece;
            let end = n_lines.min(start + lines_per_piece);
            text.clear();
            for line in start..end {
                push_line(line, text);
            }
        });
        for text in &pieces {
            out.write_all(text.as_bytes())?;
        }
    }
    Ok(())
}
