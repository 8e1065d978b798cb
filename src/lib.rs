//! Portable scoped atomics.
#![no_std]
