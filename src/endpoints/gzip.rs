//! Compresses large answers for the clients that ask for it.

use std::io::Write;
use std::mem;

use axum::body::{Body, HttpBody};
use axum::http::header::{ACCEPT_ENCODING, CONTENT_ENCODING, VARY};
use axum::http::{HeaderMap, HeaderValue};
use axum::response::Response;
use bytes::Bytes;
use flate2::Compression;
use flate2::write::GzEncoder;
use futures_util::{StreamExt, stream};

use super::reply::header;

/// Upstream's threshold. Every answer that is streamed is longer.
const LARGEST_PLAIN_BYTES: u64 = 128 << 10;

/// Not for a watch, whose events would wait in the compressor.
pub fn if_asked(request: &HeaderMap, mut response: Response) -> Response {
    let is_small = response.body().size_hint().exact().is_some_and(|n| n <= LARGEST_PLAIN_BYTES);
    // As upstream, a weight such as `gzip;q=0.5` doesn't count as asking.
    if is_small || !header(request, &ACCEPT_ENCODING).split(',').any(|each| each.trim() == "gzip") {
        return response;
    }
    response.headers_mut().insert(CONTENT_ENCODING, HeaderValue::from_static("gzip"));
    response.headers_mut().append(VARY, HeaderValue::from_static("Accept-Encoding"));
    response.map(|body| {
        let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
        let chunks = body.into_data_stream().map(Some).chain(stream::iter([None]));
        Body::from_stream(chunks.map(move |chunk| {
            match chunk.transpose()? {
                Some(plain) => encoder.write_all(&plain)?,
                None => encoder.try_finish()?,
            }
            Ok::<_, axum::BoxError>(Bytes::from(mem::take(encoder.get_mut())))
        }))
    })
}
