//! What a caller can tell the readers of expression tables.

use regweave::options::{Choice, Options};
use regweave::prepare::Annotations;
use regweave::{Error, OptionError, Result};

/// The bytes that a table may take if the caller sets no limit: 16 GiB. The command passes what is free instead.
const DEFAULT_MAX_MEMORY: u64 = 16 << 30;

/// An axis of a table.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Choice)]
pub enum Axis {
    /// One row per gene
    Rows,
    /// One column per gene
    #[choice(alias = "cols")]
    Columns,
}

/// The mark before a number's fraction. The other one may group thousands.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Choice)]
pub enum Decimal {
    /// 1,234.5
    Point,
    /// 1.234,5
    Comma,
}

/// How a table is read.
///
/// Which of these have an effect depends on the format. The reader refuses the others with [`OptionError::NoEffect`].
#[derive(Debug, Clone, Options)]
pub struct Reading {
    /// Which axis holds the genes [default: from the format, the corner cell or the names]
    pub genes_in: Option<Axis>,
    /// The column that holds the gene names: of a text table, an h5ad's `var` or a loom's row attributes
    #[option(placeholder = "COLUMN")]
    pub name_column: Option<String>,
    /// The layer of an h5ad or loom file; `raw` for an h5ad's raw matrix
    pub layer: Option<String>,
    /// The sheet of a workbook [default: the fullest]
    pub sheet: Option<String>,
    /// The decimal mark [default: from the numbers]
    pub decimal: Option<Decimal>,
}

impl Reading {
    /// Refuses any of the options called `names` that is set. `when` ends the sentence "X has no effect".
    pub(crate) fn refuse(&self, names: &[&str], when: &str) -> Result<()> {
        for field in self.fields() {
            let name = field.declaration.name;
            if names.contains(&name) && field.value != field.declaration.default {
                return Err(Error::Option(OptionError::NoEffect { name: name.into(), when: when.into() }));
            }
        }
        Ok(())
    }
}

/// What a reader can use beside the file.
#[derive(Debug, Clone, Copy)]
pub struct Hints<'a> {
    /// The user's lists, whose names show which axis is which.
    pub annotations: Option<&'a Annotations>,
    /// The columns of a sample sheet that are wanted, which an h5ad can hold.
    pub covariates: &'a [String],
    /// The bytes that the table may take.
    pub max_memory: u64,
}

impl Default for Hints<'_> {
    fn default() -> Self {
        Self { annotations: None, covariates: &[], max_memory: DEFAULT_MAX_MEMORY }
    }
}
