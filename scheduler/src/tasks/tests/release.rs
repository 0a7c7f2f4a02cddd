use super::*;

impl Bench {
    /// Answers every open survey: each executor holds what `held` does.
    fn answer(&mut self, held: Inventory) {
        let asked = self.notices.extract_if(.., |notice| matches!(notice, DriverNotice::Survey(_)));
        for notice in asked.collect::<Vec<_>>() {
            let DriverNotice::Survey(Survey { executors }) = notice else { continue };
            let fill = |asked: Inventory| Inventory { executor: asked.executor, sequence: asked.sequence, ..held };
            self.tell(DriverEvent::Survey(Survey { executors: executors.into_iter().map(fill).collect() }));
        }
    }

    /// The second in which the first executor is released, if within five minutes.
    fn first_release(&mut self, held: Inventory) -> Option<u64> {
        (1..=300).find(|_| {
            self.wait(1000);
            self.answer(held);
            !self.dismissed.is_empty()
        })
    }

    fn reclaim(&mut self, executor: ExecutorId) {
        self.scheduler.reclaim(self.now, executor);
        self.wait(0);
    }
}

#[test]
fn an_idle_executor_stays_for_the_longest_timeout_that_its_data_has() {
    let nothing = Inventory::default();
    let (cached, shuffle) = (Inventory { cached: true, ..nothing }, Inventory { shuffle: true, ..nothing });
    let (both, in_use) = (Inventory { cached: true, ..shuffle }, Inventory { shuffle_in_use: true, ..shuffle });
    let timeouts = "executorIdleTimeout=20 cachedExecutorIdleTimeout=45 shuffleTracking.timeout=33000";
    for (settings, held, second) in [
        ("", nothing, Some(60)),
        ("", cached, None),
        ("", shuffle, None),
        ("minExecutors=1", nothing, None),
        ("shuffleTracking.enabled=false", in_use, Some(60)),
        ("cachedExecutorIdleTimeout=5s", cached, Some(60)),
        (timeouts, nothing, Some(20)),
        (timeouts, shuffle, Some(33)),
        (timeouts, both, Some(45)),
        (timeouts, in_use, None),
    ] {
        let mut bench = Bench::elastic(settings, 1);
        assert_eq!(bench.first_release(held), second, "{settings} {held:?}");
        assert_eq!(bench.counts(), [u32::from(second.is_none())]);
    }
}

#[test]
fn idle_executors_go_together_down_to_the_minimum() {
    let mut bench = Bench::elastic("minExecutors=2", 5);
    bench.first_release(Inventory::default());
    assert_eq!((bench.dismissed.len(), bench.counts()), (3, vec![2]));
}

#[test]
fn an_answer_is_void_once_the_executor_has_run_another_task() {
    let mut bench = Bench::elastic("executorIdleTimeout=1", 1);
    bench.wait(1000);
    let late = std::mem::take(&mut bench.notices);
    bench.submit(TaskSet { map: true, ..set(1, 1) });
    bench.end(Verdict::Succeeded);
    bench.wait(5000);
    let fresh = std::mem::replace(&mut bench.notices, late);
    bench.answer(Inventory::default());
    assert_eq!(bench.dismissed, []);
    bench.notices = fresh;
    bench.answer(Inventory::default());
    assert_eq!(bench.dismissed, [1]);
}

#[test]
fn a_reclaimed_executor_finishes_its_tasks_takes_no_more_and_leaves_the_count_alone() {
    let mut bench = Bench::elastic("maxExecutors=1", 1);
    bench.submit(set(1, 5));
    bench.reclaim(1);
    bench.reclaim(1);
    bench.end(Verdict::Succeeded);
    assert_eq!((bench.running(1), bench.dismissed.len()), (1, 0));
    bench.end(Verdict::Stored);
    assert_eq!(bench.dismissed, []);
    bench.tell(DriverEvent::Fetched(Fetched { set: 1, task_id: 1, lost: false }));
    assert_eq!((bench.running(1), bench.counts(), &bench.dismissed[..]), (0, vec![1], &[1][..]));
    assert_eq!(bench.notices.iter().filter(|notice| matches!(notice, DriverNotice::Retire(_))).count(), 1);
}

#[test]
fn a_driver_that_decommissions_is_left_to_move_the_blocks() {
    let mut bench = Bench::registered(Registration { decommissions: true, ..Registration::default() }, &[("host", 1)]);
    bench.reclaim(1);
    bench.wait(600_000);
    assert_eq!(bench.notices, [DriverNotice::Retire(Retire { executor: 1, idle: false })]);
    bench.lose(1, false);
    assert_eq!(bench.dismissed, [1]);
}

#[test]
fn a_task_cut_short_by_a_reclaim_is_killed_and_tried_again() {
    let mut bench = Bench::new(&[("spark.task.maxFailures", "1")], &[("host", 1), ("host", 1)]);
    bench.submit(set(1, 1));
    let executor = bench.live[0].executor;
    bench.reclaim(executor);
    bench.lose(executor, true);
    let killed = |notice: &_| matches!(notice, DriverNotice::Ended(ended) if ended.verdict() == Verdict::Killed);
    assert!(bench.notices.iter().any(killed));
    assert_eq!((bench.abort_message(), bench.running(1)), (None, 1));
}
