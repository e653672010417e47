//! `prepare`: the table once it is transformed, filtered and corrected.

use std::path::PathBuf;

use regweave::{Result, bad_usage};
use regweave_io::write::{Format, check_destination, write_expression};

use crate::job::{Input, prepare_levels};
use crate::output::{file, write_to};
use crate::progress::Console;
use crate::resources::Resources;

#[derive(clap::Args)]
pub struct Prepare {
    /// The expression table: text (may be gzipped), xlsx, h5ad, loom, 10x, or - for standard input
    data: PathBuf,
    /// The table to write, with genes in rows; .csv for commas, .gz to pack it [default: standard output]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    resources: Resources,
}

impl Prepare {
    pub fn run(self) -> Result<()> {
        let path = file(self.output.as_deref());
        path.map(Format::check_ending).transpose()?;
        if path.is_some_and(|path| !matches!(Format::of(path), Format::Tsv | Format::Csv)) {
            bad_usage!("prepare writes text. Name the output .tsv or .csv");
        }
        path.map(|path| {
            check_destination(path, &self.input.files().chain(regweave_io::files_of(&self.data)).collect::<Vec<_>>())
        })
        .transpose()?;
        let console = Console::new(self.resources.quiet);
        self.resources.run(&console, |context| {
            let (data, notes) =
                prepare_levels(self.input.read(&self.data, self.input.annotations()?, context)?, &self.input, context)?;
            console.tell(&notes);
            write_to(path, |out| {
                write_expression(
                    out,
                    path.map_or(b'\t', Format::delimiter),
                    data.genes(),
                    &data.layout().samples,
                    &|row, values| data.read(row, values),
                )
            })
        })
    }
}
