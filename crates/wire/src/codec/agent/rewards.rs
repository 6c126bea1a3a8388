//! The rewards of a tick. Most games pay in few steps, so a *compact* tick lists only those.

use bytes::Bytes;
use sparring_core::MAX_LANES;
use sparring_core::hot::{Positions, refill};

use crate::codec::Malformed;
use crate::codec::columns::{ColumnWriter, ZeroEnd, unpack_into, unpack_words};

const _: () = assert!(MAX_LANES <= 1 << u16::BITS, "a lane's number is sent in two bytes");

/// Listing the lanes pays if at most one in so many has a reward.
const SPARSE: usize = 4;

/// Writes or reads the columns `rewards` and `rewarded`, and keeps its memory between ticks.
#[derive(Default)]
pub struct RewardCodec {
    positions: Positions,
    lanes: Vec<u16>,
    paid: Vec<f64>,
    writers: [ColumnWriter; 2],
}

impl RewardCodec {
    pub fn write(&mut self, all: &[f64], narrow: bool, compact: bool) -> [Bytes; 2] {
        let ([rewards, rewarded], end) = (&mut self.writers, narrow.then_some(ZeroEnd::Low));
        if !compact || all.iter().filter(|&&reward| reward != 0.0).count() > all.len() / SPARSE {
            return [rewards.write_words(all, end), Bytes::new()];
        }
        let lanes = self.positions.of(all.iter().map(|&reward| reward != 0.0));
        refill(&mut self.paid, lanes.iter().map(|&lane| all[lane]));
        refill(&mut self.lanes, lanes.iter().map(|&lane| lane as u16));
        [rewards.write_words(&self.paid, end), rewarded.write(&self.lanes)]
    }

    /// Overwrites `all` with the rewards of so many `lanes`.
    pub fn read(
        &mut self,
        [rewards, rewarded]: [&[u8]; 2],
        lanes: usize,
        all: &mut Vec<f64>,
    ) -> Result<(), Malformed> {
        if rewarded.is_empty() && !rewards.is_empty() {
            return unpack_words("rewards", rewards, lanes, ZeroEnd::Low, all);
        }
        unpack_into("rewarded", rewarded, None, &mut self.lanes)?;
        unpack_words("rewards", rewards, self.lanes.len(), ZeroEnd::Low, &mut self.paid)?;
        refill(all, std::iter::repeat_n(0.0, lanes));
        for (&lane, &reward) in self.lanes.iter().zip(&self.paid) {
            let missing = || Malformed(format!("`rewarded` lists lane {lane} of {lanes}"));
            *all.get_mut(usize::from(lane)).ok_or_else(missing)? = reward;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rare_rewards_are_listed_and_all_come_back_whole() {
        let (mut codec, mut read) = (RewardCodec::default(), vec![7.0]);
        for (every, bytes) in [(1, 200), (4, 100), (50, 8), (1000, 0)] {
            let all = Vec::from_iter((1..=100).map(|n| if n % every == 0 { -1.5 } else { 0.0 }));
            let [rewards, rewarded] = codec.write(&all, true, true);
            assert_eq!(rewards.len() + rewarded.len(), bytes);
            codec.read([&rewards, &rewarded], 100, &mut read).unwrap();
            assert_eq!(read, all);
            assert_eq!(codec.write(&all, false, false)[0].len(), 800);
        }
        assert!(codec.read([&[0, 0], &[100, 0]], 100, &mut read).is_err());
    }
}
