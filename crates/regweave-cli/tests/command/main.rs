//! Tests of the binary that cargo builds. Those in `python/tests` drive the command that the Python package installs.

mod folder;
mod network;
mod options;
mod splitting;
mod vectors;
