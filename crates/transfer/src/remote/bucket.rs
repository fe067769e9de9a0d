//! Connects to a service that speaks S3.

use std::net::IpAddr;
use std::time::Duration;

use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey};
use object_store::{ClientOptions, ObjectStore, RetryConfig};
use segue_agents::Environment;
use url::Url;

use super::{Result, SyncError};

/// How long one bundle may take over a slow line.
const TIMEOUT: Duration = Duration::from_secs(900);
const CONNECTION_TIMEOUT: Duration = Duration::from_secs(10);

/// A client for a bucket, configured by the `AWS_` variables.
pub(crate) fn open_bucket(bucket: &str, environment: &Environment) -> Result<Box<dyn ObjectStore>> {
    let options =
        ClientOptions::new().with_timeout(TIMEOUT).with_connect_timeout(CONNECTION_TIMEOUT);
    let retries = RetryConfig { max_retries: 5, ..RetryConfig::default() };
    // Not every service that speaks S3 deletes in bulk.
    let mut builder = AmazonS3Builder::new()
        .with_client_options(options)
        .with_retry(retries)
        .with_disable_bulk_delete(true);
    let variables = environment.variables.iter();
    let variables = variables.filter_map(|(name, value)| name.to_str().zip(value.to_str()));
    let mut variables = Vec::from_iter(
        variables.filter(|(name, value)| name.starts_with("AWS_") && !value.is_empty()),
    );
    // Of two names for a setting, the later in the alphabet is the more particular.
    variables.sort_unstable();
    for (name, value) in &variables {
        if let Ok(key) = name.to_ascii_lowercase().parse() {
            builder = builder.with_config(key, value.trim());
        }
    }
    // Without them the library would ask the network who this machine is.
    let credentials = [AmazonS3ConfigKey::AccessKeyId, AmazonS3ConfigKey::SecretAccessKey];
    if credentials.iter().any(|key| builder.get_config_value(key).is_none()) {
        return Err(SyncError::NoCredentials);
    }
    if let Some((_, endpoint)) = variables.iter().rfind(|(name, _)| {
        matches!(*name, "AWS_ENDPOINT" | "AWS_ENDPOINT_URL" | "AWS_ENDPOINT_URL_S3")
    }) {
        let url = Url::parse(endpoint.trim()).ok().filter(|url| url.has_host());
        let url = url.ok_or_else(|| {
            SyncError::Remote(format!("the endpoint {endpoint} is no address like https://host"))
        })?;
        let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
        if host == "localhost" || host.parse().is_ok_and(|address: IpAddr| address.is_loopback()) {
            builder = builder.with_allow_http(true);
        } else if url.scheme() == "http"
            && variables.iter().all(|(name, _)| *name != "AWS_ALLOW_HTTP")
        {
            return Err(SyncError::PlainHttp(url.into()));
        }
    }
    // It fails only if there is one already.
    #[expect(
        deprecated,
        reason = "it lacks post-quantum algorithms, and builds with only a C compiler"
    )]
    let _ = rustls::crypto::ring::default_provider().install_default();
    Ok(Box::new(builder.with_bucket_name(bucket).build()?))
}
