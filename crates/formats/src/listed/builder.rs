//! Checks a game as a reader lists it.

use indexmap::IndexSet;
use sparring_core::{ActionId, Info, Seat};
use sparring_game::Table;

use super::{END, END_NAME, Ends, Listed, Rules, Views};
use crate::Result;
use crate::message::quote;
use crate::name_set::{NameList, NameSet};
use crate::names::check_name;
use crate::payoffs::check_reward;

/// How far from 1 probabilities may sum. It lets 0.333333 stand for a third.
pub const ROUNDING: f64 = 1e-5;

/// With more action names than a few, their number times that of the views is limited.
const FEW_ACTIONS: usize = 4096;
const MAX_MASK_BITS: usize = 1_000_000_000;

/// Everything about a game except its states.
pub struct Head {
    pub name: String,
    /// A one-shot game needs none.
    pub discount: Option<f64>,
    pub start: Vec<(String, f64)>,
    /// The order of each seat's actions, if it is not that in which the states first list them.
    pub actions: Option<[Vec<String>; 2]>,
}

/// A state may be named as a successor before it is listed. So states are numbered in the order of
/// their first mention, and [`Builder::finish`] renumbers them in the order of the file.
#[derive(Default)]
pub struct Builder {
    mentioned: NameSet,
    /// By mention, the state's position among those listed.
    positions: Vec<Option<u32>>,
    /// By position, the state's mention.
    listed: Vec<u32>,
    actions: [IndexSet<String>; 2],
    views: Option<[Views; 2]>,
    rules: Rules,
}

impl Builder {
    /// The number of the state with this name, or [`END`].
    pub fn mention(&mut self, name: &str) -> u32 {
        if name == END_NAME {
            return END;
        }
        let (state, is_new) = self.mentioned.insert(name);
        self.positions.extend(is_new.then_some(None));
        state
    }

    /// Makes a coming [`Builder::mention`] of the name quicker.
    pub fn prefetch(&self, name: &str) {
        self.mentioned.prefetch(name);
    }

    /// The number of states that have been mentioned.
    pub fn states(&self) -> usize {
        self.mentioned.len()
    }

    pub fn name(&self, state: u32) -> &str {
        if state == END { END_NAME } else { &self.mentioned.list()[state as usize] }
    }

    /// The id of the seat's action with this name.
    pub fn action(&mut self, seat: Seat, name: &str) -> Result<ActionId> {
        check_name(name)?;
        let known = &mut self.actions[seat];
        let id = known.get_index_of(name).unwrap_or_else(|| known.insert_full(name.into()).0);
        if id >= ActionId::LIMIT {
            return Err(format!("{seat} has more than {} action names", ActionId::LIMIT));
        }
        Ok(ActionId(id as u16))
    }

    /// Lists a state. Its cells must follow, by rows.
    pub fn add_state(&mut self, state: u32, actions: [&[impl AsRef<str>]; 2]) -> Result<()> {
        if state == END {
            return Err(format!("`{END_NAME}` ends an episode, so give the state another name"));
        }
        let position = self.rules.ends.len();
        if self.positions[state as usize].replace(position as u32).is_some() {
            return Err("it is listed twice".to_owned());
        }
        self.listed.push(state);
        for seat in Seat::BOTH {
            let first = self.rules.slots[seat].len();
            for (line, name) in actions[seat].iter().enumerate() {
                let action = self.action(seat, name.as_ref())?;
                self.rules.slots[seat].push((action, line as u16));
            }
            let slots = &mut self.rules.slots[seat][first..];
            if slots.is_empty() {
                return Err(format!("{seat} has no action; a seat that waits has one"));
            }
            if let Some(action) = sort_and_find_repeat(slots) {
                let name = quote(&self.actions[seat][action.index()]);
                return Err(format!("{seat}'s action {name} is listed twice"));
            }
        }
        self.rules.ends.push(Ends {
            slot: self.rules.slots.each_ref().map(|slots| slots.len() as u32),
            cell: (self.rules.rewards.len() + actions[0].len() * actions[1].len()) as u32,
        });
        Ok(())
    }

    /// Says what each seat sees of the latest state, which is otherwise the state's name.
    pub fn set_views(&mut self, names: [&str; 2]) -> Result<()> {
        let state = self.rules.ends.len() - 1;
        for (views, name) in self.views.get_or_insert_default().iter_mut().zip(names) {
            check_name(name)?;
            views.set(state, name);
        }
        Ok(())
    }

    /// Lists the next cell of the latest state.
    pub fn add_cell(&mut self, reward: f64, successors: &mut [(u32, f64)]) -> Result<()> {
        self.check_distribution(successors)?;
        let rules = &mut self.rules;
        rules.rewards.push(check_reward(reward)?);
        rules.successors.extend(successors.iter().map(|&(next, _)| next));
        rules.probabilities.extend(successors.iter().map(|&(_, probability)| probability));
        rules.successor_ends.push(rules.successors.len() as u32);
        self.check_size()
    }

    pub fn check_size(&self) -> Result<()> {
        let (limit, transitions) = (Table::LIMIT, self.rules.successors.len());
        if self.states() as f64 > limit.states || transitions as f64 > limit.transitions {
            return Err(format!(
                "a game file may have at most {} states and {} transitions",
                limit.states, limit.transitions
            ));
        }
        Ok(())
    }

    fn check_distribution(&self, chances: &mut [(u32, f64)]) -> Result<()> {
        if let Some(state) = sort_and_find_repeat(chances) {
            return Err(format!("{} is listed twice", quote(self.name(state))));
        }
        if let Some(&(state, chance)) = chances.iter().find(|(_, chance)| *chance < 0.0) {
            return Err(format!("the probability of {} is {chance}", quote(self.name(state))));
        }
        normalize(chances)
    }

