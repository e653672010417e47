//! Keyword arguments as settings.

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyMapping, PyString};
use regweave::options::{self, Options, Setting, Settings};

use crate::errors::exception;

/// The setting that `value` stands for, if it can be one. NumPy's scalars and arrays count as Python's.
fn setting(value: &Bound<PyAny>) -> PyResult<Option<Setting>> {
    if value.is_none() {
        return Ok(Some(Setting::Unset));
    }
    if value.is_instance_of::<PyBytes>() || value.cast::<PyMapping>().is_ok() {
        return Ok(None);
    }
    if value.is_instance_of::<PyString>() {
        // Only a file's name can be a string that is not valid text.
        let text = value.extract().map(Setting::Text);
        return text.or_else(|_: PyErr| value.extract().map(Setting::Path)).map(Some);
    }
    if let Ok(path) = value.extract() {
        return Ok(Some(Setting::Path(path)));
    }
    if let Ok(items) = value.try_iter() {
        let settings = items.map(|item| setting(&item?)).collect::<PyResult<Option<Vec<_>>>>()?;
        return Ok(settings.map(Setting::List));
    }
    let scalar = value.extract().map(Setting::Flag);
    let scalar = scalar.or_else(|_| value.extract().map(Setting::Whole));
    Ok(scalar.or_else(|_| value.extract().map(Setting::Number)).ok())
}

/// The settings in a dict of keyword arguments.
pub fn settings(keywords: &Bound<PyDict>) -> PyResult<Settings> {
    let mut settings = Settings::default();
    for (name, value) in keywords {
        let name: String = name.extract()?;
        let Some(setting) = setting(&value)? else {
            return Err(PyTypeError::new_err(format!("`{name}` cannot be a {}", value.get_type().name()?)));
        };
        // An underscore tells `lambda_` from the language's own word.
        settings.insert(name.trim_end_matches('_'), setting);
    }
    Ok(settings)
}

/// Sets each keyword argument in the first of the `structs` that has such an option.
pub fn apply(structs: &mut [&mut dyn Options], keywords: &Bound<PyDict>) -> PyResult<()> {
    options::apply(structs, &settings(keywords)?).map_err(exception)
}

/// The default options, changed by keyword arguments.
pub fn from_keywords<T: Options + Default>(keywords: &Bound<PyDict>) -> PyResult<T> {
    options::from_settings(&settings(keywords)?).map_err(exception)
}
