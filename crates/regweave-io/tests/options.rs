//! Each reader refuses the options that have no effect on its format, and takes the others.

mod common;

use std::io::ErrorKind;
use std::path::Path;

use regweave::data::{Table, Values};
use regweave::{Error, OptionError, Result};
use regweave_io::{Axis, Decimal, Hints, Reading, orient_object, parse_table};
use tempfile::tempdir;

use common::{gzipped, read, tenx_folder, text, workbook};

/// Tries each option alone, and returns those that `read` refuses as having no effect. It must accept the others.
fn refused(name_column: &str, read: impl Fn(&Reading) -> Result<()>) -> Vec<String> {
    read(&Reading::default()).unwrap();
    let each_alone = [
        Reading { genes_in: Some(Axis::Rows), ..Reading::default() },
        Reading { name_column: Some(name_column.into()), ..Reading::default() },
        Reading { layer: Some("counts".into()), ..Reading::default() },
        Reading { sheet: Some("values".into()), ..Reading::default() },
        Reading { decimal: Some(Decimal::Point), ..Reading::default() },
    ];
    let mut names = Vec::new();
    for options in each_alone {
        let Err(error) = read(&options) else { continue };
        match error.root() {
            Error::Option(OptionError::NoEffect { name, .. }) => names.push(name.clone()),
            _ => panic!("{options:?}: {error}"),
        }
    }
    names
}

fn refused_on(path: &Path, name_column: &str) -> Vec<String> {
    refused(name_column, |options| read(path, options))
}

#[test]
fn text_and_workbooks() {
    let folder = tempdir().unwrap();
    assert_eq!(refused_on(&text(folder.path()), "gene"), ["layer", "sheet"]);
    assert_eq!(refused_on(&gzipped(folder.path()), "gene"), ["layer", "sheet"]);
    assert_eq!(refused_on(&workbook(folder.path()), "gene"), ["layer"]);
}

#[test]
fn a_table_without_a_header() {
    let parse = |options: &Reading| parse_table(b"A\t1.5\t2\nB\t2.5\t1\n", options, &Hints::default()).map(drop);
    assert_eq!(refused("gene", parse), ["name_column", "layer", "sheet"]);
}

#[test]
fn a_10x_folder() {
    let folder = tempdir().unwrap();
    let tenx = tenx_folder(folder.path());
    for path in [tenx.join("matrix.mtx"), tenx] {
        assert_eq!(refused_on(&path, "gene"), ["genes_in", "name_column", "layer", "sheet", "decimal"]);
    }
}

#[test]
#[cfg(feature = "hdf5")]
fn hdf5() {
    use common::hdf5::{cell_ranger, h5ad, loom};
    let folder = tempdir().unwrap();
    // These two have no layers.
    assert_eq!(refused_on(&h5ad(folder.path()), "_index"), ["genes_in", "layer", "sheet", "decimal"]);
    assert_eq!(refused_on(&loom(folder.path()), "Gene"), ["genes_in", "layer", "sheet", "decimal"]);

    let path = cell_ranger(folder.path());
    assert_eq!(refused_on(&path, "genes"), ["genes_in", "name_column", "layer", "sheet", "decimal"]);
    read(&path, &Reading { layer: Some("hg19".into()), ..Reading::default() }).unwrap();
}

#[test]
fn an_object_in_memory() {
    let table = Table::new(vec!["TP53".into()], vec!["a".into()], Values::Dense(vec![1.0])).unwrap();
    let orient = |options: &Reading| orient_object(table.clone(), "", options).map(drop);
    assert_eq!(refused("gene", orient), ["name_column", "layer", "sheet", "decimal"]);
}

#[test]
fn a_missing_file_is_not_blamed_on_an_option() {
    let folder = tempdir().unwrap();
    let options = Reading { layer: Some("counts".into()), ..Reading::default() };
    let error = read(&folder.path().join("absent.h5ad"), &options).unwrap_err();
    assert!(matches!(error.root(), Error::Io { cause, .. } if cause.kind() == ErrorKind::NotFound), "{error}");
}
