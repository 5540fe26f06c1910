"""The detector through the pipeline: what it finds, and how it is built day by day."""

from datetime import timedelta
from itertools import pairwise

import pytest
from support.helpers import build_tables, fetch_rows, make_random_posts, make_spam, make_warehouse, write_csv
from support.hijack_corpus import FIRST_DAY, GROUPS, create_posts

from hashgraph_dagster.engine.snapshot import WarehouseSnapshot, find_stale_partitions
from hashgraph_dagster.errors import HashgraphError
from hashgraph_dagster.tables import TABLES
from hashgraph_dagster.tables.cohort import EMBEDDING_MODEL
from hashgraph_dagster.tables.transforms.embedding_model import download_embedding_model, load_embedding_model

HIJACKS = {name: group for name, group in GROUPS.items() if group.kind}
DETECTOR_TABLES = ["source_files", "raw_posts", "omitted_post_counts", "posts", "post_hashtags", "hashtag_counts"]
DETECTOR_TABLES += ["post_profiles", "cohort_windows", "cohort_episodes", "hijack_alerts"]


@pytest.fixture(scope="module")
def attacked(tmp_path_factory):
    directory = tmp_path_factory.mktemp("attacked")
    warehouse = make_warehouse(directory / "warehouse")
    build_tables(warehouse, write_csv(directory / "posts.csv", create_posts()))
    return warehouse


def select_flagged(group):
    return f"""from hijack_episodes where verdict = 'hijacked' and hashtag = '{group.hashtag}'
        and window_start <= '{group.days[-1]}' and window_end >= '{group.days[0]}'"""


@pytest.mark.parametrize("name", HIJACKS)
def test_a_hijack_is_one_episode_with_its_days_and_all_its_posts_and_one_alert(attacked, name):
    group = HIJACKS[name]
    [(episode_id, *found)] = fetch_rows(
        attacked, f"select episode_id, kind, window_start, window_end {select_flagged(group)}"
    )
    assert found == [group.kind, group.days[0], group.days[-1]]
    [(correct_count, listed_count)] = fetch_rows(
        attacked,
        f"""select count_if(starts_with(author_id, '{name}-')), count(*)
        from hijack_posts where episode_id = '{episode_id}' and side = 'group'""",
    )
    assert correct_count >= (1 if group.kind == "flood" else 0.9) * group.day_count * group.daily_posts
    assert correct_count >= 0.9 * listed_count
    during = f"day between '{group.days[0]}' and '{group.days[-1]}'"
    assert fetch_rows(attacked, f"select day from hijack_alerts where hashtag = '{group.hashtag}' and {during}") == [
        (group.days[0],)
    ]


@pytest.mark.parametrize("name", sorted(GROUPS.keys() - HIJACKS.keys()))
def test_a_harmless_group_is_tested_and_not_flagged(attacked, name):
    group = GROUPS[name]
    assert fetch_rows(attacked, f"from cohort_windows where hashtag = '{group.hashtag}' and day = '{group.days[-1]}'")
    assert fetch_rows(attacked, select_flagged(group)) == []


def test_nothing_else_is_flagged_not_even_the_community_that_returns(attacked):
    expected = sorted((group.hashtag, group.days[0]) for group in HIJACKS.values())
    assert (
        fetch_rows(
            attacked, "select hashtag, window_start from hijack_episodes where verdict = 'hijacked' order by all"
        )
        == expected
    )


def test_no_baseline_holds_a_post_of_an_earlier_episode(attacked):
    baselines = fetch_rows(attacked, "select hashtag, author_id from hijack_posts where side = 'usual'")
    assert {"jobs", "ferry"} <= {hashtag for hashtag, _ in baselines}
    assert [author for _, author in baselines if author.partition("-")[0] in HIJACKS] == []


