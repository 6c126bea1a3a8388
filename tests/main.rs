//! End-to-end tests, which start the real binary as a user would.

mod check_agent;
mod harness;
mod regret;
mod self_play;
mod theorem;
