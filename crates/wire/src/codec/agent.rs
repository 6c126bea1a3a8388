//! The messages of `agent.proto`.

mod agent_end;
mod rewards;
mod server_end;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use sparring_core::theorem::{AgreedConstants, Assumptions, Coupling};
use sparring_core::{Profile, Seat};

use crate::Token;
use crate::proto::{self, theorem_assumptions};
pub use agent_end::AgentCodec;
pub use server_end::ServerCodec;

/// An agent's name is cut to this many characters. Checkpoints hold it, so the rule must stay.
const NAME_LIMIT: usize = 1000;

pub fn pack_hello(seat: Seat, token: &Token, profile: &Profile) -> proto::Hello {
    proto::Hello {
        seat: seat.number(),
        token: token.reveal().to_owned(),
        name: profile.name.clone(),
        markov: profile.markov,
        gives_policy: profile.gives_policy,
        saves: profile.saves,
        wants_features: profile.wants_features,
        wants_names: profile.wants_names,
        ignores_keys: profile.ignores_keys,
        has_network: profile.has_network,
        narrow: true,
        packed: true,
        compact: true,
        offers_network: profile.offers_network,
        growing_lanes: profile.growing_lanes,
        stratified_chance: profile.stratified_chance,
        drives: profile.drives,
        skipped_lanes: profile.skipped_lanes,
        theorem: profile.theorem.map(pack_assumptions),
    }
}

pub fn unpack_hello(hello: &proto::Hello) -> Profile {
    Profile {
        name: hello.name.chars().filter(|c| !c.is_control()).take(NAME_LIMIT).collect(),
        markov: hello.markov,
        gives_policy: hello.gives_policy,
        saves: hello.saves,
        wants_features: hello.wants_features,
        wants_names: hello.wants_names,
        ignores_keys: hello.ignores_keys,
        has_network: hello.has_network,
        offers_network: hello.offers_network,
        growing_lanes: hello.growing_lanes,
        stratified_chance: hello.stratified_chance,
        drives: hello.drives,
        skipped_lanes: hello.skipped_lanes,
        theorem: hello.theorem.map(unpack_assumptions),
        // No peer is ever shown the other seat's policy.
        ..Profile::default()
    }
}

fn pack_assumptions(Assumptions { lambda, coupling }: Assumptions) -> proto::TheoremAssumptions {
    let coupling = match coupling {
        Coupling::Given(given) => theorem_assumptions::Coupling::Given(given),
        Coupling::Derived { iota, zeta, imbalanced } => {
            theorem_assumptions::Coupling::Derived(proto::Influence { iota, zeta, imbalanced })
        }
    };
    proto::TheoremAssumptions { lambda, coupling: Some(coupling) }
}

fn unpack_assumptions(assumptions: proto::TheoremAssumptions) -> Assumptions {
    let coupling = match assumptions.coupling {
        None => Coupling::Given(0.0),
        Some(theorem_assumptions::Coupling::Given(given)) => Coupling::Given(given),
        Some(theorem_assumptions::Coupling::Derived(influence)) => {
            let proto::Influence { iota, zeta, imbalanced } = influence;
            Coupling::Derived { iota, zeta, imbalanced }
        }
    };
    Assumptions { lambda: assumptions.lambda, coupling }
}

/// The keys of `Welcome.terms`, in the order of the fields of [`AgreedConstants`].
fn term_names(seat: Seat) -> [String; 4] {
    [&format!("M_{}", seat.number()), "margin", "largest_reward", "discount"].map(String::from)
}

fn pack_terms(constants: AgreedConstants, seat: Seat) -> BTreeMap<String, f64> {
    let AgreedConstants { coupling, margin, largest_reward, discount } = constants;
    term_names(seat).into_iter().zip([coupling, margin, largest_reward, discount]).collect()
}

fn unpack_terms(terms: &BTreeMap<String, f64>, seat: Seat) -> Option<AgreedConstants> {
    let [coupling, margin, largest, discount] = term_names(seat).map(|name| terms.get(&name));
    Some(AgreedConstants {
        coupling: *coupling?,
        margin: *margin?,
        largest_reward: *largest?,
        discount: *discount?,
    })
}
