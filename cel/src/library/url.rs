//! Functions of URLs.

use std::rc::Rc;

use apimachinery::go;

use crate::meter::{Fault, Meter};
use crate::value::Value::*;
use crate::value::{Url, Value};

overloads! { meter;
    "url(string) URL", [Str(text)] => {
        meter.scan(text.len())?;
        let failure = |error| format!("URL parse error during conversion from string: {error}");
        Value::Url(Rc::new(Url::parse(text).map_err(failure)?))
    };
    "isURL(string) bool", [Str(text)] =>
        meter.work(text.len()).map(|()| go::Url::parse_request_uri(text).is_ok())?;
    "URL::getScheme() string", [Value::Url(url)] => copy(&url.scheme, meter)?;
    "URL::getHost() string", [Value::Url(url)] => copy(&url.host, meter)?;
    "URL::getHostname() string", [Value::Url(url)] => copy(url.name_and_port().0, meter)?;
    "URL::getPort() string", [Value::Url(url)] => copy(url.name_and_port().1, meter)?;
    "URL::getEscapedPath() string", [Value::Url(url)] => copy(&url.escaped_path, meter)?;
    "URL::getQuery() map<string, list<string>>", [Value::Url(url)] => url.parameters(meter)?;
}

fn copy(text: &str, meter: &mut Meter) -> Result<String, Fault> {
    meter.work(text.len()).map(|()| text.to_owned())
}
