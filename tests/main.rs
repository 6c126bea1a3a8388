//! End-to-end tests, which start the real binary as a user would.

mod bad_input;
mod check_agent;
#[cfg(target_os = "linux")]
mod checkpoints;
mod exploit;
#[cfg(target_os = "linux")]
mod faults;
mod harness;
mod hidden_exact;
mod hidden_learning;
#[cfg(target_os = "linux")]
mod interrupts;
mod matches;
mod networks;
#[cfg(target_os = "linux")]
mod processes;
mod regret;
#[cfg(target_os = "linux")]
mod reports;
mod restart;
mod security;
mod self_play;
mod stored;
mod table_learner;
mod theorem;
mod without_a_model;
