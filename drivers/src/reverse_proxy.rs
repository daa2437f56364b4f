//! Stands before an app on loopback, notes each request, and lets an [`Interceptor`] answer some of them.

use std::{
    cell::RefCell,
    error::Error,
    io,
    net::Ipv4Addr,
    pin::Pin,
    task::{Context, Poll},
    time::Duration,
};

use bytes::Bytes;
use fencepost_evidence::{Answer, Observation, Outcome, RelayedRequest, Sent};
use futures_util::{StreamExt, future::LocalBoxFuture, stream::FuturesUnordered};
use http::{HeaderValue, Request, Response, Version, header};
use http_body_util::{BodyExt, Either, Full, Limited};
use hyper::{body::Incoming, client, server, service::service_fn};
use hyper_util::rt::TokioIo;
use tokio::{
    io::{AsyncRead, AsyncWrite, ReadBuf},
    net::{TcpListener, TcpStream},
};
use url::Url;

use crate::http::class_of;

/// The largest request or reply that is held in memory for an interceptor.
const LARGEST_BODY: usize = 512 << 20;
const MOST_NOTED: usize = 100_000;
const MOST_CONNECTIONS: usize = 4096;
const LONGEST_ROUTE: usize = 200;

type Payload = Either<Full<Bytes>, Incoming>;
type AnyError = Box<dyn Error + Send + Sync>;

/// Answers some requests in the app's place, usually by asking the app.
pub trait Interceptor {
    /// Whether it wants the requests with this method and path. Any other is streamed through.
    fn wants(&self, method: &str, path: &str) -> bool;

    /// The reply to `request`. With none, the connection is closed.
    fn answer<'a>(
        &'a self,
        request: Request<Bytes>,
        app: &'a Upstream,
    ) -> LocalBoxFuture<'a, Option<Response<Bytes>>>;
}

/// The app behind a proxy.
#[derive(Debug)]
pub struct Upstream {
    url: Url,
}

/// A proxy that listens on a free port of 127.0.0.1.
#[derive(Debug)]
pub struct ReverseProxy {
    listener: TcpListener,
    url: Url,
    app: Upstream,
    requests: RefCell<Vec<RelayedRequest>>,
}

impl ReverseProxy {
    /// A proxy for the app at `app`, which speaks plain HTTP/1.
    pub async fn before(app: &Url) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let url = format!("http://{}{}", listener.local_addr()?, app.path());
        Ok(Self {
            url: url.parse().map_err(io::Error::other)?,
            listener,
            app: Upstream { url: app.clone() },
            requests: RefCell::default(),
        })
    }

    /// The address that stands in for the app's.
    pub fn url(&self) -> &Url {
        &self.url
    }

    /// Serves for as long as `client` takes, and gives its result and the requests that came.
    pub async fn serve_during<T>(
        &self,
        interceptor: Option<&dyn Interceptor>,
        client: impl Future<Output = T>,
    ) -> (T, Vec<RelayedRequest>) {
        let mut client = std::pin::pin!(client);
        let mut connections = FuturesUnordered::new();
        loop {
            tokio::select! {
                result = &mut client => return (result, self.requests.take()),
                Some(()) = connections.next() => {}
                accepted = self.listener.accept(), if connections.len() < MOST_CONNECTIONS => match accepted {
                    Ok((stream, _)) => connections.push(self.serve(stream, interceptor)),
                    Err(_) => tokio::time::sleep(Duration::from_millis(10)).await,
                },
            }
        }
    }

    async fn serve(&self, stream: TcpStream, interceptor: Option<&dyn Interceptor>) {
        stream.set_nodelay(true).ok();
        let service = service_fn(|request: Request<Incoming>| async move {
            let mut noted = RelayedRequest::default();
            noted.route = format!(
                "{} {:.LONGEST_ROUTE$}",
                request.method(),
                request.uri().path()
            );
            let reply = self.relay(request, interceptor).await;
            noted.status = reply.as_ref().ok().map(|it| it.status().as_u16());
            let mut requests = self.requests.borrow_mut();
            if requests.len() < MOST_NOTED {
                requests.push(noted);
            }
            reply
        });
        let mut builder = server::conn::http1::Builder::new();
        builder
            .half_close(true)
            .preserve_header_case(true)
            .auto_date_header(false);
        // A client that hangs up has harmed only itself.
        builder
            .serve_connection(TokioIo::new(stream), service)
            .await
            .ok();
    }

    async fn relay(
        &self,
        mut request: Request<Incoming>,
        interceptor: Option<&dyn Interceptor>,
    ) -> Result<Response<Payload>, AnyError> {
        // The proxy says "100 Continue" itself.
        request.headers_mut().remove(header::EXPECT);
        let mut reply = match interceptor
            .filter(|it| it.wants(request.method().as_str(), request.uri().path()))
        {
            None => self
                .app
                .exchange(request.map(Either::Right))
                .await?
                .map(Either::Right),
            Some(interceptor) => {
                let (mut head, body) = request.into_parts();
                // The interceptor must be able to read the reply.
                head.headers.remove(header::ACCEPT_ENCODING);
                let request = Request::from_parts(head, whole(body).await?);
                let reply = interceptor
                    .answer(request, &self.app)
                    .await
                    .ok_or("no answer")?;
                reply.map(|body| Either::Left(Full::new(body)))
            }
        };
        *reply.version_mut() = Version::HTTP_11;
        let headers = reply.headers_mut();
        headers.remove(header::CONNECTION);
        headers.remove("keep-alive");
        let location = headers
            .get(header::LOCATION)
            .and_then(|it| self.own_address_for(it));
        location.map(|location| headers.insert(header::LOCATION, location));
        Ok(reply)
    }

    /// A redirect to the app's own port would lead the client past the proxy.
    fn own_address_for(&self, location: &HeaderValue) -> Option<HeaderValue> {
        let [app, own] = [&self.app.url, &self.url].map(|url| url.origin().ascii_serialization());
        let rest = location.to_str().ok()?.strip_prefix(&format!("{app}/"))?;
        format!("{own}/{rest}").parse().ok()
    }
}

