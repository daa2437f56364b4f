//! Tk windows on a real Xvfb, with and without a window manager.

#![cfg(target_os = "linux")]

mod input;
mod lifetime;
mod loading;
mod pixels;
pub mod stage;
