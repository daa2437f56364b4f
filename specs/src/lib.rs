//! The `specs` crate of fencepost.
