//! What a sample of a file's lines says about all of them, so that finding a table's layout costs little beside
//! reading it.
//!
//! The sizes here are judgements. A larger sample is misled by fewer odd lines, and takes longer.

use super::cells::{DELIMITERS, Row};
use super::lines::Line;
use super::numbers::is_number;

/// Each of the two parts of a sample has about this many bytes, within the limits on its lines.
const SAMPLE_BYTES: usize = 20_000;
/// However long the lines are, there must be enough to outvote a title and a header.
const FEWEST_SAMPLED_LINES: usize = 6;
const MOST_SAMPLED_LINES: usize = 200;
/// The delimiter is judged from at most this many lines, since each is split once for every candidate.
const DELIMITER_LINES: usize = 12;
/// And from this many cells of each, which reaches past the columns of annotations in the usual tables.
const DELIMITER_CELLS: usize = 64;
/// A column that counts up over this many rows holds row numbers. They must lie in the first part of a sample, where
/// the lines are consecutive.
pub(super) const INDEX_ROWS: usize = FEWEST_SAMPLED_LINES;

/// Some lines from the start, and about as many spread over the rest; fewer if they are long.
pub(super) fn sample<'a, 'b>(lines: &'b [Line<'a>]) -> impl Iterator<Item = &'b Line<'a>> {
    let usual_length = lines.get(lines.len() / 2).map_or(1, |line| line.text.len());
    let count = (SAMPLE_BYTES / usual_length).clamp(FEWEST_SAMPLED_LINES, MOST_SAMPLED_LINES).min(lines.len());
    let step = (lines.len() / count.max(1)).max(1);
    let (start, rest) = lines.split_at(count);
    start.iter().chain(rest.iter().step_by(step))
}

/// The cells of each line of a [`sample`].
pub(super) fn sample_rows<'a>(lines: &[Line<'a>], delimiter: u8) -> Vec<Row<'a>> {
    sample(lines).map(|line| line.split(delimiter)).collect()
}

/// The delimiter of a table of numbers: the likeliest one that gives at least half as many numbers as the best does.
///
/// The best one need not be right: cutting at decimal commas gives numbers too.
pub(super) fn find_delimiter(lines: &[Line]) -> u8 {
    let sampled: Vec<&Line> = sample(lines).collect();
    let step = sampled.len().div_ceil(DELIMITER_LINES).max(1);
    let judged: Vec<&Line> = sampled.into_iter().rev().step_by(step).collect();

    let counts = DELIMITERS.map(|delimiter| judged.iter().map(|line| count_numbers(line, delimiter)).sum::<usize>());
    let best_count = counts.into_iter().max().unwrap_or(0);
    for (delimiter, count) in DELIMITERS.into_iter().zip(counts) {
        let occurs = judged.iter().any(|line| line.text.contains(char::from(delimiter)));
        if occurs && 2 * count >= best_count {
            return delimiter;
        }
    }
    b'\t'
}

/// How many of the cells that follow a line's name are numbers.
fn count_numbers(line: &Line, delimiter: u8) -> usize {
    line.cells(delimiter).take(DELIMITER_CELLS).skip(1).filter(|cell| is_number(cell)).count()
}

/// The upper median, or 0 if there are no values.
pub(super) fn median(values: impl Iterator<Item = usize>) -> usize {
    let mut values: Vec<usize> = values.collect();
    values.sort_unstable();
    values.get(values.len() / 2).copied().unwrap_or(0)
}
