mod properties;
mod recorded;
mod scale;
