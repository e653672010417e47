//! The one place that knows the HDF5 library. Every read is checked against the memory limit first.

use std::path::Path;

use regweave::data::{Sparse, Values};
use regweave::{Error, Result, bad_input};
use rust_hdf5::{ByteOrder, DatatypeMessage, H5Dataset, H5File, H5Group};

use crate::source::check_size;

pub(super) fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::Input(format!("the HDF5 file is damaged, cut off, or packed in a way that is not supported ({cause})"))
}

pub(super) struct Store {
    file: H5File,
    limit: u64,
}

/// Converts values of `N` bytes each.
fn convert<const N: usize, T>(bytes: &[u8], order: &ByteOrder, value: impl Fn([u8; N]) -> T) -> Vec<T> {
    let swap = *order != ByteOrder::LittleEndian;
    let little = |mut bytes: [u8; N]| {
        if swap {
            bytes.reverse();
        }
        value(bytes)
    };
    bytes.as_chunks::<N>().0.iter().copied().map(little).collect()
}

impl Store {
    pub fn open(path: &Path, limit: u64) -> Result<Self> {
        Ok(Self { file: H5File::options().no_locking().open(path).map_err(damaged)?, limit })
    }

    fn group(&self, path: &str) -> Option<H5Group> {
        path.split('/')
            .filter(|name| !name.is_empty())
            .try_fold(self.file.root_group(), |group, name| group.group(name))
            .ok()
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

    /// A dataset with its shape, once it is known to fit at `bytes` per element beside its stored form.
    fn dataset(&self, path: &str, bytes: usize) -> Result<(H5Dataset, Vec<u64>)> {
        let dataset = self.file.dataset(path).map_err(damaged)?;
        let shape = dataset.shape().map_err(damaged)?;
        let count: f64 = shape.iter().map(|&length| length as f64).product();
        check_size(
            count * (bytes + dataset.element_size()) as f64,
            self.limit,
            &format!("`{path}`, of shape {shape:?},"),
        )?;
        Ok((dataset, shape))
    }

    /// The numbers of a dataset of any numeric type, each through `cast`.
    fn numbers_as<T>(&self, path: &str, cast: impl Fn(f64) -> T) -> Result<Vec<T>> {
        let (dataset, _) = self.dataset(path, size_of::<T>())?;
        let (mut kind, bytes) = (dataset.datatype().map_err(damaged)?, dataset.read_raw_bytes().map_err(damaged)?);
        if let DatatypeMessage::Enum { base, .. } = kind {
            kind = *base;
        }
        macro_rules! read {
            ($number:ty, $order:expr) => {
                convert(&bytes, $order, |bytes| cast(<$number>::from_le_bytes(bytes) as f64))
            };
        }
        Ok(match &kind {
            DatatypeMessage::FloatingPoint { size: 4, byte_order, .. } => read!(f32, byte_order),
            DatatypeMessage::FloatingPoint { size: 8, byte_order, .. } => read!(f64, byte_order),
            DatatypeMessage::FixedPoint { size: size @ (1 | 2 | 4 | 8), signed, byte_order, .. } => {
                match (size, signed) {
                    (1, true) => read!(i8, byte_order),
                    (1, false) => read!(u8, byte_order),
                    (2, true) => read!(i16, byte_order),
                    (2, false) => read!(u16, byte_order),
                    (4, true) => read!(i32, byte_order),
                    (4, false) => read!(u32, byte_order),
                    (_, true) => read!(i64, byte_order),
                    (_, false) => read!(u64, byte_order),
                }
            }
            _ => bad_input!("`{path}` holds neither whole numbers nor floats of 32 or 64 bits"),
        })
    }

    pub fn numbers(&self, path: &str) -> Result<Vec<f64>> {
        self.numbers_as(path, |value| value)
    }

    /// The strings of a dataset; numbers are written out.
    pub fn strings(&self, path: &str) -> Result<Vec<String>> {
        let (dataset, _) = self.dataset(path, 48)?;
        match dataset.datatype().map_err(damaged)? {
            DatatypeMessage::FixedPoint { .. } | DatatypeMessage::FloatingPoint { .. } => {
                self.numbers_as(path, |value| value.to_string())
            }
            _ => dataset.read_strings_lossy().map_err(damaged),
        }
    }

    /// The text fields of a dataset of records, with their names.
    pub fn text_fields(&self, path: &str) -> Result<Vec<(String, Vec<String>)>> {
        let (dataset, _) = self.dataset(path, 48)?;
        let DatatypeMessage::Compound { size, members, .. } = dataset.datatype().map_err(damaged)? else {
            bad_input!("`{path}` is not a table")
        };
        let bytes = dataset.read_raw_bytes().map_err(damaged)?;
        let mut fields = Vec::new();
        for member in members {
            if let DatatypeMessage::FixedString { size: length, .. } = member.datatype {
                let text = |record: &[u8]| {
                    let field =
                        record.iter().skip(member.offset as usize).take(length as usize).take_while(|&&byte| byte != 0);
                    String::from_utf8_lossy(&field.copied().collect::<Vec<u8>>()).into_owned()
                };
                fields.push((member.name, bytes.chunks(size.max(1) as usize).map(text).collect()));
            }
        }
        Ok(fields)
    }

    /// The number of columns of a dense matrix.
    pub fn width(&self, path: &str) -> Result<usize> {
        Ok(self.dataset(path, 48)?.1.last().map_or(0, |&width| width.min(1 << 28) as usize))
    }

    /// A dense matrix that must have this shape.
    pub fn dense(&self, path: &str, (height, width): (usize, usize)) -> Result<Values> {
        let (_, shape) = self.dataset(path, 16)?;
        if shape != [height as u64, width as u64] {
            bad_input!("`{path}` has the shape {shape:?}, but there are names for {height} x {width}");
        }
        Ok(Values::Dense(self.numbers(path)?))
    }

    /// The compressed rows in the group at `path`, which must have this shape.
    pub fn sparse(&self, path: &str, (height, width): (usize, usize)) -> Result<Values> {
        self.dataset(&format!("{path}/data"), 24)?;
        // A negative position becomes one that is out of range.
        let starts = self.numbers_as(&format!("{path}/indptr"), |value| value as i64 as usize)?;
        if starts.len() != height + 1 {
            bad_input!(
                "`{path}` has {} compressed rows, but there are {height} names for them",
                starts.len().saturating_sub(1)
            );
        }
        let columns =
            self.numbers_as(&format!("{path}/indices"), |value| u32::try_from(value as i64).unwrap_or(u32::MAX))?;
        Ok(Values::Sparse(Sparse::new(starts, columns, self.numbers(&format!("{path}/data"))?, width)?))
    }
}
