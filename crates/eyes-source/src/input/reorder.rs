//! Hands the results of numbered batches from the threads that produce them to one consumer, in number order.

use std::collections::VecDeque;

use parking_lot::{Condvar, Mutex};

/// A queue of results that are inserted in any order. It bounds the input bytes of the batches that are not consumed yet.
pub struct ReorderBuffer<T> {
    state: Mutex<State<T>>,
    max_bytes: usize,
    result_inserted: Condvar,
    capacity_freed: Condvar,
}

struct State<T> {
    /// The size and the result of each reserved batch, starting with number `next_number`.
    slots: VecDeque<(usize, Option<T>)>,
    next_number: usize,
    reserved_bytes: usize,
    is_closed: bool,
}

/// Closes its buffer when it is dropped.
pub struct CloseGuard<'a, T>(&'a ReorderBuffer<T>);

impl<T> Drop for CloseGuard<'_, T> {
    fn drop(&mut self) {
        self.0.close();
    }
}

impl<T> ReorderBuffer<T> {
    /// Creates a buffer that is full when its batches have `max_bytes` or more.
    pub fn new(max_bytes: usize) -> Self {
        let state = State { slots: VecDeque::new(), next_number: 0, reserved_bytes: 0, is_closed: false };
        Self { state: state.into(), max_bytes, result_inserted: Condvar::new(), capacity_freed: Condvar::new() }
    }

    /// Whether another batch may start.
    pub fn has_capacity(&self) -> bool {
        self.state.lock().reserved_bytes < self.max_bytes
    }

    /// Blocks until another batch may start. Returns false if the buffer is closed.
    pub fn wait_for_capacity(&self) -> bool {
        let mut state = self.state.lock();
        self.capacity_freed.wait_while(&mut state, |state| !state.is_closed && state.reserved_bytes >= self.max_bytes);
        !state.is_closed
    }

    /// Adds the slot of the next batch, which has `byte_count` bytes. Batches are numbered from 0 in the order of calls.
    pub fn reserve_slot(&self, byte_count: usize) {
        let mut state = self.state.lock();
        state.slots.push_back((byte_count, None));
        state.reserved_bytes += byte_count;
    }

    /// Stores the `result` of the reserved batch `number`.
    pub fn insert(&self, number: usize, result: T) {
        let mut state = self.state.lock();
        let index = number - state.next_number;
        state.slots[index].1 = Some(result);
        self.result_inserted.notify_one();
    }

    /// Removes the next result, unless it is not ready or the buffer is closed.
    pub fn pop(&self) -> Option<T> {
        let mut state = self.state.lock();
        let is_closed = state.is_closed;
        let (byte_count, result) = state.slots.pop_front_if(|(_, result)| result.is_some() && !is_closed)?;
        state.next_number += 1;
        state.reserved_bytes -= byte_count;
        self.capacity_freed.notify_one();
        result
    }

    /// Blocks until the next result is ready or the buffer is closed. Returns false at once if no batch is reserved.
    pub fn wait_for_result(&self) -> bool {
        let mut state = self.state.lock();
        self.result_inserted.wait_while(&mut state, |state| {
            !state.is_closed && state.slots.front().is_some_and(|(_, result)| result.is_none())
        });
        !state.slots.is_empty()
    }

    /// Wakes all waiting threads. No result is returned from now on.
    pub fn close(&self) {
        self.state.lock().is_closed = true;
        self.result_inserted.notify_all();
        self.capacity_freed.notify_all();
    }

    /// Whether [`Self::close`] has been called.
    pub fn is_closed(&self) -> bool {
        self.state.lock().is_closed
    }

    /// Returns a guard that closes the buffer.
    pub fn close_on_drop(&self) -> CloseGuard<'_, T> {
        CloseGuard(self)
    }
}

#[cfg(test)]
mod tests {
    use super::ReorderBuffer;

    #[test]
    fn returns_results_in_order_and_frees_capacity() {
        let buffer = ReorderBuffer::new(10);
        buffer.reserve_slot(4);
        buffer.reserve_slot(6);
        buffer.insert(1, "second");
        assert_eq!((buffer.pop(), buffer.has_capacity()), (None, false));
        std::thread::scope(|scope| {
            scope.spawn(|| buffer.insert(0, "first"));
            assert!(buffer.wait_for_result());
        });
        assert_eq!([buffer.pop(), buffer.pop(), buffer.pop()], [Some("first"), Some("second"), None]);
        assert!(buffer.wait_for_capacity() && !buffer.wait_for_result());
    }

    #[test]
    fn wakes_producer_and_withholds_results_when_closed() {
        let buffer = ReorderBuffer::new(1);
        buffer.reserve_slot(1);
        buffer.insert(0, ());
        std::thread::scope(|scope| {
            let producer = scope.spawn(|| buffer.wait_for_capacity());
            drop(buffer.close_on_drop());
            assert!(!producer.join().unwrap());
        });
        assert_eq!(buffer.pop(), None);
    }
}
