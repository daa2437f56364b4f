//! Asks a server to go on in another protocol, with a request like any other.

use fencepost_evidence::{Answer, Route, Sent};
use fencepost_specs::{HttpVersion, Request};

use super::{
    Http, LARGEST_ORDINARY,
    failure::Failure,
    http1::{self, Http1},
    message::Message,
    reply,
    stream::Stream,
};
use crate::Framing;

impl Http {
    /// The evidence of `request`, with the headers that fencepost adds.
    pub fn describe(&self, request: &Request) -> impl Future<Output = Sent> + use<> {
        self.upgrade_message(request).to_sent()
    }

    /// Sends `request`. Gives the answer with no body, and the stream from where that would start.
    pub async fn upgrade(&self, request: &Request) -> Result<(Answer, Stream), Failure> {
        let message = self.upgrade_message(request);
        self.check(&message)?;
        self.pool.close();
        let stream = self
            .connector
            .open(&message.address.origin, HttpVersion::One)
            .await?;
        let mut connection = Http1::new(stream).await?;
        let head = http1::head(&message.method, message.address.path, &message.headers);
        let head = connection.ask(&message.method, head).await?;

        let (status, url) = (
            head.status.as_u16(),
            request.address.to_url_within(LARGEST_ORDINARY),
        );
        let mut answer = Answer::new(reply::class_of(status), Some(status.into()), String::new());
        answer.headers = reply::pairs(&head.headers);
        answer.cookies = self.cookies.store(&request.session, &url, &answer.headers);
        answer.route = Some(Route::Request {
            method: message.method,
            url,
        });
        Ok((answer, connection.into_stream()))
    }

    fn upgrade_message(&self, request: &Request) -> Message {
        let url = request.address.to_url_within(LARGEST_ORDINARY);
        let cookies = self.cookies.for_url(&request.session, &url);
        Message::new(request).completed(&cookies, Framing::Length, HttpVersion::One)
    }
}
