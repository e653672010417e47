//! The methods and their options, for `regweave.methods()` and `regweave.options()`.

use pyo3::prelude::*;
use regweave::Spelling;
use regweave::methods::{self, REGISTRY};
use regweave::options::{Declaration, Kind, Options};
use regweave_job::{Job, Resources};

use crate::errors::exception;

#[derive(IntoPyObject)]
pub struct MethodRow {
    method: &'static str,
    family: &'static str,
    summary: &'static str,
    cite: &'static str,
}

#[pyfunction]
pub fn describe_methods() -> Vec<MethodRow> {
    let mut rows = Vec::new();
    for entry in REGISTRY.iter() {
        rows.push(MethodRow { method: entry.name, family: entry.family, summary: entry.summary, cite: entry.citation });
    }
    rows
}

#[derive(IntoPyObject)]
pub struct OptionRow {
    option: &'static str,
    kind: &'static str,
    choices: Vec<&'static str>,
    default: Option<String>,
    help: String,
}

impl From<Declaration> for OptionRow {
    fn from(declaration: Declaration) -> Self {
        let kind = match &declaration.kind {
            Kind::Flag => "flag",
            Kind::Whole => "int",
            Kind::Number => "float",
            Kind::Path => "file",
            Kind::Text(_) | Kind::Choice(_) => "text",
            Kind::List(item) if **item == Kind::Number => "floats",
            Kind::List(_) => "texts",
        };
        let choices = match declaration.kind.item() {
            Kind::Choice(labels) => labels.iter().map(|label| label.name).collect(),
            _ => Vec::new(),
        };
        let has_default = declaration.kind != Kind::Flag && !declaration.default.items().is_empty();
        let default = has_default.then(|| declaration.default.to_string());
        Self { option: declaration.name, kind, choices, default, help: Spelling::Python.apply(declaration.help) }
    }
}

/// Every option that `infer` takes with `method`.
#[pyfunction]
pub fn describe_options(method: &str) -> PyResult<Vec<OptionRow>> {
    let method = methods::find(method).map_err(exception)?.with_defaults();
    let job = Job::default();
    let structs: [&dyn Options; 5] = [&*method, &job.request, &job.input, &job.prior, &Resources::default()];
    Ok(structs.iter().flat_map(|options| options.fields()).map(|field| field.declaration.into()).collect())
}
