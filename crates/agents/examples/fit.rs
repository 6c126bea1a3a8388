//! Fits a network to random targets, for `bench/neural.py` to time against PyTorch.

use std::process::ExitCode;

use sparring_agents::network::{Inputs, Mlp, Trainer};
use sparring_core::Rng;

fn main() -> ExitCode {
    let numbers: Result<Vec<usize>, _> = std::env::args().skip(1).map(|n| n.parse()).collect();
    let Ok(&[features, nonzero, width, outputs, batch, steps]) = numbers.as_deref() else {
        eprintln!("usage: fit FEATURES NONZERO WIDTH OUTPUTS BATCH STEPS");
        return ExitCode::from(2);
    };
    let mut rng = Rng::new(0);
    let mut dense = vec![0.0; batch * features];
    for row in dense.chunks_mut(features) {
        let first = rng.below(features);
        (0..nonzero)
            .for_each(|n| row[(first + n * features / nonzero) % features] = rng.unit() as f32);
    }
    let targets = Vec::from_iter((0..batch * outputs).map(|_| rng.unit() as f32));
    let network =
        Mlp::new(vec![features, width, width, outputs], (nonzero as f32).sqrt(), &mut rng);

    let (mut trainer, mut inputs) = (Trainer::new(network, 0.9), Inputs::default());
    let (rows, mut loss) = (Vec::from_iter(0..batch), 0.0);
    for _ in 0..steps {
        // PyTorch is handed dense rows, so finding their nonzero entries counts too.
        inputs.clear();
        dense.chunks(features).for_each(|row| inputs.push(row));
        loss = trainer.step(&inputs, &rows, 1e-3, |row, found, gradients| {
            let errors = found.iter().zip(&targets[row * outputs..]).map(|(x, target)| x - target);
            gradients.iter_mut().zip(errors).for_each(|(gradient, error)| *gradient = error);
            gradients.iter().map(|gradient| gradient * gradient).sum::<f32>().into()
        });
    }
    println!("{}", loss / targets.len() as f64);
    ExitCode::SUCCESS
}
