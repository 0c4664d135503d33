use rustls::client::WantsClientCert;
use rustls::sign::SingleCertAndKey;
use rustls::version::{TLS12, TLS13};
use rustls::{ClientConfig, ConfigBuilder, SupportedProtocolVersion};
use tokio::net::TcpListener;
use tokio_rustls::TlsConnector;

use super::*;
use crate::tls::Issued;
use crate::tls::testing::{TestCa, eventually, localhost};

fn trusting(
    identity: &Identity,
    version: &'static SupportedProtocolVersion,
) -> ConfigBuilder<ClientConfig, WantsClientCert> {
    ClientConfig::builder_with_provider(crate::tls::provider())
        .with_protocol_versions(&[version])
        .unwrap()
        .with_root_certificates(pem::roots(identity.ca_pem.as_bytes()).unwrap())
}

/// The server's end of a handshake with `client`.
async fn handshake(acceptor: &Acceptor, client: ClientConfig) -> io::Result<TlsStream<TcpStream>> {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let tcp = TcpStream::connect(listener.local_addr().unwrap()).await.unwrap();
    let connect =
        TlsConnector::from(Arc::new(client)).connect("localhost".try_into().unwrap(), tcp);
    let accept = acceptor.accept(listener.accept().await.unwrap().0);
    tokio::join!(accept, connect).0
}

fn write(dir: &Path, identity: &Identity) -> Files {
    let files = Files { cert: dir.join("tls.crt"), key: dir.join("tls.key") };
    fs::write(&files.cert, &identity.cert_pem).unwrap();
    fs::write(&files.key, &identity.key_pem).unwrap();
    files
}

#[tokio::test]
async fn prefers_http2() {
    let identity = localhost();
    let acceptor = Acceptor::from_identity(&identity, true).unwrap();
    for (offered, chosen) in [
        (&["http/1.1", "h2"][..], Some("h2")),
        (&["http/1.1"][..], Some("http/1.1")),
        (&[][..], None),
    ] {
        let mut client = trusting(&identity, &TLS13).with_no_client_auth();
        client.alpn_protocols = offered.iter().map(|name| name.as_bytes().to_vec()).collect();
        let stream = handshake(&acceptor, client).await.unwrap();
        assert_eq!(stream.get_ref().1.alpn_protocol(), chosen.map(str::as_bytes));
    }
}

#[tokio::test]
async fn takes_the_slow_key_exchange_only_if_there_is_no_other() {
    use NamedGroup::{X25519, secp256r1, secp384r1};
    let identity = localhost();
    let acceptor = Acceptor::from_identity(&identity, false).unwrap();
    for offered in [&[X25519, secp256r1, secp384r1][..], &[secp256r1, secp384r1], &[secp384r1]] {
        let mut provider = CryptoProvider::clone(&crate::tls::provider());
        provider.kx_groups.retain(|group| offered.contains(&group.name()));
        let client = ClientConfig::builder_with_provider(provider.into())
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_root_certificates(pem::roots(identity.ca_pem.as_bytes()).unwrap())
            .with_no_client_auth();
        let stream = handshake(&acceptor, client).await.unwrap();
        assert_eq!(stream.get_ref().1.negotiated_key_exchange_group().unwrap().name(), offered[0]);
    }
}

#[tokio::test]
async fn takes_a_client_certificate_only_with_its_key() {
    let (identity, ca) = (localhost(), TestCa::new());
    let (alice, bob) = (ca.issue("alice").pair(), ca.issue("bob").pair());
    for version in [&TLS12, &TLS13] {
        for (ask, key, presented) in
            [(true, &alice, Some(true)), (false, &alice, Some(false)), (true, &bob, None)]
        {
            let pair =
                SingleCertAndKey::from(CertifiedKey::new(alice.cert.clone(), key.key.clone()));
            let client = trusting(&identity, version).with_client_cert_resolver(Arc::new(pair));
            let stream = handshake(&Acceptor::from_identity(&identity, ask).unwrap(), client).await;
            let seen = stream.ok().map(|stream| stream.get_ref().1.peer_certificates().is_some());
            assert_eq!(seen, presented, "{version:?}, ask: {ask}");
        }
    }
}

