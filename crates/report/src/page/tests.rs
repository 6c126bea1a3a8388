use super::*;

fn line(steps: u64, nash_conv: f64) -> Metrics {
    let (nash_conv, value) = (Some(nash_conv), Some(0.0));
    Metrics { steps, seconds: steps as f64 / 10.0, nash_conv, value, ..Metrics::default() }
}

fn run(config: Config, metrics: Vec<Metrics>) -> RunData {
    let config = Config { game: "rps".into(), ..config };
    RunData { path: "run".into(), config, metrics, summary: None, snapshot: Snapshot::default() }
}

#[test]
fn seeds_become_a_median_with_a_band_as_far_as_each_got() {
    let seeded = |seed, metrics| run(Config { seed, ..Config::default() }, metrics);
    let runs = [
        seeded(0, vec![line(10, 1.0), line(30, 5.0)]),
        seeded(1, vec![line(10, 9.0), line(20, 8.0)]),
        seeded(2, vec![line(10, 2.0), line(30, 0.0)]),
        run(Config { blind: true, ..Config::default() }, vec![line(10, 7.0)]),
    ];
    let charts = Comparison::new(&runs).charts(XAxis::Steps);
    let [sighted, blind] = &charts[0].lines[..] else { panic!("{charts:?}") };
    assert_eq!([&sighted.label, &blind.label], ["blind = false (median of 3)", "blind = true"]);
    let points: Vec<_> = sighted.points.iter().map(|p| (p.x, p.y, p.band)).collect();
    assert_eq!(points, [(10.0, 2.0, [1.0, 9.0]), (20.0, 3.0, [1.0, 8.0]), (30.0, 2.5, [0.0, 5.0])]);
}

#[test]
fn odd_figures_are_drawn_without_a_number_going_astray() {
    let nulls = Metrics { steps: 5, ..Metrics::default() };
    let cases = [
        (vec![], 0),
        (vec![nulls.clone()], 0),
        (vec![line(0, 0.0)], 2),
        (vec![line(1, f64::MAX), nulls, line(9, 5e-324), line(u64::MAX, 0.0)], 6),
    ];
    for (metrics, dots) in cases {
        let page = run(Config::default(), metrics).page(XAxis::Steps);
        assert_eq!(page.matches("<circle").count(), dots);
        assert!(!page.contains("NaN") && !page.contains("inf"), "{page}");
    }
}

#[test]
fn an_estimate_says_so_in_the_words_and_in_the_legend() {
    let bound = Some(sparring_eval::Interval { estimate: 0.25, low: 0.2, high: 0.3 });
    let metrics = Metrics { steps: 5, nash_conv_lower_bound: bound, ..Metrics::default() };
    let page = run(Config::default(), vec![metrics; 2]).page(XAxis::Steps);
    for phrase in ["at least 0.25", "An estimate: 0.2 to 0.3", "lower bound (estimate, 95% band)"] {
        assert!(page.contains(phrase), "{phrase}");
    }
}

#[test]
fn an_agents_own_figure_gets_a_chart_and_its_name_stays_text() {
    let mut metrics = Metrics::default();
    metrics.reported[1].insert("<b>loss".to_owned(), 0.5);
    let report = Report(vec![run(Config::default(), vec![metrics])]);
    for text in [report.page(XAxis::Steps), report.picture(XAxis::Seconds).unwrap()] {
        assert!(
            text.contains("&lt;b&gt;loss") && text.contains("<circle") && !text.contains("<b>")
        );
    }
}

#[test]
fn a_summary_counts_only_while_it_is_the_last_word() {
    let mut run = run(Config { steps: Some(10), ..Config::default() }, vec![line(10, 1.0)]);
    let (metrics, folder) = (line(10, 1.0), PathBuf::new());
    run.summary = Some(Summary { winner: None, metrics, status: Status::Finished, folder });
    assert_eq!(run.status(), Some(Status::Finished));
    run.config.steps = Some(20);
    assert_eq!(run.status(), None);
}

#[test]
fn the_command_survives_a_shell() {
    let bot = "exec:bot 'a b' $(reboot)\n;";
    let config = Config {
        game: "/my games/it's.csv".into(),
        p2: bot.parse().unwrap(),
        regret: Some(Seat::Two),
        steps: Some(1_234_567),
        in_process: true,
        ..Config::default()
    };
    let words = shlex::split(&settings::command(&config)).unwrap();
    let flags = ["--against", "fsp", "--agent", bot, "--seat", "2", "--steps", "1234567"];
    assert_eq!(
        words,
        [&["sparring", "regret", &config.game.to_string()], &flags[..], &["--in-process"]].concat()
    );
}
