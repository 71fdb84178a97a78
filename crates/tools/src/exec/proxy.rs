//! The HTTP proxy through which a script reaches the hosts that it was granted. It runs outside the sandbox, which has no other
//! way out.
//!
//! It applies the same rules as the gate does to a tool's request. A name is looked up only if it was granted, a host that is
//! not public must be named exactly, and the connection goes to the addresses that were checked.

use std::collections::BTreeMap;
use std::io;
use std::net::{IpAddr, SocketAddr};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use hyper_util::client::proxy::matcher::{Intercept, Matcher};
use jineng_action::{CallContext, Fault, Need, Permission};
use jineng_net::{is_loopback, is_private, is_public};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::{AbortHandle, JoinSet};
use url::{Position, Url};

/// Further connections wait until one of these has ended.
const MAX_CONNECTIONS: usize = 128;
/// The most hosts that are recorded for one run. A connection to any further host is refused.
const MAX_HOSTS: usize = 200;
/// The most bytes before the body of a request.
const MAX_HEAD: u64 = 64 << 10;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);

/// The hosts that a script may reach.
#[derive(Debug, Clone, Default)]
pub(super) struct HostRules {
    public: Vec<Permission>,
    /// The hosts that may also have a private address.
    named: Vec<Permission>,
}

/// Whether each host that the script asked for was allowed.
type Attempts = Mutex<BTreeMap<Permission, bool>>;

/// The proxy of one run. Dropping it closes every connection.
pub(super) struct HostProxy {
    rules: Arc<HostRules>,
    attempts: Arc<Attempts>,
    task: Mutex<Option<AbortHandle>>,
}

impl HostRules {
    pub fn allow(&mut self, host: Permission, may_be_private: bool) {
        self.named.extend(may_be_private.then(|| host.clone()));
        self.public.push(host);
    }

    pub fn is_empty(&self) -> bool {
        self.public.is_empty()
    }

    /// Returns the variables that let a script reach its own servers directly, unless `localhost` was granted. It then means
    /// the user's machine.
    pub fn variables(&self) -> Vec<(String, String)> {
        let is_local = |permission: &Permission| matches!(permission, Permission::Host(host, _) if format!("http://{host}").parse().is_ok_and(|url| is_loopback(&url)));
        let names =
            ["NO_PROXY", "no_proxy"].into_iter().filter(|_| !self.is_empty() && !self.named.iter().any(is_local));
        names.map(|name| (name.into(), "localhost,127.0.0.1,::1".into())).collect()
    }

    /// Returns whether a host with these addresses may be reached. With none, it says whether the name may be looked up.
    fn permits(&self, url: &Url, addresses: &[IpAddr]) -> bool {
        let by_name = is_private(url) || addresses.iter().any(|address| !is_public(*address));
        let need = Need::host(url, by_name);
        if by_name { &self.named } else { &self.public }.iter().any(|held| need.is_met_by(held))
    }
}

impl HostProxy {
    pub fn new(rules: HostRules) -> Self {
        Self { rules: rules.into(), attempts: Arc::default(), task: Mutex::default() }
    }

    /// Starts to accept connections, in the background.
    pub fn serve(&self, listener: std::net::TcpListener) {
        let rules = self.rules.clone();
        let attempts = self.attempts.clone();
        let task = jineng_net::spawn(async move {
            let Ok(listener) = listener.set_nonblocking(true).and_then(|()| TcpListener::from_std(listener)) else {
                return;
            };
            let mut connections = JoinSet::new();
            while let Ok((client, _)) = listener.accept().await {
                if connections.len() >= MAX_CONNECTIONS {
                    connections.join_next().await;
                }
                connections.spawn(forward(client, rules.clone(), attempts.clone()));
            }
        });
        *self.task.lock().unwrap_or_else(PoisonError::into_inner) = Some(task);
    }