def test_days_added_later_equal_a_clean_build_and_read_no_earlier_text(attacked, warehouse, monkeypatch):
    monkeypatch.setattr("hashgraph_dagster.storage.table_files.MAX_SMALL_DAY_POSTS", 0)  # a file for each day
    rows, cuts = create_posts(), [FIRST_DAY + timedelta(offset) for offset in (0, 18, 26, 27, 42)]
    for first, end in pairwise(cuts):
        path = write_csv(f"{first}.csv", [row for row in rows if str(first) <= row[2] < str(end)])
        built = build_tables(warehouse, path, tables=DETECTOR_TABLES)
        assert built["cohort_windows"] == built["post_profiles"] == built["posts"]
        for select in ("from cohort_windows where day < '{}'", "from hijack_alerts where day < '{}'"):
            ordered = f"{select.format(end)} order by all"
            assert fetch_rows(warehouse, ordered) == fetch_rows(attacked, ordered)
        final = f"from cohort_episodes where window_end + 7 < '{end}' order by all"
        assert fetch_rows(warehouse, final) == fetch_rows(attacked, final)
        for day in built["posts"]:  # Reading their text now fails. The size stays, so no run rebuilds them.
            path = warehouse.get_partition_path(TABLES["posts"], day)
            path.write_bytes(bytes(path.stat().st_size))


def test_a_late_post_rebuilds_the_tests_of_its_day_and_all_later_ones(warehouse):
    build_tables(warehouse, write_csv("a.csv", make_random_posts(1, range(1, 7))), tables=DETECTOR_TABLES)
    built = build_tables(warehouse, write_csv("b.csv", make_spam(4)), tables=DETECTOR_TABLES)
    assert built["post_profiles"] == {"2021-03-04"}
    assert built["cohort_windows"] == {"2021-03-04", "2021-03-05", "2021-03-06"}


def test_a_selected_day_first_builds_the_earlier_tests_that_it_reads(warehouse):
    build_tables(warehouse, write_csv("a.csv", make_random_posts(1, range(1, 5))), tables=DETECTOR_TABLES[:-3])
    built = build_tables(
        warehouse, tables=["cohort_windows"], first_day="2021-03-03", last_day="2021-03-03", force=True
    )
    assert built == {"cohort_windows": {"2021-03-01", "2021-03-02", "2021-03-03"}}


def test_a_hashtag_without_a_past_has_too_little_data(warehouse):
    rows = [("", f"a{number}", "2021-03-06", f"anything{number} #sudden") for number in range(300)]
    build_tables(warehouse, write_csv("a.csv", make_random_posts(1, range(1, 7)) + rows))
    select = "select verdict, score, q_value from hijack_verdicts where hashtag = 'sudden'"
    assert fetch_rows(warehouse, select) == [("too_little_data", None, None)]


def test_without_the_model_only_the_detectors_tables_fail(warehouse, tmp_path):
    directory = tmp_path / "model"
    directory.mkdir()
    warehouse.update_settings({"embedding_model_directory": str(directory)})
    with pytest.raises(HashgraphError, match=r"post_profiles .* not built.*has no model\.safetensors"):
        build_tables(warehouse, write_csv("a.csv", make_random_posts(1, range(1, 4))))
    stale = {entry.table.name for entry in find_stale_partitions(warehouse)}
    assert {"post_profiles", "hijack_episodes"} <= stale
    assert all(TABLES[name].stage in ("cohort", "evidence", "hijacks") for name in stale)

    (directory / "model.safetensors").write_bytes(b"cut short")
    with pytest.raises(HashgraphError, match=r"model\.safetensors has SHA-256 \w+, expected"):
        build_tables(warehouse)

    for name, path in load_embedding_model("").paths.items():
        (directory / name).unlink(missing_ok=True)
        (directory / name).symlink_to(path)
    build_tables(warehouse)
    assert find_stale_partitions(warehouse) == []
    provenance = WarehouseSnapshot(warehouse).get_manifest("post_profiles").published["2021-03-01"].provenance
    assert EMBEDDING_MODEL.checksums.items() <= provenance.inputs.items()


def test_a_failed_download_names_the_setting(monkeypatch):
    def refuse_connection(*arguments, **options):
        raise ConnectionError

    monkeypatch.setattr("huggingface_hub.hf_hub_download", refuse_connection)
    with pytest.raises(HashgraphError, match=r"could not be downloaded.*embedding_model_directory=DIR"):
        load_embedding_model.__wrapped__("")


def test_a_download_reports_its_progress(monkeypatch):
    def download_file(repository, name, revision, tqdm_class):
        with tqdm_class(total=5 * 10**6, mininterval=0) as bar:
            bar.update(2 * 10**6)
        return name

    monkeypatch.setattr("huggingface_hub.hf_hub_download", download_file)
    reports = []
    download_embedding_model(lambda *report: reports.append(report))
    assert ("embedding model, MB", 2, 5) in reports
