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
    /// The shapes of the arrays that the vector begins with, each in row-major order. Any features
    /// after those are a plain list. A network finds a board by them.
    pub shapes: Vec<Vec<usize>>,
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
        let (name, shapes) = (name.into(), Vec::new());
        Info { name, discount, actions, features, shapes, hidden_information: false }
    }

    /// Whether the shapes are those of some of the features.
    pub fn shapes_fit(&self) -> bool {
        let size =
            |shape: &Vec<usize>| shape.iter().fold(1, |size: usize, &n| size.saturating_mul(n));
        self.shapes.iter().map(size).fold(0, usize::saturating_add) <= self.features
            && !self.shapes.iter().flatten().any(|&length| length == 0)
    }
}
