//! The interface between a mode and the scheduler.

use eyes_mask::Masked;
use eyes_model::Prompt;

/// One prompt, and the validation of its answer.
pub trait Question: Sized + Send {
    /// What a usable answer is parsed to.
    type Output: Send;

    fn build_prompt(&self) -> Prompt;

    fn validate_answer(&self, answer: &Masked) -> Validation<Self::Output>;

    /// Returns two smaller questions that together ask the same, if this one can be divided.
    fn bisect_question(&self) -> Option<[Self; 2]> {
        None
    }
}

/// The result of validating an answer.
pub enum Validation<T> {
    /// The answer passed every check, and can be cached.
    Passed(T),
    /// The answer is usable, and its errors are marked in `T`.
    Flawed(T),
    /// The answer is unusable, and the model gets one more request with `feedback`. If that answer is also unusable, the
    /// question's input is unread for `reason`.
    Retry { feedback: Masked, reason: Masked },
    /// The answer is unusable, and the question's input is unread for the contained reason.
    Unusable(Masked),
}

impl<T> Validation<T> {
    /// Rejects an answer that cites only lines that were not shown, which is no evidence that the input was read.
    pub fn reject_unknown_refs() -> Self {
        Self::Retry {
            feedback: "none of its labels is in the text above".into(),
            reason: "the model's answer cited no line that it was shown".into(),
        }
    }
}

/// A question with its output, or with the reason why its input is unread.
pub type QuestionResult<Q> = (Q, Result<<Q as Question>::Output, Masked>);

/// Divides `items`, in order, into the fewest batches of at most `capacity`, and makes them similar in size.
pub fn split_into_even_batches<T>(items: Vec<T>, capacity: usize, measure_size: impl Fn(&T) -> usize) -> Vec<Vec<T>> {
    let sizes: Vec<usize> = items.iter().map(measure_size).collect();
    let total_size: usize = sizes.iter().sum();
    let target_size = total_size.div_ceil(total_size.div_ceil(capacity.max(1)).max(1));
    let mut batches: Vec<Vec<T>> = Vec::new();
    let mut batch_size = 0;
    for (item, size) in items.into_iter().zip(sizes) {
        match batches.last_mut().filter(|_| batch_size < target_size && batch_size + size <= capacity) {
            Some(batch) => batch.push(item),
            None => {
                batches.push(vec![item]);
                batch_size = 0;
            }
        }
        batch_size += size;
    }
    batches
}
