//! A job's states in the store: running, then finished or interrupted.

use eyes_mask::Masked;
use rusqlite::{OptionalExtension, params};

use crate::database::read_count;
use crate::error::{Result, StoreError};
use crate::format::{self, StoredExcerptChunk, StoredJob};
use crate::store::{Store, compress_entry, insert_entry, serialize_json};
use crate::time::{format_utc_day, read_clock_ms};

/// The state of a job in the store.
pub enum JobState {
    Running {
        progress: String,
    },
    /// Its process ended before it did.
    Interrupted,
    Finished(Box<StoredJob>),
}

/// The numbers of jobs and checked items of one model.
#[derive(Debug, Clone, Default)]
pub struct ModelTally {
    /// Empty for jobs that used no model.
    pub model: String,
    pub job_count: u64,
    pub passed_check_count: u64,
    pub failed_check_count: u64,
}

impl Store {
    /// Registers job `id` as running in this process.
    pub fn begin_job(&self, id: &str) -> Result<()> {
        let results = self.results()?;
        self.acquire_process_lock()?;
        let insert = "INSERT INTO running (id, owner, started) VALUES (?, ?, ?)";
        results.run(|db| db.prepare_cached(insert)?.execute(params![id, self.process_id, read_clock_ms()])).map(drop)
    }

    /// Publishes `progress`, and returns whether another process has requested cancellation.
    pub fn report_progress(&self, id: &str, progress: &Masked) -> Result<bool> {
        let update = "UPDATE running SET progress = ? WHERE id = ? RETURNING cancel";
        let is_cancelled =
            self.results()?.run(|db| db.query_row(update, [progress.as_str(), id], |row| row.get(0)).optional())?;
        Ok(is_cancelled.unwrap_or(false))
    }

    /// Requests that the process which runs job `id` cancel it.
    pub fn request_cancellation(&self, id: &str) -> Result<()> {
        self.results()?.run(|db| db.execute("UPDATE running SET cancel = 1 WHERE id = ?", [id])).map(drop)
    }

    /// Stores `job` and the `chunks` of its text, ends its registration as running, and adds `tally` to today's counts.
    pub fn finish_job(
        &self,
        job: &StoredJob,
        chunks: impl Iterator<Item = StoredExcerptChunk>,
        tally: &ModelTally,
    ) -> Result<()> {
        let mut entries: Vec<_> = chunks
            .enumerate()
            .map(|(index, chunk)| (format_chunk_key(&job.id, index), compress_entry(&serialize_json(&chunk))))
            .collect();
        entries.push((format!("job/{}", job.id), compress_entry(&serialize_json(job))));
        let byte_count: usize = entries.iter().map(|(_, data)| data.len()).sum();
        self.results()?.run_transaction(|db| {
            // Eviction happens while this job still counts as running, so that it keeps its own stored input.
            self.retention.evict_entries(db, byte_count as i64, |owner| self.is_process_alive(owner))?;
            entries.iter().try_for_each(|(key, data)| insert_entry(db, key, data))?;
            db.prepare_cached("DELETE FROM running WHERE id = ?")?.execute([job.id.as_str()])?;
            let mut upsert = db.prepare_cached(
                "INSERT INTO tally VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT DO UPDATE
                 SET jobs = jobs + ?3, checks_ok = checks_ok + ?4, checks_bad = checks_bad + ?5",
            )?;
            let counts = [tally.job_count, tally.passed_check_count, tally.failed_check_count].map(u64::cast_signed);
            upsert.execute(params![format_utc_day(), tally.model, counts[0], counts[1], counts[2]]).map(drop)
        })
    }

    /// Loads job `id`, migrating it to the current format.
    pub fn load_job(&self, id: &str) -> Result<JobState> {
        let select = "SELECT owner, progress FROM running WHERE id = ?";
        let running: Option<(Option<String>, String)> =
            self.results()?.run(|db| db.query_row(select, [id], |row| Ok((row.get(0)?, row.get(1)?))).optional())?;
        let unfinished = running.map(|(owner, progress)| match owner {
            Some(owner) if self.is_process_alive(&owner) => JobState::Running { progress },
            _ => JobState::Interrupted,
        });
        // The finished entry is read last, as the job may have finished meanwhile.
        match self.get_bytes(&format!("job/{id}"))? {
            Some(json) => Ok(JobState::Finished(format::parse_job(id, &json)?.into())),
            None => unfinished.ok_or_else(|| StoreError::UnknownJob(id.into())),
        }
    }

    /// Loads chunk `index` of the text of job `id`, unless retention has evicted it.
    pub fn load_excerpt_chunk(&self, id: &str, index: usize) -> Result<Option<StoredExcerptChunk>> {
        self.get(&format_chunk_key(id, index))
    }

    /// Returns the counts by model, for one UTC `day` or for all days.
    pub fn read_model_counts(&self, day: Option<&str>) -> Result<Vec<ModelTally>> {
        let select = "SELECT model, sum(jobs), sum(checks_ok), sum(checks_bad) FROM tally
                      WHERE ?1 IS NULL OR day = ?1 GROUP BY model";
        self.results()?.run(|db| db.prepare(select)?.query_map([day], read_model_counts_row)?.collect())
    }

    /// Makes this process's unfinished jobs count as interrupted. It is called before the process exits.
    pub fn release_process_lock(&self) {
        self.process_lock.lock().take();
    }

    fn acquire_process_lock(&self) -> Result<()> {
        let mut process_lock = self.process_lock.lock();
        if process_lock.is_none() {
            *process_lock = self.locks.try_lock(&self.process_id)?;
        }
        Ok(())
    }

    fn is_process_alive(&self, process_id: &str) -> bool {
        process_id == self.process_id || matches!(self.locks.try_lock(process_id), Ok(None))
    }
}

fn format_chunk_key(id: &str, index: usize) -> String {
    format!("excerpt/{id}/{index}")
}

fn read_model_counts_row(row: &rusqlite::Row<'_>) -> rusqlite::Result<ModelTally> {
    Ok(ModelTally {
        model: row.get(0)?,
        job_count: read_count(row, 1)?,
        passed_check_count: read_count(row, 2)?,
        failed_check_count: read_count(row, 3)?,
    })
}
