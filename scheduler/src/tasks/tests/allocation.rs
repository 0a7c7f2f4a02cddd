use super::*;

fn gpus(count: u64) -> Vec<Resource> {
    vec![Resource { name: "gpu".into(), amount: count * WHOLE, ..Resource::default() }]
}

fn needed(bench: &Bench) -> Vec<u32> {
    bench.allotments.iter().map(|kind| kind.needed).collect()
}

#[test]
fn a_backlog_that_lasts_gets_all_its_executors_in_one_step() {
    for (settings, count) in [("", 50), ("maxExecutors=7", 7), ("executorAllocationRatio=0.25", 13)] {
        let mut bench = Bench::elastic(settings, 0);
        bench.submit(set(1, 100));
        assert_eq!(bench.scheduler.next_deadline(), Some(Duration::from_secs(1)));
        bench.wait(999);
        assert_eq!(bench.counts(), [1]);
        bench.wait(1);
        assert_eq!(bench.counts(), [count], "{settings}");
    }
}

#[test]
fn later_steps_wait_for_the_sustained_timeout() {
    let mut bench = Bench::elastic("schedulerBacklogTimeout=2 sustainedSchedulerBacklogTimeout=5s", 0);
    bench.submit(set(1, 10));
    bench.wait(2000);
    bench.submit(set(2, 10));
    bench.wait(4999);
    assert_eq!(bench.counts(), [5]);
    bench.wait(1);
    assert_eq!(bench.counts(), [10]);
}

#[test]
fn a_count_outlasts_a_gap_between_stages_and_then_falls_to_the_minimum() {
    let mut bench = Bench::elastic("minExecutors=2", 0);
    bench.submit(set(1, 20));
    bench.wait(1000);
    bench.tell(DriverEvent::Halt(Halt { set: 1, kill: None }));
    bench.wait(999);
    assert_eq!(bench.counts(), [10]);
    bench.wait(1);
    assert_eq!(bench.counts(), [2]);
}

#[test]
fn the_gangs_executor_is_kept_for_the_first_job_but_a_replay_does_not_bring_it_back() {
    let mut bench = Bench::elastic("", 0);
    bench.wait(600_000);
    assert_eq!(bench.counts(), [1]);
    let mut bench = Bench::registered(elastic(""), &[]);
    bench.want(Profile { cores: 2, allocated: true, ..Profile::default() });
    assert_eq!(bench.counts(), [0]);
}

#[test]
fn what_the_program_asks_for_holds_until_its_next_set() {
    let mut bench = Bench::elastic("maxExecutors=6", 0);
    bench.want(Profile { cores: 2, count: 9, ..Profile::default() });
    bench.wait(5000);
    assert_eq!(bench.counts(), [6]);
    bench.submit(set(1, 4));
    assert_eq!(bench.counts(), [2]);
}

#[test]
fn each_profile_is_counted_by_its_scarcest_resource_and_needs_one_executor_at_once() {
    let mut bench = Bench::elastic("", 1);
    bench.want(Profile { id: 1, cores: 8, resources: gpus(2), ..Profile::default() });
    bench.submit(TaskSet { profile: 1, resources: gpus(1), ..set(1, 9) });
    assert_eq!((bench.counts(), needed(&bench)), (vec![1, 1], vec![0, 1]));
    bench.wait(1000);
    assert_eq!((bench.counts(), needed(&bench)), (vec![1, 5], vec![0, 1]));
}

#[test]
fn a_speculative_copy_gets_an_executor_away_from_its_original() {
    let mut registration = elastic("");
    let speculation = [("spark.speculation", "true"), ("spark.speculation.task.duration.threshold", "1s")];
    registration.settings.extend(speculation.map(|(key, value)| (key.into(), value.into())));
    let mut bench = Bench::registered(registration, &[("host", 2)]);
    bench.want(Profile { cores: 2, ..Profile::default() });
    bench.submit(set(1, 1));
    bench.start_all();
    bench.wait(1100);
    assert_eq!(bench.counts(), [1]);
    bench.wait(1000);
    assert_eq!(bench.counts(), [2]);
}

#[test]
fn a_task_that_is_barred_everywhere_gets_one_more_executor() {
    let mut registration = elastic("");
    registration.settings.insert("spark.excludeOnFailure.enabled".into(), "true".into());
    let mut bench = Bench::registered(registration, &[("host", 2)]);
    bench.want(Profile { cores: 2, ..Profile::default() });
    bench.submit(set(1, 1));
    bench.end(Verdict::Failed);
    bench.wait(1000);
    assert_eq!(bench.counts(), [2]);
}

#[test]
fn a_driver_that_counts_for_itself_is_obeyed_whatever_its_settings_say() {
    let mut registration = Registration { elastic: false, ..elastic("maxExecutors=2 executorIdleTimeout=1") };
    registration.settings.insert("spark.cores.max".into(), "1".into());
    let mut bench = Bench::registered(registration, &[("host", 2)]);
    bench.want(Profile { cores: 2, count: 3, ..Profile::default() });
    bench.wait(60_000);
    assert_eq!((bench.counts(), &bench.notices[..]), (vec![3], &[][..]));
    bench.submit(set(1, 100));
    bench.wait(60_000);
    assert_eq!(bench.counts(), [3]);
}

#[test]
fn stages_that_run_all_at_once_need_all_their_slots() {
    let mut bench = Bench::new(&[], &[]);
    bench.want(Profile { cores: 2, count: 8, ..Profile::default() });
    for (awaited, count) in [(true, 8), (false, 0)] {
        bench.tell(DriverEvent::SlotsAwaited(SlotsAwaited { awaited }));
        assert_eq!(needed(&bench), [count]);
    }
    bench.submit(TaskSet { barrier: true, ..set(1, 5) });
    assert_eq!(needed(&bench), [3]);
    bench.submit(TaskSet { pipelined: true, ..set(2, 5) });
    bench.submit(TaskSet { pipelined: true, ..set(3, 5) });
    assert_eq!(needed(&bench), [5]);
}

#[test]
fn the_cap_on_cores_limits_a_fixed_count_and_refuses_an_executor_that_it_cannot_hold() {
    let mut bench = Bench::registered(Registration { max_cores: 7, ..Registration::default() }, &[]);
    bench.want(Profile { cores: 2, count: 8, ..Profile::default() });
    assert_eq!(bench.counts(), [3]);
    bench.want(Profile { cores: 8, count: 1, ..Profile::default() });
    bench.submit(set(1, 1));
    assert!(bench.abort_message().unwrap().starts_with("spark.cores.max is 7, but one executor"));
}

#[test]
fn under_the_cap_idle_executors_make_way_for_a_profile_that_has_none() {
    let mut bench = Bench::registered(Registration { max_cores: 6, ..elastic("minExecutors=3") }, &[("host", 2); 3]);
    bench.want(Profile { cores: 2, ..Profile::default() });
    bench.want(Profile { id: 1, cores: 3, ..Profile::default() });
    assert_eq!(bench.counts(), [3, 0]);
    bench.submit(TaskSet { profile: 1, ..set(1, 30) });
    assert_eq!((bench.counts(), bench.dismissed), (vec![1, 1], vec![2, 3]));
}
