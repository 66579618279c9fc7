//! Times Yrs and Loro for the benchmark driver: `xtxp-bench-peers PEER TASK WORKLOAD`.
//! The driver's `measure.go` describes the lines that this program reads and prints.

mod canonical;
mod heap;
mod input;
mod lives;
mod loro_lives;
mod loro_shared;
mod loro_tasks;
mod yrs_lives;
mod yrs_shared;
mod yrs_tasks;

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Instant;

/// Owns what a task built, and computes the value that the driver compares.
type Check = Box<dyn Fn() -> String>;

/// The size of the saved document that a task opened, if it opened one.
static STORED: AtomicUsize = AtomicUsize::new(0);

/// Runs the measured part of a task. What it returns is dropped outside the measurement.
fn timed<T>(work: impl FnOnce() -> T) -> T {
    println!("start");
    let start = Instant::now();
    let out = std::hint::black_box(work());
    let elapsed = start.elapsed();
    println!("time {}", elapsed.as_nanos());
    out
}

fn main() {
    let args: Vec<String> = std::env::args().collect();
    let [_, peer, task, workload] = &args[..] else {
        eprintln!("usage: xtxp-bench-peers yrs|loro TASK WORKLOAD");
        std::process::exit(2);
    };
    let input = input::Input(workload.clone());
    for (run, _) in std::io::stdin().lines().enumerate() {
        let check = match (peer.as_str(), task.strip_prefix("shared-"), task.strip_prefix("open")) {
            ("yrs", Some(task), _) => yrs_shared::run(task, &input),
            ("yrs", _, Some(form)) => lives::open(yrs_lives::Saved::named(form), &input),
            ("yrs", ..) => yrs_tasks::run(task, &input),
            ("loro", Some(task), _) => loro_shared::run(task, &input),
            ("loro", _, Some(form)) => lives::open(loro_lives::Saved::named(form), &input),
            ("loro", ..) => loro_tasks::run(task, &input),
            _ => panic!("unknown peer {peer}"),
        };
        if run == 0 {
            let value = check();
            println!("result {} 0 {} {value}", heap::held_by(check), STORED.load(Relaxed));
        }
    }
}
