//! The views that a match can name, and can ask agents about.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use sparring_core::{Observations, Seat, ViewKey};
use sparring_game::Table;

use crate::SeenViews;

/// Each seat's views, numbered from 0.
#[derive(Clone)]
pub enum ViewIndex {
    /// Every view of the game.
    Table(Arc<Table>),
    /// Those that play has reached.
    Seen(Box<SeenViews>),
}

impl ViewIndex {
    pub fn count(&self, seat: Seat) -> usize {
        self.all(seat).len()
    }

    /// The key and the legal actions of each of the seat's views.
    pub fn all(&self, seat: Seat) -> &Observations {
        match self {
            ViewIndex::Table(table) => table.views(seat),
            ViewIndex::Seen(seen) => seen.views(seat),
        }
    }

    pub fn name(&self, view: usize, seat: Seat) -> String {
        match self {
            ViewIndex::Table(table) => table.view_name(view, seat),
            ViewIndex::Seen(seen) => seen.name(view, seat).to_owned(),
        }
    }

    /// Some of the seat's views. Without a table they have features only if play showed them.
    pub(crate) fn observe(&self, views: Range<usize>, seat: Seat, features: bool) -> Observations {
        let mut out = self.all(seat).empty_like();
        match self {
            ViewIndex::Table(table) => table.observe(views, seat, features, &mut out),
            ViewIndex::Seen(seen) => out.extend(seen.views(seat), views),
        }
        out
    }

    /// A view, for an error message.
    pub(crate) fn describe(&self, key: ViewKey, seat: Seat) -> String {
        match self {
            ViewIndex::Table(table) => format!("{:?}", table.view_name(key.0 as usize, seat)),
            ViewIndex::Seen(seen) => seen.describe(key, seat),
        }
    }
}

impl fmt::Debug for ViewIndex {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "an index of {:?} views", Seat::BOTH.map(|seat| self.count(seat)))
    }
}
