//! What holds on every backend. Each case is run once on each.

mod model;
mod reads;
mod watches;
mod writes;

macro_rules! suite {
    ($($file:ident: [$($case:ident),* $(,)?])*) => {
        suite!(@on memory, $($($file $case)*)*);
        suite!(@on sled, $($($file $case)*)*);
        #[cfg(feature = "etcd")]
        suite!(@on etcd, $($($file $case)*)*);
    };
    (@on $backend:ident, $($file:ident $case:ident)*) => {
        mod $backend {
            $(
                #[tokio::test(flavor = "multi_thread", worker_threads = 2)]
                async fn $case() {
                    super::$file::$case(crate::support::Place::$backend().await).await;
                }
            )*
        }
    };
}

suite! {
    writes: [
        each_write_gets_the_next_revision,
        a_write_needs_its_conditions,
        a_rejected_write_leaves_no_trace,
        of_racing_writes_one_wins_and_the_losers_see_it,
        racing_retries_all_land,
        nothing_lands_after_its_guard_is_gone,
        an_abandoned_commit_is_finished,
        values_of_any_size_survive,
        revisions_outlive_the_newest_key,
        closing_ends_everything,
        dropping_the_last_clone_closes,
        leadership_can_be_taken_again,
    ]
    reads: [
        scans_and_counts_follow_prefix_and_start,
        old_snapshots_are_there_until_they_expire,
        pins_are_bounded,
        compacting_ends_paging_at_the_current_revision,
        pins_are_charged_only_for_what_they_hold,
        only_a_stalled_reader_loses_what_it_holds,
        waiting_ends_at_the_revision,
    ]
    watches: [
        a_watcher_gets_its_prefix_in_order,
        a_watch_from_the_future_waits,
        a_quiet_watcher_is_neither_woken_nor_expired,
        a_watcher_of_a_topic_is_neither_woken_nor_expired_by_others,
        a_topic_has_the_writes_that_enter_change_or_leave_it,
        a_stalled_watcher_expires_and_holds_nothing,
        compacting_expires_only_those_behind,
        a_thousand_watchers_share_each_event,
        a_reading_watcher_survives_a_burst,
        history_borrows_the_room_that_deletions_free,
    ]
    model: [
        list_then_watch_misses_and_repeats_nothing,
        concurrent_clients_match_a_model_across_restarts,
    ]
}
