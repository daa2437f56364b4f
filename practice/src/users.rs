//! Users, their passwords, and how a request shows whose it is.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use axum::extract::FromRequestParts;
use axum::http::StatusCode;
use axum::http::request::Parts;
use axum_extra::headers::authorization::Bearer;
use axum_extra::headers::{Authorization, HeaderMapExt};
use rusqlite::{Connection, OptionalExtension, Row};
use serde::{Deserialize, Serialize};
use sha2::Sha256;

use crate::diary::Diary;
use crate::lockout::{LoginAttempt, Password};
use crate::refusal::{Refusal, Result};
use crate::rules::Rules;
use crate::token::{Claims, unix_seconds};
use crate::{Defect, Limit, store};

const ADMIN_EMAIL: &str = "admin@example.com";
const ADMIN_PASSWORD: &str = "keeper-of-the-diary";
const MAX_EMAIL_BYTES: usize = 254;
/// Far too few for real passwords, but quick even in a debug build.
const HASH_ROUNDS: u32 = 16;

#[derive(Deserialize)]
pub(crate) struct Credentials {
    pub(crate) email: String,
    pub(crate) password: String,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Role {
    Member,
    Admin,
}

impl Role {
    pub(crate) fn named(name: &str) -> Self {
        if name == "admin" {
            Self::Admin
        } else {
            Self::Member
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Member => "member",
            Self::Admin => "admin",
        }
    }
}

#[derive(Serialize)]
pub(crate) struct User {
    pub(crate) id: String,
    pub(crate) email: String,
    pub(crate) role: Role,
    #[serde(skip)]
    hash: [u8; 32],
    /// The id of the token that the request came with.
    #[serde(skip)]
    pub(crate) token_id: String,
}

impl User {
    pub(crate) fn create(
        db: &Connection,
        rules: &Rules,
        email: &str,
        password: &str,
        role: Role,
    ) -> rusqlite::Result<Self> {
        let id = store::new_id(db)?;
        let row = (
            &id,
            email.to_lowercase(),
            role.name(),
            hash(password, &id, rules),
        );
        db.query_row(
            "INSERT INTO users VALUES (?, ?, ?, ?) RETURNING *",
            row,
            Self::from_row,
        )
    }

    pub(crate) fn all(db: &Connection) -> rusqlite::Result<Vec<Self>> {
        db.prepare("SELECT * FROM users ORDER BY rowid")?
            .query_map([], Self::from_row)?
            .collect()
    }

    pub(crate) fn with_email(db: &Connection, email: &str) -> rusqlite::Result<Option<Self>> {
        db.query_row(
            "SELECT * FROM users WHERE email = ?",
            [email.to_lowercase()],
            Self::from_row,
        )
        .optional()
    }

    pub(crate) fn with_token(diary: &Diary, token: &str) -> Result<Self> {
        let claims = diary.signer.verify(token, SystemTime::now(), &diary.rules);
        let claims = claims.ok_or_else(Refusal::signed_out)?;
        let db = diary.db.lock();
        let sql = "SELECT * FROM users WHERE id = ? AND ? NOT IN (SELECT token_id FROM logouts)";
        let found = db.query_row(sql, [&claims.sub, &claims.jti], Self::from_row);
        let user = found.optional()?.ok_or_else(Refusal::signed_out)?;
        let is_current = claims.changes == user.password_changes(&db)?
            || diary.rules.has(Defect::PasswordChangeKeepsTokens);
        let token_id = claims.jti;
        (is_current.then_some(Self { token_id, ..user })).ok_or_else(Refusal::signed_out)
    }

    pub(crate) fn with_id(db: &Connection, id: &str) -> rusqlite::Result<Self> {
        db.query_row("SELECT * FROM users WHERE id = ?", [id], Self::from_row)
    }

    pub(crate) fn new_token(&self, diary: &Diary, lifetime: Duration) -> rusqlite::Result<String> {
        let db = diary.db.lock();
        Ok(diary.signer.issue(&Claims {
            sub: self.id.clone(),
            exp: unix_seconds(SystemTime::now() + lifetime),
            jti: store::new_id(&db)?,
            changes: self.password_changes(&db)?,
        }))
    }

