import os
import shutil

import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright

from benchmarks.running import Service
from tests.calls import experiment

NAME = "<b>$x$</b>"
CHROMIUM = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]

pytestmark = pytest.mark.skipif(
    not CHROMIUM and not os.environ.get("CI"), reason="needs chromium on PATH, or CHROMIUM set"
)
expect.set_options(timeout=60_000)


@pytest.fixture
def page():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)
        page = browser.new_page(viewport={"width": 1200, "height": 900})
        crashes, requests = [], []
        page.on("pageerror", lambda error: crashes.append(error))
        page.on("request", lambda request: requests.append(request.url))
        yield page
        browser.close()
    assert crashes == []
    assert all(url.startswith(("http://127.0.0.1:", "data:", "blob:")) for url in requests)
    assert not any("secret" in url for url in requests)


@pytest.fixture
def file(tmp_path):
    pd.DataFrame(experiment()).rename(columns={"A": NAME}).to_csv(
        tmp_path / "runs.csv", index=False
    )
    return tmp_path / "runs.csv"


def analyze_and_read_report(page, file):
    page.set_input_files("#file", file)
    expect(page.locator("#dataset-size")).to_have_text("24 rows and 9 columns.")
    expect(page.locator("#columns td").first).to_have_text(NAME)
    page.get_by_label("Use of H").select_option("ignore")
    page.get_by_text("Settings", exact=True).click()
    page.locator("[name=max_size]").fill("3")
    page.get_by_role("button", name="Run", exact=True).click()
    report = page.frame_locator("#report").locator("body")
    expect(report).to_contain_text(f"{NAME}:C")
    expect(report.locator("b", has_text="$x$")).to_have_count(0)
    page.screenshot(path=file.with_name("page.png"), full_page=True)


def test_from_upload_to_report_and_back_to_an_earlier_job(service, page, file):
    page.goto(service.url)
    analyze_and_read_report(page, file)
    with page.expect_download() as download:
        page.get_by_role("button", name="CSV", exact=True).click()
    assert NAME in download.value.path().read_text()
    page.goto(service.url)
    page.locator("#jobs a").first.click()
    expect(page.frame_locator("#report").locator("body")).to_contain_text(NAME)


def test_a_refusal_is_shown_as_text(service, page, file):
    file.write_text(f"{NAME},{NAME},y\n1,2,3\n4,5,6\n")
    page.goto(service.url)
    page.set_input_files("#file", file)
    expect(page.get_by_role("alert")).to_contain_text(NAME)


def test_a_refusal_about_columns_points_to_their_menus(service, page, file):
    rows = "".join(f"{n % 7},{'long label ' * 9}{n % 9},{n}\n" for n in range(30))
    file.write_text(f"a,b,y\n{rows}")
    page.goto(service.url)
    page.set_input_files("#file", file)
    expect(page.locator("#columns td").nth(1)).to_have_css("white-space", "nowrap")
    for name in "ab":
        page.get_by_label(f"Use of {name}").select_option("ignore")
    page.get_by_role("button", name="Run", exact=True).click()
    expect(page.get_by_role("alert")).to_contain_text("“Use” menus")


def test_the_page_works_with_keys(page, file, tmp_path):
    with Service(tmp_path, api_keys="acme:secret") as service:
        page.goto(service.url)
        for key in ("wrong", "secret"):
            page.get_by_label("API key").fill(key)
            page.get_by_role("button", name="Use this key").click()
            expect(page.get_by_role("alert")).to_be_visible(visible=key == "wrong")
        analyze_and_read_report(page, file)


def test_the_api_reference_works_offline(service, page):
    page.goto(f"{service.url}/docs")
    expect(page.get_by_text("/v1/jobs/{id}/events")).to_be_visible()
