//! Which URLs are Google's. Each is judged as parsed, which is how it would be dialled.

use std::net::IpAddr;

use reqwest::Url;

pub const IAM_CREDENTIALS: &str = "https://iamcredentials.googleapis.com";
/// For errors.
pub const ADMIN_APIS: &str = "https://sqladmin.googleapis.com or https://sqladmin.REGION.rep.googleapis.com";

/// `None` unless it is only an origin and a path.
pub fn parse(text: &str) -> Option<Url> {
    Url::parse(text).ok().filter(|url| url.as_str() == format!("{}{}", origin(url), url.path()))
}

pub fn origin(url: &Url) -> String {
    url.origin().ascii_serialization()
}

/// Whether it is at the global or a regional endpoint of `service`. Not any host under googleapis.com
/// will do: some are anybody's buckets.
pub fn is_googles(service: &str, url: &Url) -> bool {
    let labels: Vec<_> = url.domain().unwrap_or_default().split('.').collect();
    let is_service = match labels[..] {
        [name, "googleapis", "com"] => name == service,
        [name, region, "rep", "googleapis", "com"] => name == service && !region.is_empty(),
        _ => false,
    };
    is_service && url.scheme() == "https" && url.port().is_none()
}

pub fn is_admin_api(endpoint: &str) -> bool {
    parse(endpoint).is_some_and(|url| is_googles("sqladmin", &url) && url.path() == "/")
}

/// By address only, since a name may resolve to anything.
pub fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
}
