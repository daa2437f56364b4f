//! Starts an app and talks to it as a signed-up user.

use std::sync::LazyLock;

use clap::ValueEnum;
use fencepost_practice::{App, Fault, Options};
use reqwest::multipart::{Form, Part};
use reqwest::{Client, Method, RequestBuilder, redirect};
use serde_json::{Value, json};

pub const EMAIL: &str = "ada@example.com";
pub const PASSWORD: &str = "correct horse battery";
pub const MAX_UPLOAD: usize = 100_000;

/// Shared because it is slow to build. It keeps no connections, as each test has its own runtime.
static CLIENT: LazyLock<Client> = LazyLock::new(|| {
    let client = Client::builder()
        .no_proxy()
        .redirect(redirect::Policy::none());
    client.pool_max_idle_per_host(0).build().unwrap()
});

/// `faults` holds names separated by spaces, and is empty for the healthy app.
pub fn options(faults: &str) -> Options {
    Options {
        port: 0,
        max_upload: MAX_UPLOAD as u64,
        faults: faults
            .split_whitespace()
            .map(|name| Fault::from_str(name, false).unwrap())
            .collect(),
        ..Options::default()
    }
}

pub struct Reply {
    pub status: u16,
    pub text: String,
    pub json: Value,
}

impl Reply {
    pub async fn to(request: RequestBuilder) -> Self {
        let response = request.send().await.unwrap();
        let (status, text) = (response.status().as_u16(), response.text().await.unwrap());
        Self {
            status,
            json: serde_json::from_str(&text).unwrap_or_default(),
            text,
        }
    }

    pub fn field(&self, name: &str) -> String {
        self.json[name].as_str().expect(&self.text).to_owned()
    }
}

pub struct Session {
    pub app: App,
    pub token: String,
}

impl Session {
    pub async fn with(faults: &str) -> Self {
        Self::start(options(faults)).await
    }

    pub async fn start(options: Options) -> Self {
        let mut session = Self {
            app: App::start(options).await.unwrap(),
            token: String::new(),
        };
        session.token = session.sign_up(EMAIL, PASSWORD).await.field("access_token");
        session
    }

    pub fn anonymous(&self, method: Method, path: &str) -> RequestBuilder {
        CLIENT.request(method, self.app.url() + path)
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.anonymous(method, path).bearer_auth(&self.token)
    }

    pub async fn get(&self, path: &str) -> Reply {
        Reply::to(self.request(Method::GET, path)).await
    }

    pub async fn post(&self, path: &str, body: Value) -> Reply {
        Reply::to(self.request(Method::POST, path).json(&body)).await
    }

    pub async fn sign_up(&self, email: &str, password: &str) -> Reply {
        self.post(
            "/auth/register",
            json!({ "email": email, "password": password }),
        )
        .await
    }

    pub async fn log_in(&self, email: &str, password: &str) -> Reply {
        self.post(
            "/auth/login",
            json!({ "email": email, "password": password }),
        )
        .await
    }

    pub async fn delete_account(&self, password: &str) -> Reply {
        Reply::to(
            self.request(Method::DELETE, "/me")
                .json(&json!({ "password": password })),
        )
        .await
    }

    /// The path of a new night.
    pub async fn night(&self) -> String {
        format!(
            "/nights/{}",
            self.post("/nights", json!({})).await.field("id")
        )
    }

    pub async fn add_events(&self, night: &str, count: usize) -> Reply {
        let events = vec![json!({ "kind": "woke" }); count];
        self.post(&format!("{night}/events"), json!({ "events": events }))
            .await
    }

    pub async fn upload(&self, name: &str, size: usize) -> Reply {
        self.upload_part(Part::bytes(vec![b'a'; size]).file_name(name.to_owned()))
            .await
    }

    pub async fn upload_part(&self, part: Part) -> Reply {
        Reply::to(
            self.request(Method::POST, "/files")
                .multipart(Form::new().part("file", part)),
        )
        .await
    }
}
