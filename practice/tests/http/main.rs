//! Tests of the practice app over real HTTP, on a current-thread runtime.

#[cfg(test)]
mod client;
#[cfg(test)]
mod data;
#[cfg(test)]
mod limits;
#[cfg(test)]
mod odd_input;
#[cfg(test)]
mod options;
#[cfg(test)]
mod page;
#[cfg(test)]
mod security;
