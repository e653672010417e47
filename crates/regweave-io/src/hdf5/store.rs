//! The one place that knows the HDF5 library. Every read is checked against the memory limit first.

use std::io::ErrorKind;
use std::path::Path;

use regweave::data::{Sparse, Values};
use regweave::{Error, Result, bad_input};
use rust_hdf5::{ByteOrder, DatatypeMessage, H5Dataset, H5File, H5Group, Hdf5Error};

use crate::source::{check_size, unreadable};

/// The memory for a name: 24 bytes for the `String`, and as many again for its text.
const BYTES_PER_STRING: usize = 48;
/// A dense value takes 8 bytes, and 8 more while the matrix is transposed.
const BYTES_PER_DENSE_VALUE: usize = 16;
/// A sparse entry takes 12 bytes with its position, and 12 more while the matrix is transposed.
const BYTES_PER_SPARSE_ENTRY: usize = 24;
/// A matrix without rows passes the check on memory whatever width it claims, so the width has a limit of its own.
const MOST_COLUMNS: u64 = 1 << 28;

pub(super) fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::Input(format!("the HDF5 file is damaged, cut off, or packed in a way that is not supported ({cause})"))
}

/// Tells a failure of the operating system from a fault of the file.
fn failure(error: Hdf5Error) -> Error {
    // The library also reports a read past the end as an I/O error, but without a code from the system. And the system
    // calls it invalid input if a damaged file sends the library to an impossible offset.
    match error {
        Hdf5Error::Io(cause) if cause.raw_os_error().is_some() && cause.kind() != ErrorKind::InvalidInput => {
            unreadable(cause)
        }
        fault => damaged(fault),
    }
}

/// An open file.
pub(super) struct Store {
    file: H5File,
    /// The bytes that one dataset may take.
    limit: u64,
}

/// One field of a dataset of records.
pub(super) struct TextField {
    pub name: String,
    pub cells: Vec<String>,
}

impl Store {
    pub fn open(path: &Path, limit: u64) -> Result<Self> {
        let file = H5File::options().no_locking().open(path).map_err(failure)?;
        Ok(Self { file, limit })
    }

    fn group(&self, path: &str) -> Option<H5Group> {
        let mut group = self.file.root_group();
        for name in path.split('/').filter(|name| !name.is_empty()) {
            group = group.group(name).ok()?;
        }
        Some(group)
    }

    pub fn is_dataset(&self, path: &str) -> bool {
        self.file.dataset(path).is_ok()
    }

    pub fn has(&self, path: &str) -> bool {
        self.is_dataset(path) || self.group(path).is_some()
    }

    /// The names in a group.
    pub fn members(&self, path: &str) -> Vec<String> {
        self.group(path).and_then(|group| group.link_names().ok()).unwrap_or_default()
    }

    pub fn text_attribute(&self, path: &str, name: &str) -> Option<String> {
        self.group(path)?.attr(name).ok()?.read_string().ok()
    }

    /// A dataset, once it is known to fit in memory at `bytes_per_element` beside its stored form.
    fn dataset_that_fits(&self, path: &str, bytes_per_element: usize) -> Result<H5Dataset> {
        let dataset = self.file.dataset(path).map_err(failure)?;
        let shape = dataset.shape().map_err(failure)?;
        let n_elements: f64 = shape.iter().map(|&length| length as f64).product();
        let bytes = n_elements * (bytes_per_element + dataset.element_size()) as f64;
        check_size(bytes, self.limit, &format!("`{path}`, of shape {shape:?},"))?;
        Ok(dataset)
    }

    /// The numbers of a dataset of any numeric type, each through `cast`.
    fn numbers_as<T>(&self, path: &str, cast: impl Fn(f64) -> T) -> Result<Vec<T>> {
        let dataset = self.dataset_that_fits(path, size_of::<T>())?;
        let datatype = match dataset.datatype().map_err(failure)? {
            DatatypeMessage::Enum { base, .. } => *base,
            datatype => datatype,
        };
        let bytes = dataset.read_raw_bytes().map_err(failure)?;
        macro_rules! read_as {
            ($number:ty, $order:expr) => {
                Ok(convert(&bytes, $order, |bytes| cast(<$number>::from_le_bytes(bytes) as f64)))
            };
        }
        use DatatypeMessage::{FixedPoint, FloatingPoint};
        match &datatype {
            FloatingPoint { size: 4, byte_order, .. } => read_as!(f32, byte_order),
            FloatingPoint { size: 8, byte_order, .. } => read_as!(f64, byte_order),
            FixedPoint { size: 1, signed: true, byte_order, .. } => read_as!(i8, byte_order),
            FixedPoint { size: 2, signed: true, byte_order, .. } => read_as!(i16, byte_order),
            FixedPoint { size: 4, signed: true, byte_order, .. } => read_as!(i32, byte_order),
            FixedPoint { size: 8, signed: true, byte_order, .. } => read_as!(i64, byte_order),
            FixedPoint { size: 1, signed: false, byte_order, .. } => read_as!(u8, byte_order),
            FixedPoint { size: 2, signed: false, byte_order, .. } => read_as!(u16, byte_order),
            FixedPoint { size: 4, signed: false, byte_order, .. } => read_as!(u32, byte_order),
            FixedPoint { size: 8, signed: false, byte_order, .. } => read_as!(u64, byte_order),
            _ => bad_input!("`{path}` holds neither whole numbers nor floats of 32 or 64 bits"),
        }
    }