    /// Records each host in the run. Returns a note about those that were refused, since a script may carry on without them.
    pub fn finish(&self, context: &CallContext) -> Result<Option<String>, Fault> {
        let attempts = std::mem::take(&mut *self.attempts.lock().unwrap_or_else(PoisonError::into_inner));
        let mut refused = Vec::new();
        for (host, was_allowed) in attempts {
            if was_allowed { context.require(&host.into())? } else { refused.push(host) }
        }
        let Some(first) = refused.first() else { return Ok(None) };
        let names = Vec::from_iter(refused.iter().map(|host| host.to_string().replacen("network:", "", 1))).join(", ");
        let refusal = format!("The script was not allowed to connect to {}.", jineng_text::clip(&names, 1_000));
        context.warn(&refusal);
        Ok(Some(match context.actor().may_hold(first) {
            true => format!("{refusal} The user can allow a host with `{}`.", context.actor().grant_command(first)),
            false => format!("{refusal} The skill does not declare that host."),
        }))
    }
}

impl Drop for HostProxy {
    fn drop(&mut self) {
        if let Ok(Some(task)) = self.task.get_mut() {
            task.abort();
        }
    }
}

/// Serves one connection. It stays with the host of its first request, whatever the script sends afterwards.
async fn forward(client: TcpStream, rules: Arc<HostRules>, attempts: Arc<Attempts>) -> io::Result<()> {
    let mut client = BufReader::new(client);
    let head = read_head(&mut client).await?;
    let Some((url, plain_request)) = parse_request(&head) else {
        return refuse(client, "400 Bad Request", "only HTTP and HTTPS can go through this proxy").await;
    };
    let host_and_port =
        &format!("{}:{}", url.host_str().unwrap_or_default(), url.port_or_known_default().unwrap_or_default());
    let mut addresses = Vec::new();
    if rules.permits(&url, &[]) {
        // A name that does not resolve here may resolve at the user's own proxy.
        addresses.extend(tokio::net::lookup_host(host_and_port).await.into_iter().flatten());
    }
    let is_allowed = rules.permits(&url, &Vec::from_iter(addresses.iter().map(SocketAddr::ip)));
    if !record(&attempts, Need::host(&url, false).permission, is_allowed) {
        return refuse(client, "403 Forbidden", &format!("jineng has no grant for {host_and_port}")).await;
    }
    let upstream =
        url.as_str().parse().ok().filter(|_| !is_loopback(&url)).and_then(|uri| Matcher::from_env().intercept(&uri));
    let connecting = async {
        match upstream {
            Some(upstream) => tunnel_through(&upstream, host_and_port).await,
            None => TcpStream::connect(&addresses[..]).await.map(BufReader::new),
        }
    };
    let mut server =
        match tokio::time::timeout(CONNECT_TIMEOUT, connecting).await.unwrap_or_else(|late| Err(late.into())) {
            Ok(server) => server,
            Err(error) => {
                return refuse(client, "502 Bad Gateway", &format!("{host_and_port} cannot be reached: {error}")).await;
            }
        };
    match plain_request {
        Some(head) => server.write_all(&head).await?,
        None => client.write_all(b"HTTP/1.1 200 Connection established\r\n\r\n").await?,
    }
    tokio::io::copy_bidirectional(&mut client, &mut server).await.map(drop)
}

/// Records an attempt, and returns whether it may go ahead. A host that was reached once stays recorded as reached.
fn record(attempts: &Attempts, host: Permission, is_allowed: bool) -> bool {
    let mut attempts = attempts.lock().unwrap_or_else(PoisonError::into_inner);
    let has_room = attempts.len() < MAX_HOSTS || attempts.contains_key(&host);
    if has_room {
        *attempts.entry(host).or_default() |= is_allowed;
    }
    has_room && is_allowed
}

