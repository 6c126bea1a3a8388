//! Picking out lanes by something random, without paying for mispredicted branches.

/// Where the flags are true.
#[inline]
pub fn positions(flags: impl Iterator<Item = bool>) -> Vec<usize> {
    let (mut found, mut latest, mut count) = (Vec::new(), [0; 256], 0);
    for (position, flag) in flags.enumerate() {
        latest[count % latest.len()] = position;
        count += usize::from(flag);
        if count == latest.len() {
            found.extend(latest);
            count = 0;
        }
    }
    found.extend(&latest[..count]);
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_finds_what_a_filter_finds() {
        for length in [0, 1, 255, 256, 257, 768, 2000] {
            for every in [1, 3, 5000] {
                let found = positions((0..length).map(|position| position % every == 0));
                assert_eq!(found, Vec::from_iter((0..length).step_by(every)));
            }
        }
    }
}
