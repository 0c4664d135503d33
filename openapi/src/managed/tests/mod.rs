mod properties;
mod scale;
