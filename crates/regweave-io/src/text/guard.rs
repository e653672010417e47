//! The guard that keeps a name from running as a formula in a spreadsheet: an apostrophe before it.

/// Whether a spreadsheet would run a cell, or one with leading apostrophes before it, as a formula.
fn looks_like_formula(name: &str) -> bool {
    name.trim_start_matches('\'').starts_with(['=', '+', '-', '@', '\t', '\r'])
}

/// A name with an apostrophe before it, if it needs one. [`unguard`] takes that off again.
pub(crate) fn guard(name: &str) -> String {
    if looks_like_formula(name) { format!("'{name}") } else { name.to_owned() }
}

/// A name without the apostrophe, or the `="..."`, that keeps it text in a spreadsheet.
pub(crate) fn unguard(cell: &str) -> String {
    if let Some(rest) = cell.strip_prefix("=\"")
        && let Some(name) = rest.strip_suffix('"')
        && !name.contains('"')
    {
        return name.to_owned();
    }
    match cell.strip_prefix('\'') {
        Some(name) if looks_like_formula(name) => name.to_owned(),
        _ => cell.to_owned(),
    }
}
