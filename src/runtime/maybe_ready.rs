//! The result of a trait's method that usually has nothing to wait for.

use std::future::{Ready, ready};

use apimachinery::ApiError;
use futures_util::future::{BoxFuture, Either};

/// A result, or a future of one. Only the future costs an allocation.
#[must_use]
pub enum MaybeReady<'a, T = ()> {
    Ready(Result<T, ApiError>),
    Later(BoxFuture<'a, Result<T, ApiError>>),
}

impl<'a, T> MaybeReady<'a, T> {
    pub fn ok(value: T) -> Self {
        Self::Ready(Ok(value))
    }

    pub fn later(future: impl Future<Output = Result<T, ApiError>> + Send + 'a) -> Self {
        Self::Later(Box::pin(future))
    }
}

impl<T> From<Result<T, ApiError>> for MaybeReady<'_, T> {
    fn from(result: Result<T, ApiError>) -> Self {
        Self::Ready(result)
    }
}

impl<'a, T> IntoFuture for MaybeReady<'a, T> {
    type Output = Result<T, ApiError>;
    type IntoFuture = Either<Ready<Self::Output>, BoxFuture<'a, Self::Output>>;

    fn into_future(self) -> Self::IntoFuture {
        match self {
            Self::Ready(result) => Either::Left(ready(result)),
            Self::Later(future) => Either::Right(future),
        }
    }
}
