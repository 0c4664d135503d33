//! Filling an empty prefix, so that a store finds all of the values there or refuses to open.

use bytes::Bytes;
use etcd_client::{Compare, CompareOp, DeleteOptions, GetOptions, Txn, TxnOp};
use tokio::task::JoinSet;

use super::layout::{EtcdRevision, IMPORTING, Layout};
use super::member::{self, Member, call};
use crate::backend::FORMAT;
use crate::{Error, EtcdOptions, OpenError};

const CONCURRENT_WRITES: usize = 64;

/// Writes the keys and values of each stage, at higher revisions than those of the stage before.
///
/// The prefix must be empty, or hold an import that did not finish, which is replaced. No store
/// opens there until the last value is written.
pub async fn import_into_etcd(
    options: &EtcdOptions,
    stages: impl IntoIterator<Item = impl IntoIterator<Item = (String, Bytes)>>,
) -> Result<(), OpenError> {
    let layout = Layout::new(&options.prefix);
    let mut import = Import::begin(&layout, Member::all(options).await?).await?;
    let Err(error) = import.fill(stages).await else { return Ok(()) };
    // If etcd can't be told, the head goes on keeping stores out.
    let _ = import.write([delete_data(&layout), TxnOp::delete(layout.head_key(), None)]).await;
    Err(OpenError::new(format!("the import failed: {}", import.member.blame(error))))
}

struct Import<'a> {
    layout: &'a Layout,
    member: Member,
    /// The revision of the head. Each write checks it, so that a later import ends this one.
    head: EtcdRevision,
}

impl<'a> Import<'a> {
    /// Claims the prefix through the first member that answers.
    async fn begin(layout: &'a Layout, members: Vec<Member>) -> Result<Self, OpenError> {
        let mut faults = Vec::new();
        for member in members {
            let mut import = Self { layout, member, head: 0 };
            match import.claim().await {
                Ok(true) => return Ok(import),
                Ok(false) => {
                    return Err(OpenError::new("the store is not empty: import needs a new one"));
                }
                Err(error) => faults.push(import.member.blame(error)),
            }
        }
        Err(OpenError::new(format!("cannot use {}", faults.join("; nor "))))
    }

    /// False if the prefix holds a store's values.
    async fn claim(&mut self) -> Result<bool, Error> {
        let (layout, kv) = (self.layout, &mut self.member.kv);
        let head = call(kv.get(layout.head_key(), None)).await?.take_kvs().pop();
        self.head = head.as_ref().map_or(0, |head| head.mod_revision());
        if head.as_ref().is_none_or(|head| head.value() != IMPORTING.as_bytes()) {
            head.iter().try_for_each(|head| layout.check_format(head))?;
            let all = GetOptions::new().with_range(layout.data_end()).with_count_only();
            if call(kv.get(layout.data_key(""), Some(all))).await?.count() > 0 {
                return Ok(false);
            }
        }
        let mark = TxnOp::put(layout.head_key(), IMPORTING, None);
        self.head = self.write([delete_data(layout), mark]).await?;
        Ok(true)
    }

    async fn fill(
        &mut self,
        stages: impl IntoIterator<Item = impl IntoIterator<Item = (String, Bytes)>>,
    ) -> Result<(), Error> {
        for stage in stages {
            let (mut values, mut writes) = (stage.into_iter(), JoinSet::new());
            loop {
                for (key, value) in values.by_ref().take(CONCURRENT_WRITES - writes.len()) {
                    writes.spawn(self.write([TxnOp::put(self.layout.data_key(&key), value, None)]));
                }
                let Some(written) = writes.join_next().await else { break };
                written.map_err(|error| Error::Unavailable(error.to_string()))??;
            }
        }
        self.write([TxnOp::put(self.layout.head_key(), FORMAT.to_string(), None)]).await.map(drop)
    }

    fn write<const N: usize>(
        &self,
        changes: [TxnOp; N],
    ) -> impl Future<Output = Result<EtcdRevision, Error>> + use<N> {
        let is_ours = Compare::mod_revision(self.layout.head_key(), CompareOp::Equal, self.head);
        let (mut kv, write) =
            (self.member.kv.clone(), Txn::new().when([is_ours]).and_then(changes));
        async move {
            match call(kv.txn(write)).await? {
                response if response.succeeded() => Ok(member::revision(response.header())),
                _ => Err(Error::Unavailable("another program is writing to the prefix".into())),
            }
        }
    }
}

fn delete_data(layout: &Layout) -> TxnOp {
    TxnOp::delete(layout.data_key(""), Some(DeleteOptions::new().with_range(layout.data_end())))
}
