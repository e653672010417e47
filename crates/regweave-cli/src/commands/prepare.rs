//! `prepare`: the table once it is transformed, filtered and corrected.

use std::path::{Path, PathBuf};

use regweave::options::command_line::Arguments;
use regweave::{Result, bad_usage};
use regweave_io::write::{Format, check_destination, write_expression};
use regweave_job::{Data, Input, Objects, Resources, Source, named_file, write_to};

use crate::progress::Console;

#[derive(clap::Args)]
pub struct Prepare {
    /// The expression table: text (may be gzipped), xlsx, h5ad, loom, 10x, or - for standard input
    data: PathBuf,
    /// The table to write, with genes in rows; .csv for commas, .gz to pack it [default: standard output]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    #[command(flatten)]
    input: Arguments<Input>,
    #[command(flatten, next_help_heading = "Running")]
    resources: Arguments<Resources>,
}

impl Prepare {
    fn check_output(&self, path: &Path, data: &Data) -> Result<()> {
        Format::check_ending(path)?;
        if !matches!(Format::of(path), Format::Tsv | Format::Csv) {
            bad_usage!("prepare writes text. Name the output .tsv or .csv");
        }
        let inputs: Vec<PathBuf> = self.input.lists.files().chain(data.files()).collect();
        check_destination(path, &inputs)
    }

    pub fn run(self) -> Result<()> {
        let data = Data::File(self.data.clone());
        let output = named_file(self.output.as_deref());
        if let Some(path) = output {
            self.check_output(path, &data)?;
        }
        let console = Console::new(self.resources.quiet);
        self.resources.run(&console, |context| {
            let source = Source::read(data, Objects::default(), &self.input, context)?;
            let (levels, notes) = source.levels(&self.input.preparation, context)?;
            console.tell_notes(&notes);
            let delimiter = output.map_or(b'\t', Format::delimiter);
            let read_gene = |gene: usize, values: &mut [f64]| levels.read(gene, values);
            write_to(output, |out| {
                write_expression(out, delimiter, levels.genes(), &levels.layout().samples, &read_gene)
            })
        })
    }
}
