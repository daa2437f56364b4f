//! The `probes` crate of fencepost.
