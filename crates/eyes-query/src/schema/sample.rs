//! The first records of each part, from which columns and their types are inferred.

use std::ops::ControlFlow;

use eyes_log::field::{ColumnStats, FieldName, FieldReader};

use crate::dataset::{Dataset, QueryInput, SourceRecord};

const MAX_RECORDS_PER_PART: usize = 1000;
const MAX_BYTES_PER_PART: usize = 200 << 10;
const MAX_TOTAL_BYTES: usize = 8 << 20;

pub struct PartSample {
    pub records: Vec<String>,
    /// Whether `records` holds every record of the part.
    pub is_complete: bool,
}

impl<I: QueryInput> Dataset<'_, I> {
    pub(crate) fn read_samples(&self) -> Result<Vec<PartSample>, I::Error> {
        let max_bytes = MAX_BYTES_PER_PART.min(MAX_TOTAL_BYTES / self.parts.len().max(1));
        let mut samples = Vec::new();
        for part in &self.parts {
            let mut records = Vec::new();
            let mut byte_count = 0;
            let copy_record = |block: &mut Vec<String>, record: &SourceRecord<'_>| {
                block.extend(
                    (block.len() <= MAX_RECORDS_PER_PART).then(|| record.field_text.unwrap_or_default().to_owned()),
                );
            };
            let flow = self.walk_records(part, &part.lines, false, copy_record, |block| {
                block.into_iter().try_for_each(|text| {
                    if records.len() == MAX_RECORDS_PER_PART || byte_count > max_bytes {
                        return ControlFlow::Break(());
                    }
                    byte_count += text.len();
                    records.push(text);
                    ControlFlow::Continue(())
                })
            })?;
            samples.push(PartSample { records, is_complete: flow.is_continue() });
        }
        Ok(samples)
    }

    /// Returns, for each part and each of `names`, the statistics of the values in `samples`.
    pub(crate) fn count_sampled_values(&self, samples: &[PartSample], names: &[FieldName]) -> Vec<Vec<ColumnStats>> {
        let by_part = self.parts.iter().zip(samples).map(|(part, sample)| {
            let mut counter = ValueCounter::default();
            counter.stats.resize_with(names.len(), ColumnStats::default);
            sample.records.iter().for_each(|text| counter.add_record(names, text, self.get_format(part)));
            counter.stats
        });
        by_part.collect()
    }

    /// Returns, for each part and each of `names`, the statistics of all values.
    pub(crate) fn count_all_values(&self, names: &[FieldName]) -> Result<Vec<Vec<ColumnStats>>, I::Error> {
        let mut by_part = Vec::new();
        for part in &self.parts {
            let mut totals = vec![ColumnStats::default(); names.len()];
            let _ = self.walk_records(
                part,
                &part.lines,
                false,
                |counter: &mut ValueCounter, record| {
                    counter.add_record(names, record.field_text.unwrap_or_default(), record.format)
                },
                |counter| {
                    totals.iter_mut().zip(&counter.stats).for_each(|(total, stats)| total.merge(stats));
                    ControlFlow::Continue(())
                },
            )?;
            by_part.push(totals);
        }
        Ok(by_part)
    }
}

#[derive(Default)]
struct ValueCounter {
    reader: FieldReader,
    stats: Vec<ColumnStats>,
}

impl ValueCounter {
    fn add_record(&mut self, names: &[FieldName], text: &str, format: &eyes_log::LogFormat) {
        self.stats.resize_with(names.len(), ColumnStats::default);
        let mut fields = self.reader.read(text, format);
        for (name, stats) in names.iter().zip(&mut self.stats) {
            fields.visit_values(name, &mut |value| stats.add(name, &value));
        }
    }
}
