//! One self-contained HTML page that shows networks, their diagnostics and their accuracy. It works offline.
#![warn(missing_docs)]

mod content;
mod page;

pub use content::Shown;
pub use page::render;
