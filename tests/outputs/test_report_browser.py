"""The report in real Chromium, with the network off."""

import os
import re
import shutil
import subprocess
from contextlib import contextmanager
from datetime import date, timedelta

import duckdb
import pytest
from playwright.sync_api import expect, sync_playwright
from support.helpers import HASHGRAPH, build_tables, fetch_rows, write_csv
from support.reports import HOSTILE_TAGS, IMAGE, SCRIPT
from support.serving import serve_ui

from hashgraph_dagster.engine.snapshot import WarehouseSnapshot
from hashgraph_dagster.outputs.report.contents import Limits, fetch_contents
from hashgraph_dagster.outputs.report.page import render_page
from hashgraph_dagster.outputs.report.publishing import render_report

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def browser():
    if not shutil.which("chromium") and not os.environ.get("CI"):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def opened(browser, tmp_path):
    """Assert that the page draws every chart, logs nothing, makes no request and fits its window."""

    @contextmanager
    def open_page(html, width=1280, **options):
        (tmp_path / "report.html").write_text(html, encoding="utf-8")
        address, logged, requests = (tmp_path / "report.html").as_uri(), [], []
        with browser.new_context(offline=True, viewport={"width": width, "height": 900}, **options) as context:
            page = context.new_page()
            page.on("console", lambda message: logged.append(message.text))
            page.on("pageerror", lambda error: logged.append(error.stack))
            page.on("request", lambda request: requests.append(request.url))
            page.goto(address)
            try:
                page.wait_for_selector("body[data-drawn]", timeout=90_000)
                assert page.locator(".chart:not(:has(svg path))").count() == 0
                yield page
            finally:
                assert (logged, requests) == ([], [address])
            assert page.evaluate("document.documentElement.scrollWidth") == width

    return open_page


def get_texts(locator):
    return [text.strip("\u2068\u2069") for text in locator.all_text_contents()]


@pytest.mark.parametrize("width", [1280, 360])
def test_search_and_stepping_through_days(opened, hostile, html, width):
    with opened(html, width) as page:
        search, neighbours = page.get_by_role("searchbox"), page.locator("#affinity td:first-child")
        for typed, name in (
            ("FUSSBALL", "Fußball"),
            ("＃istanbul ", "İstanbul"),
            ("東京", "東京オリンピック"),
            ("مصر", "مصر"),
        ):
            search.fill(typed)
            expect(page.locator("#centre")).to_contain_text(f"#{name}")
        search.fill("nowhere")
        expect(page.locator("#matches")).to_contain_text("is not in this report")

        search.fill("#TAG1")
        nearest = "select '#' || neighbour from affinity_sets where hashtag = 'tag1' and rests_on is null order by rank"
        assert get_texts(neighbours) == [name for (name,) in fetch_rows(hostile, nearest)]
        assert sorted(get_texts(page.locator("#network text"))) == sorted(get_texts(neighbours))

        page.get_by_role("slider").fill("4")
        page.get_by_role("button", name="Day after").click()
        expect(page.locator("#centre")).to_contain_text("on 7 March 2021")  # The 6th is a gap.
        that_day = """select '#' || if(hashtag_a = 'tag1', hashtag_b, hashtag_a) from pair_counts
            where day = '2021-03-07' and 'tag1' in (hashtag_a, hashtag_b) order by posts desc, 1"""
        assert get_texts(neighbours) == [name for (name,) in fetch_rows(hostile, that_day)]

        first = get_texts(neighbours)[0]
        neighbours.first.get_by_role("link").click()
        expect(page.locator("#centre")).to_contain_text(first)
        page.get_by_role("button", name="All days").click()
        expect(page.locator("#affinity-title")).to_contain_text("Affinity set")


def test_hostile_text_stays_text_even_without_the_security_policy(opened, html):
    with opened(html, bypass_csp=True) as page:
        expect(page.locator(".side.group blockquote").first).to_contain_text(SCRIPT + IMAGE)
        for tag in HOSTILE_TAGS:
            page.get_by_role("searchbox").fill(tag)
            expect(page.locator("#centre")).to_contain_text(tag)
        page.locator("#network text", has_text="<img").hover()
        expect(page.locator("#network .tooltip")).to_contain_text(IMAGE)

        page.locator("a[data-pair]", has_text=IMAGE).first.click()
        page.locator("#series .chart").first.hover()
        expect(page.locator("#series .tooltip").first).to_contain_text(IMAGE)
        assert (page.locator("img").count(), page.locator("script").count()) == (0, 3)
        assert page.evaluate("window.ran") is None


def test_the_security_policy_stops_a_script_that_was_injected(browser, html):
    with browser.new_context(offline=True) as context:
        page = context.new_page()
        page.set_content(html.replace("<main>", "<main><script>window.ran = 1</script>"))
        assert page.evaluate("[window.ran, typeof echarts]") == [None, "object"]


def test_print_has_the_charts_and_no_controls(opened, html):
    with opened(html) as page:
        page.emulate_media(media="print")
        expect(page.get_by_role("searchbox")).to_be_hidden()
        expect(page.locator("#network svg")).to_be_visible()
        page.emulate_media(media="screen")


@pytest.mark.parametrize("text", ["no hashtag", "#alone", "#one #pair"])
def test_a_single_post(opened, warehouse, text):
    build_tables(warehouse, write_csv("a.csv", [("1", "ann", "2021-03-01", text)]))
    with opened(render_report(WarehouseSnapshot(warehouse)), 360) as page:
        expect(page.locator("h1")).to_have_text("The hashtags of 1 post")
        assert [word for word in ("NaN", "None ", "undefined") if word in page.inner_text("header, #graph")] == []


def test_ten_years_and_a_stray_day(opened, hostile):
    with duckdb.connect() as con:
        contents = fetch_contents(WarehouseSnapshot(hostile), con, Limits())
    days = [date(2021, 3, 15) + timedelta(number) for number in range(3650) if number % 100] + [date(2099, 1, 1)]
    contents["calendar"] += [contents["calendar"][-1] | {"day": day} for day in days]
    with opened(render_page(contents)) as page:
        assert 3 < page.locator("#coverage svg text", has_text=re.compile("^20[0-9]{2}$")).count() < 20


def test_dagster_links_to_it(browser):
    posts = write_csv("a.csv", [("1", "ann", "2021-03-01", "#one #pair")])
    subprocess.run([HASHGRAPH, "run", posts], check=True, capture_output=True)
    with serve_ui(HASHGRAPH, "ui") as address, browser.new_context() as context:
        context.route(lambda url: not url.startswith("http://127.0.0.1:"), lambda route: route.abort())
        page = context.new_page()
        page.goto(f"{address}/assets/report")
        page.get_by_role("link", name="Open the report").click(timeout=90_000)
        page.wait_for_timeout(1000)  # It may open in a new tab.
        expect(context.pages[-1].locator("h1")).to_have_text("The hashtags of 1 post", timeout=30_000)
