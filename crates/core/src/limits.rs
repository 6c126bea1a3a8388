//! How much fits in one message.

use crate::Info;

/// gRPC's default cap on a message, which agents in any language can therefore receive.
pub const MESSAGE_LIMIT: usize = 4 << 20;

pub const MAX_LANES: usize = 65_536;

/// Enough that a tick's round trip costs little beside its steps.
pub const DEFAULT_LANES: usize = 16_384;

/// The default for simulators in other processes. Their steps cost far more than a round trip, and
/// with fewer lanes a learner updates more often.
pub const LIVE_LANES: usize = 256;

/// Every worker needs at least one lane.
pub const MAX_WORKERS: usize = LIVE_LANES;

/// The most features that a network is learned on.
pub const MAX_NETWORK_FEATURES: usize = 32_768;

/// What is left for columns, beside the tags and lengths around them.
const ROOM: usize = MESSAGE_LIMIT - 1024;

/// The bytes of one row in a message. A worker's row holds what both seats see.
fn row_bytes(game: &Info, with_features: bool) -> usize {
    let features = if with_features { game.features } else { 0 };
    let masks: usize = game.actions.iter().map(|names| names.len().div_ceil(8)).sum();
    let views = 1 + usize::from(game.hidden_information);
    masks + views * (size_of::<u64>() + features * size_of::<f32>())
}

fn most_actions(game: &Info) -> usize {
    game.actions[0].len().max(game.actions[1].len())
}

/// The most lanes whose tick fits in a message, even if every lane is truncated.
pub fn lanes_that_fit(game: &Info, with_features: bool) -> usize {
    let feedback = size_of::<f64>() + size_of::<u8>() + size_of::<u16>();
    (ROOM / (2 * row_bytes(game, with_features) + feedback)).min(MAX_LANES)
}

/// The most views for which both a policy query and its answer fit in a message.
pub fn views_per_query(game: &Info, with_features: bool) -> usize {
    let answer = most_actions(game) * size_of::<f64>();
    // Half the room, since an answer carries figures too.
    (ROOM / 2 / answer.max(row_bytes(game, with_features))).max(1)
}
