//! A failure of the operating system is an `Error::Io` with its cause, and damaged content is an `Error::Input`.

mod common;

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use regweave::data::{Edge, Network};
use regweave::{Error, Result};
use regweave_io::shard::Shard;
use regweave_io::write::{Format, check_destination, stage, write_network};
use regweave_io::{Reading, checksum, read_list, read_network, read_pairs, read_sheet, read_truth};
use tempfile::tempdir;

use common::{gzipped, read, tenx_folder, text, workbook};

/// How the names of temporary files start.
const TEMPORARY: &str = ".regweave-";

const FORMATS: [Format; 12] = [
    Format::Tsv,
    Format::Csv,
    Format::Xlsx,
    Format::Matrix,
    Format::Graphml,
    Format::Sif,
    Format::Dot,
    Format::Pyscenic,
    Format::Viper,
    Format::Decoupler,
    Format::Beeline,
    Format::Dream,
];

/// The readers of everything but expression tables.
const SIDE_READERS: [fn(&Path) -> Result<()>; 7] = [
    |path| read_list(path).map(drop),
    |path| read_pairs(path).map(drop),
    |path| read_sheet(path).map(drop),
    |path| read_truth(path).map(drop),
    |path| read_network(path).map(drop),
    |path| Shard::read(path, u64::MAX).map(drop),
    |path| checksum(path).map(drop),
];

/// Asserts that the system failed with `kind`, and that the message names `path` and no temporary file.
#[track_caller]
fn assert_io(outcome: Result<()>, kind: ErrorKind, path: &Path) {
    let error = outcome.unwrap_err();
    assert!(matches!(error.root(), Error::Io { cause, .. } if cause.kind() == kind), "{error:?}");
    let message = error.to_string();
    assert!(message.contains(path.file_name().unwrap().to_str().unwrap()), "{message}");
    assert!(!message.contains(TEMPORARY), "{message}");
}

#[track_caller]
fn assert_bad_input(outcome: Result<()>) {
    let error = outcome.unwrap_err();
    assert!(matches!(error.root(), Error::Input(_)), "{error:?}");
}

/// A file in each format that is not plain text.
fn binary_files(folder: &Path) -> Vec<PathBuf> {
    vec![
        gzipped(folder),
        workbook(folder),
        #[cfg(feature = "hdf5")]
        common::hdf5::h5ad(folder),
        #[cfg(feature = "hdf5")]
        common::hdf5::loom(folder),
        #[cfg(feature = "hdf5")]
        common::hdf5::cell_ranger(folder),
    ]
}

fn write(path: &Path, format: Format, gene: &str) -> Result<()> {
    let genes = vec![gene.into(), "MYC".into()];
    let network = Network { genes, edges: vec![Edge::arrow(0, 1, 0.5)], ..Network::default() };
    stage(path, |out| write_network(out, &network, format, b'\t'))?.commit()
}

#[test]
fn a_missing_file() {
    let folder = tempdir().unwrap();
    for name in ["absent.tsv", "absent.xlsx", "absent.h5ad", "absent_matrix.mtx.gz"] {
        let path = folder.path().join(name);
        assert_io(read(&path, &Reading::default()), ErrorKind::NotFound, &path);
        for reader in SIDE_READERS {
            assert_io(reader(&path), ErrorKind::NotFound, &path);
        }
    }
}

#[test]
#[cfg(unix)]
fn a_folder_in_place_of_a_file() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("folder");
    fs::create_dir(&path).unwrap();
    for reader in SIDE_READERS {
        assert_io(reader(&path), ErrorKind::IsADirectory, &path);
    }
    // In place of a table, it is taken for a 10x folder that lacks its matrix.
    assert_io(read(&path, &Reading::default()), ErrorKind::NotFound, &path);
    assert_io(check_destination(&path, &[]), ErrorKind::IsADirectory, &path);
    assert_io(write(&path, Format::Tsv, "TP53"), ErrorKind::IsADirectory, &path);
}

