//! What everyone may know about a game before it starts.

/// The largest reward in absolute value. It leaves room for a learner to sum and square rewards.
pub const REWARD_LIMIT: f64 = 1e100;

#[derive(Clone, Debug, PartialEq)]
pub struct Info {
    pub name: String,
    pub discount: f64,
    /// Each seat's action names, indexed by [`ActionId`](crate::ActionId).
    pub actions: [Vec<String>; 2],
    /// The length of a view's feature vector; 0 if the game has none.
    pub features: usize,
    /// Some view stands for more than one state. A seat is then never told the other's actions,
    /// and every episode is played from the game's own start. For a game with a model, it is worked
    /// out from the model's views.
    pub hidden_information: bool,
}

impl Info {
    pub fn new(
        name: impl Into<String>,
        discount: f64,
        actions: [Vec<String>; 2],
        features: usize,
    ) -> Info {
        Info { name: name.into(), discount, actions, features, hidden_information: false }
    }
}
