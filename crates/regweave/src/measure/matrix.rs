//! The values of a measure, stored for all pairs that touch a regulator. Memory grows with regulators times genes.

use std::ops::Range;
use std::sync::Mutex;

use super::pair_measure::{Mapped, PairMeasure};
use super::pairs::{FEWER_GENES, Pairs, Tile};
use super::scale::Scale;
use crate::{Context, Result, bad_input, linalg};

/// The stored values of a measure between the first genes (the regulators, or all of them) and all genes.
#[derive(Debug, Clone)]
pub struct PairMatrix {
    values: Vec<f64>,
    n_genes: usize,
    scale: Scale,
}

impl PairMatrix {
    /// A symmetric matrix that is given row by row.
    pub fn new(values: Vec<f64>, n_genes: usize, scale: Scale) -> Result<Self> {
        if n_genes == 0 || values.len() != n_genes * n_genes || values.iter().any(|value| !value.is_finite()) {
            bad_input!("a matrix for {n_genes} genes needs {} finite values", n_genes * n_genes);
        }
        Ok(Self::from_rows(values, n_genes, scale))
    }

    /// The first rows of a symmetric matrix, unchecked.
    pub(crate) fn from_rows(values: Vec<f64>, n_genes: usize, scale: Scale) -> Self {
        Self { values, n_genes, scale }
    }

    /// Refuses a matrix of this shape if it is past the limit on memory.
    pub(crate) fn check_room(rows: usize, n_genes: usize, context: &Context) -> Result<()> {
        let bytes = size_of::<f64>() as f64 * rows as f64 * n_genes as f64;
        context.check_memory(bytes, &format!("a matrix of {rows} x {n_genes} genes"), FEWER_GENES)
    }

    /// Measures the first `rows` genes against all. The diagonal is 1 for correlations and 0 for information.
    pub fn measure(measure: &dyn PairMeasure, rows: usize, context: &Context) -> Result<Self> {
        let n_genes = measure.n_genes();
        Self::check_room(rows, n_genes, context)?;
        let mut values = vec![0.0; rows * n_genes];
        // Tiles that lie side by side write to the same rows.
        let locked_rows: Vec<Mutex<&mut [f64]>> = values.chunks_mut(n_genes).map(Mutex::new).collect();
        let store = |(): &mut (), tile: &Tile, values: &mut [f64]| {
            tile.each_row(values, |row| {
                let mut stored = locked_rows[row.gene].lock().expect("no worker panics while copying");
                stored[row.first..][..row.values.len()].copy_from_slice(row.values);
            });
        };
        Pairs::new(measure, rows).fold(context, || (), store)?;
        drop(locked_rows);
        Ok(Self::from_upper(values, n_genes, measure.scale()))
    }

    /// As [`measure`](Self::measure), with every value turned into mutual information.
    pub fn information(measure: &dyn PairMeasure, rows: usize, context: &Context) -> Result<Self> {
        Self::measure(&Mapped(measure, &|values| measure.scale().to_information(values)), rows, context)
    }

    /// Completes a matrix of which only the entries above the diagonal are set.
    pub(crate) fn from_upper(mut values: Vec<f64>, n_genes: usize, scale: Scale) -> Self {
        let rows = values.len() / n_genes;
        linalg::mirror(&mut values, rows, n_genes);
        let diagonal = if scale == Scale::Correlation { 1.0 } else { 0.0 };
        for gene in 0..rows {
            values[gene * n_genes + gene] = diagonal;
        }
        Self { values, n_genes, scale }
    }

    /// The number of genes that have a row.
    pub fn n_rows(&self) -> usize {
        self.values.len() / self.n_genes
    }

    /// The values of one gene with all genes.
    #[inline(always)]
    pub fn row(&self, gene: usize) -> &[f64] {
        &self.values[gene * self.n_genes..][..self.n_genes]
    }

    /// The value of two genes, one of which must have a row.
    #[inline(always)]
    pub fn get(&self, a: usize, b: usize) -> f64 {
        match self.values.get(a * self.n_genes + b) {
            Some(&value) => value,
            // `a` has no row, so `b` has one.
            None => self.values[b * self.n_genes + a],
        }
    }

    /// The values of any gene with the genes that have a row.
    pub(crate) fn column(&self, gene: usize) -> Vec<f64> {
        (0..self.n_rows()).map(|row| self.get(gene, row)).collect()
    }

    /// The values among `genes`, row by row.
    pub(crate) fn among(&self, genes: &[usize]) -> Vec<f64> {
        genes.iter().flat_map(|&a| genes.iter().map(move |&b| self.get(a, b))).collect()
    }

    /// All values, row by row.
    pub fn into_values(self) -> Vec<f64> {
        self.values
    }

    pub(crate) fn values(&self) -> &[f64] {
        &self.values
    }
}

impl PairMeasure for PairMatrix {
    fn n_genes(&self) -> usize {
        self.n_genes
    }

    fn scale(&self) -> Scale {
        self.scale
    }

    fn nanos(&self) -> f64 {
        1.0
    }

    fn pair(&self, a: usize, b: usize) -> f64 {
        self.get(a, b)
    }

    fn tile(&self, rows: Range<usize>, columns: Range<usize>, out: &mut [f64]) {
        for (gene, out) in rows.zip(out.chunks_mut(columns.len())) {
            out.copy_from_slice(&self.row(gene)[columns.clone()]);
        }
    }
}