    /// This ends every token that the user has.
    pub(crate) fn set_password(&self, diary: &Diary, password: &str) -> rusqlite::Result<()> {
        let (db, hash) = (diary.db.lock(), hash(password, &self.id, &diary.rules));
        db.execute("UPDATE users SET hash = ? WHERE id = ?", (hash, &self.id))?;
        db.execute("INSERT INTO password_changes VALUES (?)", [&self.id])
            .map(drop)
    }

    fn password_changes(&self, db: &Connection) -> rusqlite::Result<i64> {
        let sql = "SELECT count(*) FROM password_changes WHERE user_id = ?";
        db.query_row(sql, [&self.id], |row| row.get(0))
    }

    /// Checks a login against the password and both lockouts.
    pub(crate) fn log_in(diary: &Diary, given: &Credentials, address: IpAddr) -> Result<Self> {
        check_email(&given.email)?;
        log_credentials(diary, "login", &given.email, &given.password);
        let known = Self::with_email(&diary.db.lock(), &given.email)?;
        // An unknown email costs a hash too, or the time taken would tell who has an account.
        let salt = known.as_ref().map_or("", |user| &user.id);
        let hash = hash(&given.password, salt, &diary.rules);
        let user = known.filter(|user| user.hash == hash);
        let attempt = LoginAttempt {
            email: &given.email,
            address,
            password: user.as_ref().map_or(Password::Wrong, |_| Password::Right),
            at: Instant::now(),
        };
        diary
            .lockout
            .lock()
            .judge(&attempt, &diary.rules, |limit, number| {
                diary.note(limit, number)
            })?;
        user.ok_or_else(|| Refusal::new(StatusCode::UNAUTHORIZED, "wrong email or password"))
    }

    pub(crate) fn has_password(&self, password: &str, rules: &Rules) -> bool {
        self.hash == hash(password, &self.id, rules)
    }

    pub(crate) fn is_seeded(&self) -> bool {
        self.email == ADMIN_EMAIL
    }

    fn from_row(row: &Row<'_>) -> rusqlite::Result<Self> {
        Ok(Self {
            id: row.get("id")?,
            email: row.get("email")?,
            role: Role::named(&row.get::<_, String>("role")?),
            hash: row.get("hash")?,
            token_id: String::new(),
        })
    }
}

/// A handler that takes a `User` needs a bearer token.
impl FromRequestParts<Arc<Diary>> for User {
    type Rejection = Refusal;

    async fn from_request_parts(request: &mut Parts, diary: &Arc<Diary>) -> Result<Self> {
        let bearer = request.headers.typed_get::<Authorization<Bearer>>();
        Self::with_token(diary, bearer.ok_or_else(Refusal::signed_out)?.token())
    }
}

pub(crate) fn seed_admin(db: &Connection, rules: &Rules) -> rusqlite::Result<()> {
    if User::with_email(db, ADMIN_EMAIL)?.is_none() {
        User::create(db, rules, ADMIN_EMAIL, ADMIN_PASSWORD, Role::Admin)?;
    }
    Ok(())
}

/// Deliberately loose: nothing is ever sent to the address.
pub(crate) fn check_email(email: &str) -> Result<()> {
    let plain = |part: &str| {
        !part.is_empty()
            && !part.contains(|c: char| c == '@' || c.is_whitespace() || c.is_control())
    };
    match email.split_once('@') {
        Some((name, host)) if plain(name) && plain(host) && email.len() <= MAX_EMAIL_BYTES => {
            Ok(())
        }
        _ => Err(Refusal::invalid("not an email address")),
    }
}

pub(crate) fn log_credentials(diary: &Diary, action: &str, email: &str, password: &str) {
    let shown = if diary.rules.has(Defect::LogPasswords) {
        password
    } else {
        "[hidden]"
    };
    diary
        .log
        .line(&format!("{action} email={email} password={shown:?}"));
}

/// The user's id is random, so it serves as the salt.
fn hash(password: &str, user_id: &str, rules: &Rules) -> [u8; 32] {
    let password = rules.kept_text(Limit::Password, password);
    pbkdf2::pbkdf2_hmac_array::<Sha256, 32>(password.as_bytes(), user_id.as_bytes(), HASH_ROUNDS)
}
