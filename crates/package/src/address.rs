//! The rules for URLs: which parts may be shown, and where a server may redirect to.

use jineng_text::names_credential;
use url::Url;

/// Returns the URL without passwords, tokens and signatures, so that it can be shown or written to the lock file.
pub(crate) fn without_credentials(address: &str) -> String {
    let Some(mut url) = Url::parse(address).ok().filter(|url| url.has_host()) else { return address.into() };
    let _ = url.set_password(None);
    if url.scheme() != "ssh" {
        let _ = url.set_username("");
    }
    let (secret, plain): (Vec<_>, Vec<_>) =
        url.query_pairs().into_owned().partition(|(name, _)| names_credential(name) || name == "code");
    if !secret.is_empty() {
        url.set_query(None);
        // In a signed URL, the other query parameters are part of the signature, so they are dropped too.
        if !plain.is_empty() && !secret.iter().any(|(name, _)| name.to_lowercase().contains("sig")) {
            url.query_pairs_mut().extend_pairs(plain);
        }
    }
    url.into()
}

/// Returns whether jineng may follow a redirect or an index entry from `from` to `to`. It never goes from HTTPS to
/// HTTP, or from a public address to a private one.
pub(crate) fn is_safe_redirect(from: &Url, to: &Url) -> bool {
    (to.scheme() == "https" || to.scheme() == "http" && from.scheme() == "http")
        && (jineng_net::is_private(from) || !jineng_net::is_private(to))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_server_cannot_redirect_to_a_less_safe_address() {
        let may = |from: &str, to: &str| super::is_safe_redirect(&from.parse().unwrap(), &to.parse().unwrap());
        assert!(
            may("https://a.example.com", "https://b.example.com") && may("http://127.0.0.1:1", "http://127.0.0.1:2")
        );
        assert!(
            !may("https://example.com", "http://example.com")
                && !may("http://example.com", "http://10.0.0.1")
                && !may("http://example.com", "file:///a")
        );
    }
}
