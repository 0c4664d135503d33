//! Prints how long each sort of fixture takes to start: a label, a tab, and the median in ms.
//!
//! Usage: `fixtures RUNS MANIFESTS`.

use std::error::Error;
use std::time::Instant;

use autoscaling_apiserver::{Builder, Fixture, Profile};

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let (Some(runs), Some(manifests)) = (arguments.next(), arguments.next()) else {
        return Err("usage: fixtures RUNS MANIFESTS".into());
    };
    let runs = runs.parse::<usize>()?.max(1);

    report("the first in a process", &Fixture::builder(), 1)?;
    report("with examples/manifests", &Fixture::builder().load(manifests), runs)?;
    for profile in [Profile::Autoscaling, Profile::Kubernetes, Profile::Cluster] {
        let builder = Fixture::builder().profile(profile);
        report(&format!("profile {profile}"), &builder, runs)?;
        report(&format!("profile {profile}, with TLS"), &builder.tls(true), runs)?;
    }
    Ok(())
}

fn report(label: &str, builder: &Builder, runs: usize) -> Result<(), Box<dyn Error>> {
    let mut times = Vec::new();
    for _ in 0..runs {
        let began = Instant::now();
        let _running = builder.clone().start()?;
        times.push(began.elapsed());
    }
    times.sort();
    println!("{label}\t{}", times[runs / 2].as_secs_f64() * 1000.0);
    Ok(())
}
