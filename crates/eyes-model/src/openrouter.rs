//! An OpenRouter account: its key, its catalogue and its spending limit.

use serde_json::Value;
use url::Url;

use crate::base_url::{UrlError, is_loopback, join_path, parse_base_url};
use crate::catalogue::Catalogue;
use crate::error::{OPENROUTER_KEY_VARIABLE, SetupError};
use crate::http::{ApiKey, Connection, Http, JsonResponse};
use crate::json::parse_usd;
use crate::server_error::ServerError;

const DEFAULT_URL: &str = "https://openrouter.ai/api/v1";

/// A connection to OpenRouter. The OpenRouter key is sent through this type only.
#[derive(Clone)]
pub struct OpenRouter {
    pub(crate) base_url: Url,
    pub(crate) connection: Connection,
}

/// The response of `/key`, without its `label`, which contains part of the key.
#[derive(Debug, Clone, PartialEq)]
pub struct KeyStatus {
    /// The spending limit in USD, or `None` if there is none.
    pub limit: Option<f64>,
    /// The unspent part of `limit`, in USD.
    pub remaining: Option<f64>,
    /// `daily`, `weekly` or `monthly`.
    pub reset_period: Option<String>,
    /// The time at which the key expires.
    pub expires_at: Option<String>,
    /// Whether it is a management key, which cannot call a model.
    pub is_management_key: bool,
}

impl OpenRouter {
    /// Creates the connection. `url` overrides the public address. Without `key`, only the catalogue can be fetched.
    pub fn new(http: &Http, url: Option<&str>, key: Option<ApiKey>) -> Result<Self, SetupError> {
        let base_url = Self::parse_url(url.unwrap_or(DEFAULT_URL))?;
        Ok(Self { connection: http.create_connection(&base_url, key)?, base_url })
    }

    /// Parses an override of OpenRouter's address, which must use TLS or be on loopback.
    pub fn parse_url(url: &str) -> Result<Url, SetupError> {
        let url = parse_base_url(url).map_err(SetupError::InvalidOpenRouterUrl)?;
        if url.scheme() != "https" && !is_loopback(&url) {
            return Err(SetupError::InvalidOpenRouterUrl(UrlError::Unencrypted));
        }
        Ok(url)
    }

    /// Fetches the zero-retention endpoints, the models and, with a key, the models that the account allows.
    pub async fn fetch_catalogue(&self) -> Result<Catalogue, SetupError> {
        let (endpoints, models, account_models) =
            tokio::join!(self.fetch_json("endpoints/zdr"), self.fetch_json("models"), self.fetch_account_models());
        Ok(Catalogue::from_lists(&endpoints?, &models?, account_models.as_ref()))
    }

    /// Fetches the key's spending limit.
    pub async fn fetch_key_status(&self) -> Result<KeyStatus, SetupError> {
        let key = &self.fetch_json("key").await?["data"];
        Ok(KeyStatus {
            limit: parse_usd(&key["limit"]),
            remaining: key["limit_remaining"].as_f64(),
            reset_period: key["limit_reset"].as_str().map(str::to_owned),
            expires_at: key["expires_at"].as_str().map(str::to_owned),
            is_management_key: key["is_management_key"] == true,
        })
    }

    async fn fetch_account_models(&self) -> Option<Value> {
        self.connection.key.as_ref()?;
        self.fetch_json("models/user").await.ok()
    }

    async fn fetch_json(&self, path: &'static str) -> Result<Value, SetupError> {
        let url = join_path(&self.base_url, path);
        match self.connection.fetch_json(url.clone(), None).await? {
            JsonResponse { status: 200, body } if !body["data"].is_null() => Ok(body),
            JsonResponse { status: 200, .. } => Err(SetupError::NotOpenRouter { url: url.into() }),
            JsonResponse { status, body } => {
                let error = ServerError::new(status, &body["error"], self.connection.key.as_ref());
                Err(SetupError::OpenRouter { path, reason: error.to_attempt_error(OPENROUTER_KEY_VARIABLE).reason })
            }
        }
    }
}
