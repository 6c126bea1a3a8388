//! The built-in agents, through their public interface.

mod harness;
mod learning;
mod saving;
mod specs;
