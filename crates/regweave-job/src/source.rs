//! A table as it was read, with its lists.

use std::path::PathBuf;

use regweave::data::{Expression, Note, Prior, Table};
use regweave::options::Options;
use regweave::prepare::{Annotations, Preparation, Prepared, prepare_in_one_form};
use regweave::{Context, Result, bad_usage, examples};
use regweave_io::{Hints, orient_object, read_table};

use crate::input::Input;
use crate::record::Origin;

/// Where the expression values are.
pub enum Data {
    /// In a file or a 10x folder, or on standard input for `-`.
    File(PathBuf),
    /// In memory.
    Object {
        /// What kind of object they came in, for the run record.
        kind: String,
        /// The heading of the sample names, which can show that they are really genes; or nothing.
        heading: String,
        /// The values, with the object's columns as the genes.
        table: Box<Table>,
    },
}

impl Data {
    /// The files that hold the values.
    pub fn files(&self) -> Vec<PathBuf> {
        match self {
            Self::File(path) => regweave_io::files_of(path),
            Self::Object { .. } => Vec::new(),
        }
    }
}

/// The lists that are given in memory and not as files.
#[derive(Debug, Clone, Default)]
pub struct Objects {
    /// Those of genes and samples.
    pub annotations: Annotations,
    /// Those of edges.
    pub prior: Prior<String>,
}

/// A table as it was read, with its lists.
#[derive(Clone)]
pub struct Source {
    table: Table,
    pub(crate) objects: Objects,
    pub(crate) origin: Origin,
    read_with: Input,
}

impl Source {
    /// Reads the table and the lists that `input` names.
    pub fn read(data: Data, objects: Objects, input: &Input, context: &Context) -> Result<Self> {
        let annotations = input.lists.read(objects.annotations)?;
        let (mut table, path, checksum) = match data {
            Data::File(path) => {
                let hints = Hints {
                    annotations: Some(&annotations),
                    covariates: &input.preparation.sheet_columns(),
                    max_memory: context.max_memory,
                };
                let loaded = read_table(&path, &input.reading, &hints)?;
                (loaded.table, path.display().to_string(), Some(loaded.checksum))
            }
            Data::Object { kind, heading, table } => (orient_object(*table, &heading, &input.reading)?, kind, None),
        };
        let origin = Origin { path, checksum, genes: table.genes.len(), samples: table.samples.len() };
        let size = format!("read {} genes x {} samples", origin.genes, origin.samples);
        table.notes.insert(0, Note::new(format!("{size}; genes: {}", examples(&table.genes))));
        Ok(Self { table, objects: Objects { annotations, prior: objects.prior }, origin, read_with: input.clone() })
    }

    /// Refuses options under which the table or its lists would have been read differently.
    pub(crate) fn check_read_with(&self, input: &Input) -> Result<()> {
        let own = &self.read_with;
        if own.lists.settings() != input.lists.settings() || own.reading.settings() != input.reading.settings() {
            bad_usage!("this job has other lists or options of reading than the table was read with. Read it anew");
        }
        Ok(())
    }

    /// What the reader found. The notes of a preparation start with these.
    pub fn notes(&self) -> &[Note] {
        &self.table.notes
    }

    /// The prepared table for the user, in the order of the file, and the summary.
    pub fn levels(self, options: &Preparation, context: &Context) -> Result<(Expression, Vec<Note>)> {
        let prepared = prepare_in_one_form(self.table, &self.objects.annotations, options, context)?;
        Ok((prepared.levels.in_file_order(), prepared.notes))
    }

    /// Prepares the table for one use: `for_ranks` if the values will be ranked or binned.
    pub fn prepare(self, options: &Preparation, for_ranks: bool, context: &Context) -> Result<Prepared> {
        let annotations = Annotations { for_ranks, ..self.objects.annotations };
        prepare_in_one_form(self.table, &annotations, options, context)
    }
}