    pub fn numbers(&self, path: &str) -> Result<Vec<f64>> {
        self.numbers_as(path, |value| value)
    }

    /// The strings of a dataset; numbers are written out.
    pub fn strings(&self, path: &str) -> Result<Vec<String>> {
        let dataset = self.dataset_that_fits(path, BYTES_PER_STRING)?;
        match dataset.datatype().map_err(failure)? {
            DatatypeMessage::FixedPoint { .. } | DatatypeMessage::FloatingPoint { .. } => {
                self.numbers_as(path, |value| value.to_string())
            }
            _ => dataset.read_strings_lossy().map_err(failure),
        }
    }

    /// The text fields of a dataset of records.
    pub fn text_fields(&self, path: &str) -> Result<Vec<TextField>> {
        let dataset = self.dataset_that_fits(path, BYTES_PER_STRING)?;
        let DatatypeMessage::Compound { size: record_size, members, .. } = dataset.datatype().map_err(failure)? else {
            bad_input!("`{path}` is not a table")
        };
        let bytes = dataset.read_raw_bytes().map_err(failure)?;
        let mut fields = Vec::new();
        for member in members {
            if let DatatypeMessage::FixedString { size, .. } = member.datatype {
                let records = bytes.chunks(record_size.max(1) as usize);
                let cells = records.map(|record| padded_text(record, member.offset as usize, size as usize)).collect();
                fields.push(TextField { name: member.name, cells });
            }
        }
        Ok(fields)
    }

    /// The number of columns of a dense matrix, which are to be given names.
    pub fn width(&self, path: &str) -> Result<usize> {
        let shape = self.dataset_that_fits(path, BYTES_PER_STRING)?.shape().map_err(failure)?;
        Ok(shape.last().map_or(0, |&width| width.min(MOST_COLUMNS) as usize))
    }

    /// A dense matrix that must have this shape.
    pub fn dense(&self, path: &str, height: usize, width: usize) -> Result<Values> {
        let shape = self.dataset_that_fits(path, BYTES_PER_DENSE_VALUE)?.shape().map_err(failure)?;
        if shape != [height as u64, width as u64] {
            bad_input!("`{path}` has the shape {shape:?}, but there are names for {height} x {width}");
        }
        Ok(Values::Dense(self.numbers(path)?))
    }

    /// The compressed rows in the group at `path`, which must have this shape.
    pub fn sparse(&self, path: &str, height: usize, width: usize) -> Result<Values> {
        let data = format!("{path}/data");
        self.dataset_that_fits(&data, BYTES_PER_SPARSE_ENTRY)?;
        // A negative position becomes one that is out of range, which `Sparse::new` refuses.
        let starts = self.numbers_as(&format!("{path}/indptr"), |value| value as i64 as usize)?;
        if starts.len() != height + 1 {
            let n_rows = starts.len().saturating_sub(1);
            bad_input!("`{path}` has {n_rows} compressed rows, but there are {height} names for them");
        }
        let columns =
            self.numbers_as(&format!("{path}/indices"), |value| u32::try_from(value as i64).unwrap_or(u32::MAX))?;
        let values = self.numbers(&data)?;
        Ok(Values::Sparse(Sparse::new(starts, columns, values, width)?))
    }
}

/// Converts values of `N` bytes each. `from_little_endian` gets their bytes in that order, whatever the stored `order`.
fn convert<const N: usize, T>(bytes: &[u8], order: &ByteOrder, from_little_endian: impl Fn([u8; N]) -> T) -> Vec<T> {
    let must_reverse = *order != ByteOrder::LittleEndian;
    let convert_one = |mut bytes: [u8; N]| {
        if must_reverse {
            bytes.reverse();
        }
        from_little_endian(bytes)
    };
    let (values, _) = bytes.as_chunks::<N>();
    values.iter().copied().map(convert_one).collect()
}

/// The text in the `size` bytes of `record` from `offset` on, without the zeros that pad it.
fn padded_text(record: &[u8], offset: usize, size: usize) -> String {
    let field = record.iter().copied().skip(offset).take(size);
    let text: Vec<u8> = field.take_while(|&byte| byte != 0).collect();
    String::from_utf8_lossy(&text).into_owned()
}

#[cfg(test)]
mod tests {
    use super::{Error, ErrorKind, Store};

    #[test]
    fn the_systems_failure_is_not_taken_for_damage() {
        let folder = tempfile::tempdir().unwrap();
        let error = Store::open(&folder.path().join("absent.h5"), u64::MAX).err();
        assert!(matches!(error, Some(Error::Io { cause, .. }) if cause.kind() == ErrorKind::NotFound));
    }
}
