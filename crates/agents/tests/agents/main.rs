//! The built-in agents, through their public interface.

mod games;
mod harness;
mod hidden;
mod learning;
mod saving;
mod specs;