#[test]
fn a_10x_folder_that_lacks_a_file() {
    for name in ["matrix.mtx", "features.tsv", "barcodes.tsv"] {
        let folder = tempdir().unwrap();
        let tenx = tenx_folder(folder.path());
        let path = tenx.join(name);
        fs::remove_file(&path).unwrap();
        assert_io(read(&tenx, &Reading::default()), ErrorKind::NotFound, &path);
        fs::create_dir(&path).unwrap();
        assert_io(read(&tenx, &Reading::default()), ErrorKind::IsADirectory, &path);
    }
}

#[test]
#[cfg(unix)]
fn no_permission() {
    use std::os::unix::fs::PermissionsExt;
    let set_mode = |path: &Path, mode: u32| fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
    let folder = tempdir().unwrap();
    let tenx = tenx_folder(folder.path());
    let matrix = tenx.join("matrix.mtx");
    let mut files = binary_files(folder.path());
    files.extend([text(folder.path()), matrix.clone()]);

    for path in &files {
        set_mode(path, 0o000);
        // Nothing is denied to root.
        if fs::File::open(path).is_ok() {
            return;
        }
        assert_io(read(path, &Reading::default()), ErrorKind::PermissionDenied, path);
        for reader in SIDE_READERS {
            assert_io(reader(path), ErrorKind::PermissionDenied, path);
        }
        assert_io(check_destination(path, &[]), ErrorKind::PermissionDenied, path);
    }

    set_mode(&tenx, 0o000);
    let output = tenx.join("network.tsv");
    assert_io(read(&tenx, &Reading::default()), ErrorKind::PermissionDenied, &matrix);
    assert_io(check_destination(&output, &[]), ErrorKind::PermissionDenied, &output);
    assert_io(write(&output, Format::Tsv, "TP53"), ErrorKind::PermissionDenied, &output);
    set_mode(&tenx, 0o700);
}

#[test]
fn a_destination_in_a_missing_folder() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("absent/network.tsv");
    assert_io(check_destination(&path, &[]), ErrorKind::NotFound, &path);
    assert_io(write(&path, Format::Tsv, "TP53"), ErrorKind::NotFound, &path);
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk() {
    let folder = tempdir().unwrap();
    for name in ["full", "full.gz"] {
        let path = folder.path().join(name);
        std::os::unix::fs::symlink("/dev/full", &path).unwrap();
        for format in FORMATS {
            assert_io(write(&path, format, "TP53"), ErrorKind::StorageFull, &path);
        }
    }
}

#[test]
fn a_staged_file_that_has_vanished_is_called_by_its_destination() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("network.tsv");
    let staged = stage(&path, |out| out.write_all(b"text")).unwrap();
    let temporary = fs::read_dir(folder.path()).unwrap().next().unwrap().unwrap().path();
    assert!(temporary.to_str().unwrap().contains(TEMPORARY));
    fs::remove_file(temporary).unwrap();
    assert_io(staged.checksum().map(drop), ErrorKind::NotFound, &path);
    assert_io(staged.commit(), ErrorKind::NotFound, &path);
}

#[test]
fn a_name_that_the_format_cannot_hold_is_bad_input() {
    let folder = tempdir().unwrap();
    assert_bad_input(write(&folder.path().join("network.sif"), Format::Sif, "TP\t53"));
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
}

#[test]
fn a_file_that_is_cut_off_is_bad_input() {
    let folder = tempdir().unwrap();
    let mut files = binary_files(folder.path());
    files.push(tenx_folder(folder.path()).join("matrix.mtx"));
    for path in files {
        read(&path, &Reading::default()).unwrap();
        let bytes = fs::read(&path).unwrap();
        for length in [10, bytes.len() / 4, bytes.len() / 2] {
            fs::write(&path, &bytes[..length]).unwrap();
            assert_bad_input(read(&path, &Reading::default()));
        }
    }
    let not_a_shard = text(folder.path());
    assert_bad_input(Shard::read(&not_a_shard, u64::MAX).map(drop));
}
