//! The prepared table, and the bare measures on it.

use numpy::PyArray1;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use regweave::data::Expression;
use regweave::measure::information::{Estimator, Tuning};
use regweave::measure::{Conditional, Correlation, PairMatrix, conditional_information};
use regweave::methods::PriorUse;
use regweave::options::{Options, Unused};
use regweave::{Context, Result, Spelling, bad_input, examples};
use regweave_job::{Data, Input, Objects, Resources, Source};

use crate::data::{GivenData, GivenLists};
use crate::errors::{exception, warnings};
use crate::running::run;
use crate::settings::apply;

/// The data of a call, with the options that all these functions have.
struct Call {
    data: Data,
    objects: Objects,
    input: Input,
    resources: Resources,
}

impl Call {
    /// Sets the function's `own` options too.
    fn new(own: &mut dyn Options, options: &Bound<PyDict>, data: GivenData, lists: GivenLists) -> PyResult<Self> {
        let mut input = Input::default();
        let mut resources = Resources::default();
        apply(&mut [own, &mut input, &mut resources], options)?;
        let objects = Objects::from(lists);
        PriorUse::Nothing.check(&objects.prior).map_err(exception)?;
        Ok(Self { data: data.into_data()?, objects, input, resources })
    }

    /// Prepares the data as for a method, and hands them to `work`.
    fn on_prepared<T: Send>(
        self,
        python: Python,
        for_ranks: bool,
        work: impl FnOnce(Expression, &Context) -> Result<T> + Send,
    ) -> PyResult<T> {
        run(python, &self.resources, |context| {
            let source = Source::read(self.data, self.objects, &self.input, context)?;
            work(source.prepare(&self.input.preparation, for_ranks, context)?.expression, context)
        })
    }

    /// The matrix that `measure` makes of the genes in the order of the input.
    fn matrix<'py>(
        self,
        python: Python<'py>,
        correlation: Option<Correlation>,
        measure: impl FnOnce(&Expression, &Context) -> Result<PairMatrix> + Send,
    ) -> PyResult<Matrix<'py>> {
        let for_ranks = correlation != Some(Correlation::Pearson);
        let (matrix, genes) = self.on_prepared(python, for_ranks, |data, context| {
            let data = data.in_file_order();
            Ok((measure(&data, context)?, data.genes().to_vec()))
        })?;
        Ok(Matrix { values: PyArray1::from_vec(python, matrix.into_values()), genes })
    }
}

#[derive(IntoPyObject)]
pub struct Levels<'py> {
    /// Gene by gene.
    values: Bound<'py, PyArray1<f64>>,
    genes: Vec<String>,
    samples: Vec<String>,
    notes: Vec<String>,
    warnings: Vec<String>,
}

#[derive(Options)]
struct NoOptions {}

#[pyfunction]
pub fn prepare<'py>(
    python: Python<'py>,
    options: &Bound<PyDict>,
    data: GivenData,
    lists: GivenLists,
) -> PyResult<Levels<'py>> {
    let call = Call::new(&mut NoOptions {}, options, data, lists)?;
    let (values, levels, notes) = run(python, &call.resources, |context| {
        let source = Source::read(call.data, call.objects, &call.input, context)?;
        let (levels, notes) = source.levels(&call.input.preparation, context)?;
        let bytes = (size_of::<f64>() * levels.n_genes() * levels.n_samples()) as f64;
        context.check_memory(bytes, "the dense table", "`--genes` or `--top-genes`")?;
        Ok((levels.block(0..levels.n_genes(), &|_| {}), levels, notes))
    })?;
    Ok(Levels {
        values: PyArray1::from_vec(python, values),
        genes: levels.genes().to_vec(),
        samples: levels.layout().samples.clone(),
        notes: notes.iter().map(|note| note.spelt(Spelling::Python).to_string()).collect(),
        warnings: warnings(&notes),
    })
}

/// A value for each two genes.
#[derive(IntoPyObject)]
pub struct Matrix<'py> {
    values: Bound<'py, PyArray1<f64>>,
    genes: Vec<String>,
}

#[derive(Options)]
struct CorrelationOptions {
    #[option(default = Correlation::Pearson, alias = "correlation")]
    kind: Correlation,
}

#[pyfunction]
pub fn correlation<'py>(
    python: Python<'py>,
    options: &Bound<PyDict>,
    data: GivenData,
    lists: GivenLists,
) -> PyResult<Matrix<'py>> {
    let mut own = CorrelationOptions::default();
    Call::new(&mut own, options, data, lists)?.matrix(python, Some(own.kind), |data, context| {
        PairMatrix::measure(&*own.kind.measure(data, context)?, data.n_genes(), context)
    })
}

#[derive(Options)]
#[options(unused = Self::unused)]
struct InformationOptions {
    #[option(default = Estimator::Gaussian)]
    estimator: Estimator,
    #[option(flatten)]
    tuning: Tuning,
}

impl InformationOptions {
    fn unused(&self, unused: &mut Unused) {
        self.estimator.add_unused(unused);
    }
}

#[pyfunction]
pub fn mutual_information<'py>(
    python: Python<'py>,
    options: &Bound<PyDict>,
    data: GivenData,
    lists: GivenLists,
) -> PyResult<Matrix<'py>> {
    let mut own = InformationOptions::default();
    Call::new(&mut own, options, data, lists)?.matrix(python, own.estimator.correlation(), |data, context| {
        PairMatrix::information(&*own.estimator.pairs(&own.tuning, data, context)?, data.n_genes(), context)
    })
}

#[derive(Options)]
struct ConditionalOptions {
    #[option(default = Conditional::Pmi)]
    measure: Conditional,
}

fn number(name: &str, data: &Expression) -> Result<usize> {
    match data.number(name) {
        Some(number) => Ok(number),
        None => bad_input!("{name} is not among the prepared genes ({})", examples(data.genes())),
    }
}

/// The PMI, CMI or CMI2 of a `pair` of genes, `given` others.
#[pyfunction]
pub fn conditional(
    python: Python,
    options: &Bound<PyDict>,
    data: GivenData,
    lists: GivenLists,
    pair: (String, String),
    given: Vec<String>,
) -> PyResult<f64> {
    let mut own = ConditionalOptions::default();
    let for_ranks = false;
    Call::new(&mut own, options, data, lists)?.on_prepared(python, for_ranks, |data, _| {
        let pair = (number(&pair.0, &data)?, number(&pair.1, &data)?);
        let given = given.iter().map(|name| number(name, &data)).collect::<Result<Vec<_>>>()?;
        conditional_information(&data, own.measure, pair, &given)
    })
}