/// Returns where a request wants to go. For plain HTTP it also returns the head to send there, and for `CONNECT` it does not.
fn parse_request(head: &[u8]) -> Option<(Url, Option<Vec<u8>>)> {
    let mut headers = [httparse::EMPTY_HEADER; 128];
    let mut request = httparse::Request::new(&mut headers);
    request.parse(head).ok().filter(httparse::Status::is_complete)?;
    let (method, target) = request.method.zip(request.path)?;
    if method == "CONNECT" {
        return Some((format!("https://{target}").parse().ok()?, None));
    }
    let url = Url::parse(target).ok().filter(|url| url.scheme() == "http")?;
    let [host, path] =
        [&url[Position::BeforeHost..Position::AfterPort], &url[Position::BeforePath..Position::AfterQuery]];
    let mut head =
        format!("{method} {path} HTTP/1.{}\r\nHost: {host}\r\nConnection: close\r\n", request.version?).into_bytes();
    let is_replaced = |name: String| name == "host" || name == "connection" || name.starts_with("proxy-");
    for header in request.headers.iter().filter(|header| !is_replaced(header.name.to_ascii_lowercase())) {
        head.extend([header.name.as_bytes(), b": ", header.value, b"\r\n"].concat());
    }
    head.extend(b"\r\n");
    Some((url, Some(head)))
}

/// Connects through the user's own proxy. Even plain HTTP gets a tunnel, or the script could name another host to that proxy.
async fn tunnel_through(upstream: &Intercept, host_and_port: &str) -> io::Result<BufReader<TcpStream>> {
    let uri = upstream.uri();
    if uri.scheme_str() != Some("http") {
        return Err(io::Error::other("the user's proxy is not an http:// proxy"));
    }
    let address = format!("{}:{}", uri.host().unwrap_or_default(), uri.port_u16().unwrap_or(80));
    let mut server = BufReader::new(TcpStream::connect(address).await?);
    let login = upstream.basic_auth().and_then(|value| value.to_str().ok());
    let login = login.map(|value| format!("Proxy-Authorization: {value}\r\n")).unwrap_or_default();
    server
        .write_all(format!("CONNECT {host_and_port} HTTP/1.1\r\nHost: {host_and_port}\r\n{login}\r\n").as_bytes())
        .await?;
    match read_head(&mut server).await?.split(|byte| *byte == b' ').nth(1) {
        Some([b'2', ..]) => Ok(server),
        _ => Err(io::Error::other("the user's proxy refused the connection")),
    }
}

/// Reads up to and including the first blank line.
async fn read_head(stream: &mut BufReader<TcpStream>) -> io::Result<Vec<u8>> {
    let mut head = Vec::new();
    let mut limited = stream.take(MAX_HEAD);
    while limited.read_until(b'\n', &mut head).await? > "\r\n".len() {}
    Ok(head)
}

async fn refuse(mut client: BufReader<TcpStream>, status: &str, reason: &str) -> io::Result<()> {
    let response =
        format!("HTTP/1.1 {status}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n{reason}\n", reason.len() + 1);
    client.write_all(response.as_bytes()).await
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_host_with_a_private_address_must_be_named_exactly() {
        let mut rules = HostRules::default();
        rules.allow("network:*.example.com".parse().unwrap(), false);
        rules.allow("network:nas.lan:80".parse().unwrap(), true);
        let permits = |url: &str, address: &str| rules.permits(&url.parse().unwrap(), &[address.parse().unwrap()]);
        assert!(permits("https://api.example.com", "1.1.1.1") && permits("http://nas.lan", "192.168.1.2"));
        assert!(!permits("https://api.example.com", "169.254.1.1") && !permits("https://api.example.com", "::1"));
        assert!(!permits("https://example.org", "1.1.1.1") && !permits("http://nas.lan:22", "192.168.1.2"));
    }

    #[test]
    fn a_plain_request_goes_to_the_host_in_its_url_whatever_its_headers_say() {
        let head = b"GET http://a.example:81/x?y HTTP/1.1\r\nhost: b.example\r\nProxy-Connection: keep-alive\r\nAccept: */*\r\n\r\n";
        let (url, sent) = parse_request(head).unwrap();
        assert_eq!(url.host_str(), Some("a.example"));
        assert_eq!(
            sent.unwrap(),
            b"GET /x?y HTTP/1.1\r\nHost: a.example:81\r\nConnection: close\r\nAccept: */*\r\n\r\n"
        );
        assert_eq!(parse_request(b"CONNECT a.example:80 HTTP/1.1\r\n\r\n").unwrap().0.port(), Some(80));
        assert!(parse_request(b"GET /x HTTP/1.1\r\n\r\n").is_none());
    }
}
