//! The `evidence` crate of fencepost.
