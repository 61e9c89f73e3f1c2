//! Listing and deleting a bucket's objects, whatever their names.

use std::time::{Duration, SystemTime};

use reqwest::{Method, RequestBuilder, Url};
use rusty_s3::{
    Credentials, S3Action, UrlStyle,
    actions::{ListObjectsV2, ObjectIdentifier},
    signing,
};

use crate::{
    backends::{
        garage::admin::{client::Client, wire::KeyInfo},
        http::{Http, segment},
    },
    lifecycle::{Error, Reason, Result, journal::Entry},
};

/// Garage deletes them one after another, in about a millisecond each.
const PAGE_SIZE: usize = 500;
/// For one page.
const MOST_SINGLE_DELETES: usize = 50;
const SIGNATURE_LIFE: Duration = Duration::from_secs(300);

pub struct S3 {
    http: Http,
    bucket: rusty_s3::Bucket,
    credentials: Credentials,
}

impl S3 {
    /// Garage takes a bucket's id for its name, and an id cannot come to mean another bucket meanwhile.
    pub fn new(client: &Client, url: &str, bucket_id: &str, key: &KeyInfo) -> Result<Self> {
        let region = client.config.region.clone();
        let bucket = format!("{url}/")
            .parse()
            .ok()
            .and_then(|url| rusty_s3::Bucket::new(url, UrlStyle::Path, bucket_id.to_owned(), region).ok());
        Ok(Self {
            bucket: bucket.ok_or_else(|| {
                Error::invalid("the provider config's spec.garage.s3Endpoint", "must be a URL")
            })?,
            http: client.shared.network.to("Garage's S3 API", url, client.config.ca_bundle.as_deref())?,
            credentials: Credentials::new(
                &key.access_key_id,
                key.secret_access_key.clone().unwrap_or_default(),
            ),
        })
    }

    /// The first page of names.
    pub async fn list(&self) -> Result<Vec<String>> {
        let mut list = self.bucket.list_objects_v2(Some(&self.credentials));
        list.with_max_keys(PAGE_SIZE);
        let reply =
            self.http.send(self.http.request(Method::GET, list.sign(SIGNATURE_LIFE).as_str())).await?;
        if !reply.status.is_success() {
            let remedy = "check s3Endpoint and region in the provider config";
            return Err(Reason::Unavailable
                .because(format!("cannot list the bucket: S3 answered {}; {remedy}", reply.status)));
        }
        let page = ListObjectsV2::parse_response(&String::from_utf8_lossy(&reply.body))
            .map_err(|_| reply.nonsense())?;
        Ok(page.contents.into_iter().map(|object| object.key).collect())
    }

    /// One request for the names that XML can carry, and one each for the first of the others. A name that is
    /// refused is passed over.
    pub async fn delete_some(&self, names: &[String]) -> Result<()> {
        let (plain, mut singles): (Vec<_>, Vec<_>) = names.iter().partition(|name| survives_xml(name));
        if !plain.is_empty() {
            let objects: Vec<_> = plain.into_iter().cloned().map(ObjectIdentifier::new).collect();
            let batch = self.bucket.delete_objects(Some(&self.credentials), objects.iter());
            let request = self.http.request(Method::POST, batch.sign(SIGNATURE_LIFE).as_str());
            // XML reads a bare carriage return as a line feed. Garage does not ask for the body's MD5.
            let body = batch.body_with_md5().0.replace('\r', "&#13;");
            // One name is enough to have a batch refused.
            if !self.is_accepted("DeleteObjects", objects.len(), request.body(body)).await? {
                singles = names.iter().collect();
            }
        }
        for url in singles.into_iter().filter_map(|name| self.url_to_delete(name)).take(MOST_SINGLE_DELETES) {
            self.is_accepted("DeleteObject", 1, self.http.request(Method::DELETE, url.as_str())).await?;
        }
        Ok(())
    }

    /// The log has the number of objects. Their names are a tenant's data.
    async fn is_accepted(&self, call: &'static str, count: usize, deletion: RequestBuilder) -> Result<bool> {
        let entry =
            Entry::announce(call, format!("id={}", self.bucket.name()), Some(format!("objects={count}")));
        let status = self.http.send_logged(deletion, Some(entry)).await?.status;
        if status.is_server_error() {
            return Err(Reason::Unavailable.because(format!("cannot delete objects: S3 answered {status}")));
        }
        Ok(status.is_success())
    }

    /// `None` if no URL leads to it.
    fn url_to_delete(&self, name: &str) -> Option<Url> {
        if ["", ".", ".."].contains(&name) {
            return None;
        }
        let url = signing::sign(
            &SystemTime::now().try_into().ok()?,
            rusty_s3::Method::Delete,
            format!("{}{}", self.bucket.base_url(), path_to(name)).parse().ok()?,
            self.credentials.key(),
            self.credentials.secret(),
            None,
            self.bucket.region(),
            SIGNATURE_LIFE.as_secs(),
            std::iter::empty(),
            std::iter::empty(),
        );
        let is_short_enough = url.as_str().parse::<http::Uri>().is_ok();
        is_short_enough.then_some(url)
    }
}

/// A name with a `.` or `..` goes as one segment, or those would be resolved, and the URL would lead to another
/// object or bucket. No other does, since Garage 2.5 refuses the signature of an escaped slash.
fn path_to(name: &str) -> String {
    if name.split('/').any(|part| [".", ".."].contains(&part)) {
        return segment(name);
    }
    name.split('/').map(segment).collect::<Vec<_>>().join("/")
}

/// XML has no way to write some characters.
fn survives_xml(name: &str) -> bool {
    let is_unwritable = |c| matches!(c, '\0'..='\u{1f}' | '\u{fffe}' | '\u{ffff}') && !"\t\n\r".contains(c);
    !name.is_empty() && !name.contains(is_unwritable)
}