    pub fn finish(mut self, head: Head) -> Result<Listed> {
        if self.rules.ends.is_empty() {
            return Err("the game has no states".to_owned());
        }
        check_name(&head.name).map_err(|cause| format!("name: {cause}"))?;
        let start = self.start(&head.start).map_err(|cause| format!("start: {cause}"))?;
        self.number_successors()?;
        if let Some(order) = head.actions {
            let reordered =
                Seat::BOTH.into_iter().try_for_each(|seat| self.reorder(seat, &order[seat]));
            reordered.map_err(|cause| format!("actions: {cause}"))?;
        }
        let one_shot = self.rules.successors.iter().all(|&next| next == END);
        let discount = head.discount.or(one_shot.then_some(1.0));
        let discount = discount.ok_or("the game has no discount; add one, or pass --discount")?;
        if !(0.0..=1.0).contains(&discount) {
            return Err(format!("the discount is {discount}, and must be from 0 to 1"));
        }
        let names = NameList::from_iter(self.listed.iter().map(|&state| self.name(state)));
        self.views.iter_mut().flatten().for_each(|views| views.complete(&names));
        let views = self.views.as_ref();
        let counts = views.map_or([names.len(); 2], |views| views.each_ref().map(Views::count));
        for seat in Seat::BOTH {
            check_masks(seat, counts[seat], self.actions[seat].len())?;
        }
        let features = counts[0].max(counts[1]);
        let info = Info::new(head.name, discount, self.actions.map(Vec::from_iter), features);
        Ok(Listed { info, start, names, views: self.views, rules: self.rules })
    }

    fn start(&self, written: &[(String, f64)]) -> Result<Vec<(u32, f64)>> {
        let find = |(name, chance): &(String, f64)| {
            let mention = self.mentioned.number(name);
            let listed = mention.filter(|&mention| self.positions[mention as usize].is_some());
            Ok((listed.ok_or_else(|| format!("there is no state {}", quote(name)))?, *chance))
        };
        let mut start = written.iter().map(find).collect::<Result<Vec<_>>>()?;
        self.check_distribution(&mut start)?;
        start.retain(|&(_, chance)| chance > 0.0);
        let position = |(state, chance)| Some((self.positions[state as usize]?, chance));
        let mut start: Vec<_> = start.into_iter().filter_map(position).collect();
        start.sort_by_key(|&(state, _)| state);
        Ok(start)
    }

    /// Replaces each successor's mention by its position.
    fn number_successors(&mut self) -> Result<()> {
        for index in 0..self.rules.successors.len() {
            let next = self.rules.successors[index];
            if next != END {
                self.rules.successors[index] =
                    self.positions[next as usize].ok_or_else(|| self.unknown_successor(index))?;
            }
        }
        Ok(())
    }

    fn unknown_successor(&self, index: usize) -> String {
        let cell = self.rules.successor_ends.partition_point(|&end| end as usize <= index);
        let position = self.rules.ends.partition_point(|ends| ends.cell as usize <= cell);
        let (state, next) = (self.listed[position], self.rules.successors[index]);
        format!(
            "state {}: its successor {} is not a state",
            quote(self.name(state)),
            quote(self.name(next))
        )
    }

    /// Gives the seat's actions the ids of their places in `order`.
    fn reorder(&mut self, seat: Seat, order: &[String]) -> Result<()> {
        let used = std::mem::take(&mut self.actions[seat]);
        for (place, name) in order.iter().enumerate() {
            if self.action(seat, name)?.index() != place {
                return Err(format!("{seat}'s action {} is listed twice", quote(name)));
            }
        }
        let find = |name: &String| {
            let id = self.actions[seat].get_index_of(name).map(|id| ActionId(id as u16));
            id.ok_or_else(|| format!("{seat}'s action {} is missing", quote(name)))
        };
        let ids = used.iter().map(find).collect::<Result<Vec<_>>>()?;
        for state in 0..self.rules.ends.len() {
            let slots = self.rules.slots(state, seat);
            let slots = &mut self.rules.slots[seat][slots];
            slots.iter_mut().for_each(|(action, _)| *action = ids[action.index()]);
            slots.sort_unstable();
        }
        Ok(())
    }
}

/// Checks that the probabilities sum to about 1, and scales them to exactly 1.
pub fn normalize<T>(chances: &mut [(T, f64)]) -> Result<()> {
    let sum = chances.iter().fold(0.0, |sum, (_, chance)| sum + chance);
    match (sum - 1.0f64).abs() {
        ..1e-12 => {}
        ..ROUNDING => chances.iter_mut().for_each(|(_, chance)| *chance /= sum),
        _ => return Err(format!("the probabilities sum to {}, not 1", sum as f32)),
    }
    Ok(())
}

/// A table has a bit for each view and each action name. So a small file that gives every view new
/// names could otherwise fill the memory.
fn check_masks(seat: Seat, views: usize, actions: usize) -> Result<()> {
    if actions > FEW_ACTIONS && views * actions > MAX_MASK_BITS {
        return Err(format!(
            "{seat} has {actions} action names in {views} states or views, which is too many; \
             reuse names, so that there are at most {}",
            FEW_ACTIONS.max(MAX_MASK_BITS / views)
        ));
    }
    Ok(())
}

fn sort_and_find_repeat<K: Ord + Copy, V>(entries: &mut [(K, V)]) -> Option<K> {
    entries.sort_unstable_by_key(|&(key, _)| key);
    entries.windows(2).find(|pair| pair[0].0 == pair[1].0).map(|pair| pair[0].0)
}
