//! Makes threads that work on numbered batches run one step of that work in number order.

use parking_lot::{Condvar, Mutex, MutexGuard};

#[derive(Default)]
pub struct Sequencer {
    next_number: Mutex<usize>,
    advanced: Condvar,
}

/// One batch's position in the sequence. Dropping it advances the sequence, so that a failed batch blocks no other.
pub struct Ticket<'a> {
    sequencer: &'a Sequencer,
    number: usize,
}

impl Sequencer {
    /// Numbers start at 0, and each is used once.
    pub fn issue_ticket(&self, number: usize) -> Ticket<'_> {
        Ticket { sequencer: self, number }
    }
}

impl Ticket<'_> {
    /// Runs `step` after the steps of all earlier batches.
    pub fn run_in_order<T>(self, step: impl FnOnce() -> T) -> T {
        drop(self.wait_for_predecessors());
        step()
    }

    fn wait_for_predecessors(&self) -> MutexGuard<'_, usize> {
        let mut next_number = self.sequencer.next_number.lock();
        self.sequencer.advanced.wait_while(&mut next_number, |next_number| *next_number != self.number);
        next_number
    }
}

impl Drop for Ticket<'_> {
    fn drop(&mut self) {
        *self.wait_for_predecessors() += 1;
        self.sequencer.advanced.notify_all();
    }
}
