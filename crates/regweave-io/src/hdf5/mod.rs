//! The formats in HDF5: AnnData's h5ad, loom and Cell Ranger's h5. Only `store` knows the HDF5 library.

mod cell_ranger;
mod common;
mod h5ad;
mod loom;
mod read;
mod store;

pub(crate) use read::read;
