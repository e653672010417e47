//! A small table in each format.

use std::fs;
use std::path::{Path, PathBuf};

use regweave::Result;
use regweave_io::{Hints, Reading, read_table};

pub const TABLE: &str = "gene\ta\tb\nTP53\t1\t2\nMYC\t3\t4\n";

pub fn read(path: &Path, options: &Reading) -> Result<()> {
    read_table(path, options, &Hints::default()).map(drop)
}

pub fn text(folder: &Path) -> PathBuf {
    let path = folder.join("table.tsv");
    fs::write(&path, TABLE).unwrap();
    path
}

pub fn gzipped(folder: &Path) -> PathBuf {
    let path = folder.join("table.tsv.gz");
    regweave_io::write::stage(&path, |out| out.write_all(TABLE.as_bytes())).unwrap().commit().unwrap();
    path
}

pub fn workbook(folder: &Path) -> PathBuf {
    let path = folder.join("table.xlsx");
    let mut workbook = rust_xlsxwriter::Workbook::new();
    let rows = TABLE.lines().map(|line| line.split('\t'));
    workbook.add_worksheet().set_name("values").unwrap().write_row_matrix(0, 0, rows).unwrap();
    workbook.save(&path).unwrap();
    path
}

pub fn tenx_folder(folder: &Path) -> PathBuf {
    let path = folder.join("tenx");
    fs::create_dir_all(&path).unwrap();
    fs::write(path.join("matrix.mtx"), "%%MatrixMarket matrix coordinate integer general\n2 2 2\n1 1 5\n2 2 7\n")
        .unwrap();
    fs::write(path.join("features.tsv"), "e1\tTP53\ne2\tMYC\n").unwrap();
    fs::write(path.join("barcodes.tsv"), "a\nb\n").unwrap();
    path
}

/// Files in HDF5, of two genes and two cells whose names are numbers.
#[cfg(feature = "hdf5")]
pub mod hdf5 {
    use std::path::{Path, PathBuf};

    use rust_hdf5::{H5File, H5Group};

    fn add_list(group: &H5Group, name: &str, values: &[i32]) {
        group.new_dataset::<i32>().shape([values.len() as u64]).create(name).unwrap().write_raw(values).unwrap();
    }

    /// A dense `matrix`, and a group with one list of names for each of `groups`.
    fn dense(path: PathBuf, matrix: &str, groups: &[(&str, &str)]) -> PathBuf {
        let file = H5File::create(&path).unwrap();
        file.new_dataset::<i32>().shape([2, 2]).create(matrix).unwrap().write_raw(&[1, 2, 3, 4]).unwrap();
        for (group, names) in groups {
            add_list(&file.create_group(group).unwrap(), names, &[1, 2]);
        }
        file.close().unwrap();
        path
    }

    pub fn h5ad(folder: &Path) -> PathBuf {
        dense(folder.join("table.h5ad"), "X", &[("obs", "_index"), ("var", "_index")])
    }

    pub fn loom(folder: &Path) -> PathBuf {
        dense(folder.join("table.loom"), "matrix", &[("row_attrs", "Gene"), ("col_attrs", "CellID")])
    }

    pub fn cell_ranger(folder: &Path) -> PathBuf {
        let path = folder.join("table.h5");
        let file = H5File::create(&path).unwrap();
        let genome = file.create_group("hg19").unwrap();
        add_list(&genome, "gene_names", &[1, 2]);
        add_list(&genome, "barcodes", &[1, 2]);
        add_list(&genome, "data", &[5, 7]);
        add_list(&genome, "indices", &[0, 1]);
        add_list(&genome, "indptr", &[0, 1, 2]);
        file.close().unwrap();
        path
    }
}
