use std::sync::{Arc, Mutex};
use std::time::Duration;

use eyes_mask::Masked;
use eyes_mock::{Call, Flavor, MODEL, Mock, Model, Reply, Setup};
use eyes_model::{
    Alias, Answer, ApiKey, CancellationToken, Http, Ledger, Limits, ModelClient, OpenRouter, Prompt, PromptError,
    SetupError, Spend,
};
use tokio::task::JoinSet;

pub const KEY: &str = "key-of-this-test";

/// A ledger that records each reservation and its settlement.
pub struct TestLedger {
    budget: f64,
    entries: Mutex<Vec<(f64, Option<Spend>)>>,
}

impl TestLedger {
    pub fn with_budget(budget: f64) -> Self {
        Self { budget, entries: Mutex::default() }
    }

    /// Returns the cost of each attempt, and asserts that each was settled within its reservation.
    pub fn list_costs(&self) -> Vec<Option<f64>> {
        let cost = |(reserved, spend): &(f64, Option<Spend>)| {
            let cost = spend.expect("settled").cost_usd;
            assert!(cost.unwrap_or(0.0) <= *reserved, "spent {cost:?} of {reserved}");
            cost
        };
        self.entries.lock().unwrap().iter().map(cost).collect()
    }
}

impl Ledger for TestLedger {
    fn reserve_cost(&self, _model: &str, worst_case_usd: f64) -> Result<i64, eyes_model::LedgerError> {
        let mut entries = self.entries.lock().unwrap();
        let used: f64 =
            entries.iter().map(|(reserved, spend)| spend.and_then(|spend| spend.cost_usd).unwrap_or(*reserved)).sum();
        if used + worst_case_usd > self.budget {
            return Err("over budget".into());
        }
        entries.push((worst_case_usd, None));
        Ok(entries.len() as i64 - 1)
    }

    fn settle_reservation(&self, reservation: i64, spend: Spend) {
        let earlier = self.entries.lock().unwrap()[reservation as usize].1.replace(spend);
        assert_eq!(earlier, None, "settled twice");
    }
}

pub fn create_prompt() -> Prompt {
    let user = "L1| 08:14:01 INFO started\nL2| 08:14:09 ERROR disk full\n\nTask: errors".into();
    Prompt { system: "Point at lines.".into(), user, max_tokens: 4096, json_schema: None }
}

pub fn create_long_prompt() -> Prompt {
    Prompt { user: Masked::join(["L1| 08:14:01 INFO upload started"; 300], "\n"), ..create_prompt() }
}

pub fn create_limits() -> Limits {
    Limits { initial_backoff: Duration::from_millis(1), ..Limits::default() }
}

pub fn connect_account(mock: &Mock) -> OpenRouter {
    OpenRouter::new(&Http::default(), Some(&mock.url()), Some(ApiKey::new("KEY", KEY).unwrap())).unwrap()
}

pub async fn create_client(mock: &Mock, alias: &Alias, limits: Limits) -> ModelClient {
    let account = connect_account(mock);
    ModelClient::from_openrouter(alias, &account, &account.fetch_catalogue().await.unwrap(), limits).unwrap()
}

/// Returns an alias of the default model at the custom server `mock`.
pub fn create_alias(mock: &Mock) -> Alias {
    Alias { base_url: Some(mock.url()), ..Alias::from_ids([MODEL]) }
}

pub async fn connect_client(alias: &Alias) -> Result<ModelClient, SetupError> {
    ModelClient::from_custom_server(alias, &Http::default(), None, create_limits()).await
}

/// Starts a mock of OpenRouter with the models `a/first` and `a/second`, and creates a client for both.
pub async fn start_two_model_mock(
    limits: Limits,
    answer: impl Fn(&Call) -> Reply + Send + Sync + 'static,
) -> (Mock, ModelClient) {
    let ids = ["a/first", "a/second"];
    let mock = Setup::new(Flavor::OpenRouter).with_models(ids.map(Model::new)).start(answer);
    let client = create_client(&mock, &Alias::from_ids(ids), limits).await;
    (mock, client)
}

/// Returns the result and the cost of each attempt.
pub async fn send_prompt(client: &ModelClient, prompt: &Prompt) -> (Result<Answer, PromptError>, Vec<Option<f64>>) {
    let ledger = TestLedger::with_budget(1.0);
    (client.send_prompt(prompt, &ledger, &CancellationToken::new()).await, ledger.list_costs())
}

/// Sends `count` prompts concurrently, and returns the number of answers.
pub async fn count_concurrent_answers(client: ModelClient, ledger: TestLedger, count: usize) -> usize {
    let shared = Arc::new((client, ledger));
    let mut tasks = JoinSet::new();
    for _ in 0..count {
        let shared = Arc::clone(&shared);
        tasks.spawn(async move { shared.0.send_prompt(&create_prompt(), &shared.1, &CancellationToken::new()).await });
    }
    tasks.join_all().await.into_iter().flatten().count()
}

pub fn list_called_models(mock: &Mock) -> Vec<String> {
    mock.calls().iter().map(|call| call.model().to_owned()).collect()
}

#[track_caller]
pub fn assert_contains(text: impl ToString, part: &str) {
    let text = text.to_string();
    assert!(text.contains(part), "{part:?} is not in {text:?}");
}
