//! The parts of the API that a transcript can't show.
