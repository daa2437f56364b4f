//! The `drivers` crate of fencepost.
