"""The report, as Chromium shows it."""

import shutil

import pytest

sync_api = pytest.importorskip("playwright.sync_api")

HOSTILE = "</script><img src=x onerror=alert(1)>"
LONG_ADDRESS = "2001:db8:85a3:1234:5678:8a2e:370:7334"
ENTRIES = "#incidents > table > tbody:visible"


@pytest.fixture
def page(run, make_log):
    log = make_log("beacon", "scan", "upload")
    result = run(log.replace({"10.0.0.66": HOSTILE, "203.0.113.9": LONG_ADDRESS}))
    with sync_api.sync_playwright() as playwright:
        try:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        except sync_api.Error:
            pytest.skip("Chromium is not installed")
        page, events = browser.new_page(offline=True), []
        for name in ("pageerror", "dialog", "console", "requestfailed"):
            page.on(name, lambda event: events.append(event))
        page.goto((result.out / "report.html").as_uri())
        page.incidents = result.text("incidents.csv")
        yield page
        browser.close()
    assert not events


def column(page, selector):
    return [
        " ".join(text.split()) for text in page.locator(f"{ENTRIES} {selector}").all_inner_texts()
    ]


def test_it_can_be_read_sorted_and_filtered(page):
    incidents = page.incidents
    assert page.locator("h2").first.inner_text() == "Incidents"
    assert column(page, ".who") == incidents["src_ip"].tolist()
    assert HOSTILE in column(page, ".who")
    assert all(when.startswith("2024-03-0") for when in column(page, ".when"))
    for shown, reason in zip(column(page, ".why"), incidents["reason"], strict=True):
        assert shown.endswith(reason.replace(" | ", " "))
    assert page.locator(f"{ENTRIES} .spark path").first.is_visible()
    assert "2024-03-0" in page.locator("#top-rows .when").first.inner_text()
    assert "10.0.0.8" in page.locator("#top-rows .who").first.inner_text()

    page.locator("#incidents th button", has_text="Rows").click()
    assert column(page, "[data-unit]") == sorted(incidents["rows"], key=int, reverse=True)
    page.locator("#incidents select").select_option("regular timing")
    assert column(page, ".who") == ["10.0.0.7"]
    page.locator(f"{ENTRIES} summary").click()
    assert LONG_ADDRESS in page.locator(f"{ENTRIES} .scroll").inner_text()
    page.locator("#incidents select").select_option("")


def test_the_filter_takes_whole_values_and_outlasts_a_visit_elsewhere(page):
    everyone = column(page, ".who")
    for terms, expected in {
        "-113 -44": everyone,
        "203.0.113.*": ["10.0.0.8"],
        "src_ip=443": [],
        "dst_port=443 recurs": ["10.0.0.7"],
    }.items():
        page.locator("#incidents input").fill(terms)
        assert column(page, ".who") == expected
    page.goto("about:blank")
    page.go_back()
    assert column(page, ".who") == ["10.0.0.7"]
    page.locator(f"{ENTRIES} summary").click()
    assert column(page, ".allow") == [f"src_ip=10.0.0.7,dst_ip={LONG_ADDRESS},dst_port=443"]
    assert "2024-03-01 " in page.locator(f"{ENTRIES} .scroll").inner_text()


def test_nothing_overflows_and_no_address_wraps(page):
    page.evaluate("document.querySelectorAll('details').forEach((each) => each.open = true)")
    wrapped = r"""() => {
        const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), found = [];
        while (walker.nextNode()) {
            for (const match of walker.currentNode.data.matchAll(/\d+([.:][\da-f]+){3,}/g)) {
                const range = new Range();
                range.setStart(walker.currentNode, match.index);
                range.setEnd(walker.currentNode, match.index + match[0].length);
                if (range.getClientRects().length > 1) found.push(match[0]);
            }
        }
        return found;
    }"""
    for width in (1280, 1000, 800, 390):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.evaluate(wrapped) == []