#[tokio::test]
async fn serves_a_rotated_pair() {
    let (dir, old, new) = (tempfile::tempdir().unwrap(), localhost(), localhost());
    let files = write(dir.path(), &old);
    let acceptor = Acceptor::from_files(&files.cert, &files.key, false).unwrap();
    let serves = async |identity: &Identity| {
        handshake(&acceptor, trusting(identity, &TLS13).with_no_client_auth()).await.is_ok()
    };
    assert!(serves(&old).await && !serves(&new).await);
    tokio::spawn(acceptor.clone().follow_files());
    write(dir.path(), &new);
    eventually(async || serves(&new).await).await;
}

#[tokio::test]
async fn serves_a_renewed_certificate_of_the_same_ca_only() {
    let names = ["localhost".to_owned()];
    let expired =
        Issued::generate_at(&names.clone().into(), UnixTime::now().as_secs() - 1000 * 86_400)
            .unwrap();
    let renewed = expired.renewed(&names, "").unwrap().unwrap().identity;
    let acceptor = Acceptor::from_identity(&expired.identity, false).unwrap();
    let (ask, mut asked) = tokio::sync::mpsc::unbounded_channel();
    tokio::spawn(acceptor.clone().keep_renewed(
        renewed.ca_pem.clone(),
        Duration::ZERO,
        move || {
            let (answer, answered) = tokio::sync::oneshot::channel();
            ask.send(answer).unwrap();
            answered
        },
    ));
    let mut answer = asked.recv().await.unwrap();
    for (offered, served) in [
        (None, &expired.identity),
        (Some(renewed.clone()), &renewed),
        (Some(localhost()), &renewed),
    ] {
        drop(offered.map(move |identity| answer.send(identity)));
        answer = asked.recv().await.unwrap();
        assert_eq!(acceptor.serving.0.load().cert, served.key_pair().unwrap().cert);
    }
    handshake(&acceptor, trusting(&renewed, &TLS13).with_no_client_auth()).await.unwrap();
}

#[test]
fn keeps_the_old_pair_until_the_new_one_is_whole() {
    let (dir, old, new) = (tempfile::tempdir().unwrap(), localhost(), localhost());
    let files = write(dir.path(), &old);
    let serving = Acceptor::from_files(&files.cert, &files.key, false).unwrap().serving;
    let mut rotation = Rotation::default();
    let mut check = |polls, expected: &Identity| {
        (0..polls).for_each(|_| rotation.step(files.read(), &files, &serving));
        assert_eq!(serving.0.load().cert, pem::certificates(expected.cert_pem.as_bytes()).unwrap());
    };
    fs::remove_file(&files.cert).unwrap();
    check(3, &old);
    fs::write(&files.cert, &new.cert_pem[..200]).unwrap();
    check(3, &old);
    fs::write(&files.cert, &new.cert_pem).unwrap();
    check(3, &old);
    fs::write(&files.key, &new.key_pem).unwrap();
    check(1, &old);
    check(1, &new);
}

#[test]
fn errors_name_the_files() {
    let dir = tempfile::tempdir().unwrap();
    let Files { cert, key } = write(dir.path(), &localhost());
    let error = || Acceptor::from_files(&cert, &key, false).err().unwrap().to_string();
    fs::write(&key, localhost().key_pem).unwrap();
    let origin = format!("certificate {} with key {}", cert.display(), key.display());
    assert_eq!(error(), format!("{origin}: the private key does not belong to the certificate"));
    fs::remove_file(&key).unwrap();
    assert!(error().starts_with(&format!("cannot read {}: ", key.display())));
}