impl Upstream {
    /// The app's reply to `request`, whose body may have been changed.
    pub async fn send(&self, mut request: Request<Bytes>) -> Option<Response<Bytes>> {
        let size = request.body().len();
        if let Some(length) = request.headers_mut().get_mut(header::CONTENT_LENGTH) {
            *length = size.into();
        }
        let reply = self.exchange(request.map(|body| Either::Left(Full::new(body))));
        let (head, body) = reply.await.ok()?.into_parts();
        Some(Response::from_parts(head, whole(body).await.ok()?))
    }

    /// `reply` in the form that expectations are held against.
    pub fn observed(reply: &Response<Bytes>) -> Observation {
        let (status, text) = (
            reply.status().as_u16(),
            String::from_utf8_lossy(reply.body()),
        );
        let mut answer = Answer::new(class_of(status), Some(status.into()), text.into_owned());
        let headers = reply.headers().iter();
        answer.headers = headers
            .map(|(name, value)| {
                (
                    name.to_string(),
                    String::from_utf8_lossy(value.as_bytes()).into_owned(),
                )
            })
            .collect();
        Observation::new(Sent::default(), Outcome::Answer(answer), Duration::ZERO)
    }

    async fn exchange(&self, request: Request<Payload>) -> Result<Response<Incoming>, AnyError> {
        let stream = TcpStream::connect(self.url.socket_addrs(|| None)?.as_slice()).await?;
        stream.set_nodelay(true)?;
        let mut builder = client::conn::http1::Builder::new();
        let handshake = builder
            .preserve_header_case(true)
            .handshake(TokioIo::new(Persistent(stream)));
        let (mut sender, connection) = handshake.await?;
        tokio::spawn(connection);
        Ok(sender.send_request(request).await?)
    }
}

async fn whole(body: Incoming) -> Result<Bytes, AnyError> {
    Ok(Limited::new(body, LARGEST_BODY).collect().await?.to_bytes())
}

/// A stream on which writing never fails. An app may refuse an upload and hang up, and its refusal can still be read.
struct Persistent(TcpStream);

impl AsyncRead for Persistent {
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        into: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        Pin::new(&mut self.0).poll_read(cx, into)
    }
}

impl AsyncWrite for Persistent {
    fn poll_write(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        let written = Pin::new(&mut self.0).poll_write(cx, bytes);
        written.map(|result| result.or(Ok(bytes.len())))
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.0).poll_shutdown(cx)
    }
}
