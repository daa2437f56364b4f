//! The `practice` crate of fencepost.
