"""The web page, in a real browser."""

import csv
import os
import shutil

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright

from benchmarks.running import Service
from tests.calls import experiment, run
from vitalfew import analyze
from vitalfew.report.page import render_report

NAME = "<b>$x$</b>"
RUNS = pd.DataFrame(experiment()).rename(columns={"A": NAME})
CHROMIUM = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]

pytestmark = pytest.mark.skipif(
    not CHROMIUM and not os.environ.get("CI"), reason="needs chromium on PATH, or CHROMIUM set"
)
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)


@pytest.fixture
def page(browser, service):
    page = browser.new_page(viewport={"width": 1200, "height": 900})
    crashes, requests = [], []
    page.on("pageerror", lambda error: crashes.append(error))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(service.url)
    yield page
    page.close()
    assert crashes == []
    assert all(url.startswith(("http://127.0.0.1:", "data:", "blob:")) for url in requests)
    assert not any("secret" in url for url in requests)


def choose(page, table=RUNS, name="runs.csv", into="#file"):
    text = table if isinstance(table, str) else table.to_csv(index=False)
    page.set_input_files(into, {"name": name, "mimeType": "text/csv", "buffer": text.encode()})


def load(page, table=RUNS, name="runs.csv", method=None, **settings):
    choose(page, table, name)
    expect(page.locator("#file-name")).to_have_text(name)
    if method:
        page.select_option("#method", method)
    fill(page, "#settings", **settings)


def fill(page, form, **texts):
    for name, text in texts.items():
        control = page.locator(f"{form} [name={name}]")
        if control.evaluate("control => !(control.closest('details')?.open ?? true)"):
            page.locator(f"details:has({form}) summary").click()
        is_menu = control.evaluate("control => control.tagName == 'SELECT'")
        control.select_option(text) if is_menu else control.fill(text)


def use(page, name):
    return page.get_by_label(f"Use of {name}", exact=True)


def is_submission(request):
    return request.method == "POST" and request.url.endswith("/v1/jobs")


def submit(page):
    with page.expect_response(lambda answer: is_submission(answer.request)) as answered:
        page.click("#run")
    assert answered.value.ok, answered.value.text()
    return answered.value.json()["id"]


def result(page, http):
    job = http.get(f"/v1/jobs/{submit(page)}", headers={"Prefer": "wait=100"}).json()
    assert job["status"] == "succeeded", job["error"]
    return job["result"]


def having(role, found):
    return [column["name"] for column in found["columns"] if column["role"] == role]


def report(page):
    return page.frame_locator("#report").locator("body")


def saved_rows(page, button):
    return downloaded_rows(page, page.get_by_role("button", name=button, exact=True))


def downloaded_rows(page, control):
    with page.expect_download() as download:
        control.click()
    return list(csv.reader(download.value.path().read_text("utf-8-sig").splitlines()))


def test_from_upload_to_report_and_on_to_another_file(page):
    load(page)
    expect(page.locator("#dataset-size")).to_have_text("24 rows and 9 columns.")
    expect(page.locator("#columns td").first).to_have_text(NAME)
    submit(page)
    expect(report(page)).to_contain_text(f"{NAME}:C")
    expect(report(page).locator("b", has_text="$x$")).to_have_count(0)
    expect(page.locator("#job-title")).to_have_text("y in runs.csv")
    assert NAME in str(saved_rows(page, "CSV"))
    load(page, name="next.csv")
    expect(page.locator("#job")).to_be_hidden()
    assert "#" not in page.url


def test_refusals_are_shown_as_text_and_point_to_the_menus(page):
    choose(page, f"{NAME},{NAME},y\n1,2,3\n4,5,6\n")
    expect(page.get_by_role("alert")).to_contain_text(NAME)
    expect(page.locator("#file-name")).to_have_text("runs.csv was not read")
    load(page, RUNS[["B", "y"]])
    use(page, "B").select_option("ignore")
    page.click("#run")
    expect(page.get_by_role("alert")).to_contain_text("“Use” menus")


def test_only_the_columns_marked_as_predictors_are_used(page, http):
    load(page, RUNS.assign(output=RUNS.y * 2)[[*RUNS.columns[:-1], "output", "y"]])
    for name in (NAME, "B", "C"):
        use(page, name).select_option("predictor")
    expect(use(page, "output").locator("option:checked")).to_have_text("not used")
    assert having("predictor", result(page, http)) == [NAME, "B", "C"]


def test_a_term_is_forced_in_a_field_and_a_block_named_in_a_menu(page, http):
    table = RUNS.rename(columns={"D": "D:Feed, g"}).assign(day=np.arange(24) % 3)
    load(page, table[["day", *table.columns[:-1]]], forced="D:Feed, g, B*E")
    use(page, "day").select_option("block")
    expect(page.locator("#method-remarks")).to_contain_text("SAMS will be used")
    found = result(page, http)
    assert found["settings"]["heredity"]["blocks"] == ["day"]
    assert {"`D:Feed, g`", "B:E"} <= {row["term"] for row in found["fit"]["terms"]}


def test_any_of_400_columns_can_be_found_and_many_left_out_at_once(page, http):
    wide = pd.DataFrame(np.random.default_rng(0).random((30, 400)).round(3)).add_prefix("x")
    load(page, wide.assign(out1=wide.x399, out2=wide.x399 * 2), method="fdr", test="inverse")
    page.fill("#find", "x398")
    use(page, "x398").select_option("ignore")
    page.fill("#find", "out*, x10..x389")
    page.get_by_role("button", name="Apply to 382 columns").click()
    kept = [f"x{n}" for n in (*range(10), *range(390, 398), 399)]
    assert having("predictor", result(page, http)) == kept


def test_choices_outlast_a_change_of_option_or_method(page):
    load(page, method="sams", max_size="3", criterion="entropy")
    page.select_option("#response", "H")
    use(page, "B").select_option("ignore")
    page.select_option("#method", "exhaustive")
    expect(page.locator("#method-remarks")).to_contain_text("not used by this method: criterion")
    with page.expect_response("**/v1/datasets?*decimal=point"):
        fill(page, "#read-options", decimal="point")
    page.select_option("#method", "sams")
    for control, value in {"#response": "H", "[name=max_size]": "3", "[name=B]": "ignore"}.items():
        expect(page.locator(control)).to_have_value(value)
    expect(page.locator("[name=criterion]")).to_have_value("entropy")
    fill(page, "#read-options", text="H")
    page.keyboard.press("Enter")
    expect(page.locator("#dataset-notes")).to_contain_text("choice for H no longer applies")


def test_ignoring_the_response_is_refused_in_sight(page):
    load(page)
    use(page, "y").select_option("ignore")
    page.click("#run")
    expect(page.get_by_role("alert")).to_contain_text("Choose a response")
    expect(page.locator("#response")).to_be_focused()


def test_the_next_file_gets_fresh_options(page):
    choose(page, 'a,y\n1,"1,200"\n2,900\n')
    expect(page.get_by_role("alert")).to_contain_text("ambiguous")
    page.select_option("[name=decimal]", "comma")
    expect(page.locator("#columns")).to_contain_text("1.2 to 900")
    load(page, "a,y\n1,1.250\n2,2.5\n", "next.csv")
    expect(page.locator("#columns")).to_contain_text("1.25 to 2.5")
    expect(page.locator("[name=decimal]")).to_have_value("")


def test_the_last_file_wins(page):
    held = []
    page.route("**/v1/datasets?name=large.csv", lambda route: held.append(route))
    choose(page, name="large.csv")
    expect(page.locator("#file-name")).to_have_text("Reading large.csv…")
    with page.expect_event("requestfailed", lambda request: "large.csv" in request.url):
        page.evaluate("""() => {
            const dataTransfer = new DataTransfer();
            dataTransfer.items.add(new File(["a,y\\n1,2\\n3,4\\n"], "small.csv"));
            document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
        }""")
    expect(page.locator("#dataset-size")).to_have_text("2 rows and 2 columns.")
    expect(page.locator("#file-name")).to_have_text("small.csv")
    expect(page.get_by_role("alert")).to_be_hidden()


def test_a_double_click_starts_one_job_which_cancel_stops(page):
    load(page, method="sams", n_models="3,000,000", kappa="1000", p_min="0")
    requests = []
    page.on("request", lambda request: requests.append(request))
    page.dblclick("#run")
    expect(page.locator("#job-status")).to_contain_text("running")
    page.click("#run")
    page.click("#cancel")
    expect(page.locator("#job-status")).to_contain_text("canceled")
    [sent] = filter(is_submission, requests)
    assert sent.post_data_json["method"]["n_models"] == 3_000_000


def test_an_earlier_job_brings_back_its_file_settings_and_answer(page, http):
    load(page, name="first.csv", method="exhaustive", max_size="3")
    use(page, "H").select_option("ignore")
    submit(page)
    first = page.locator("#jobs tr", has_text="first.csv")
    expect(first).to_contain_text(f"exhaustive max_size 3succeeded: {NAME}, B, {NAME}:C")
    dataset = http.post("/v1/datasets?name=script.csv", content=RUNS.to_csv(index=False)).json()
    run(http, {"dataset": dataset["id"], "response": "y", "method": {"name": "fdr", "alpha": 0.2}})
    page.locator("#jobs tr", has_text="script.csv").locator("a").click()
    expect(page.locator("[name=alpha]")).to_have_value("0.2")
    first.locator("a").click()
    expect(page.locator("#file-name")).to_have_text("first.csv")
    expect(use(page, "H")).to_have_value("ignore")
    expect(page.locator("[name=max_size]")).to_have_value("3")
    expect(report(page)).to_contain_text(f"{NAME}:C")
    page.get_by_label("This file only").check()
    expect(page.locator("#jobs tr")).to_have_count(1)
    page.get_by_label("Status").select_option("failed")
    expect(page.locator("#no-jobs")).to_be_visible()


def test_keys(page, tmp_path):
    def enter(key):
        page.get_by_label("API key").fill(key)
        page.keyboard.press("Enter")

    with Service(tmp_path, api_keys="acme:secret,other:secret2", workers=0) as service:
        page.goto(service.url)
        choose(page)
        expect(page.get_by_role("alert")).to_contain_text("Enter your API key first")
        expect(page.locator("#file-name")).to_contain_text("Drop a table")
        for key, complaint in {"wrong": "does not know", "sec’ret": "cannot hold “’”"}.items():
            enter(key)
            expect(page.get_by_role("alert")).to_contain_text(complaint)
        enter(" “secret”\u200b")
        expect(page.locator("#file-name")).to_have_text("runs.csv")
        submit(page)
        expect(page.locator("#jobs tr")).to_have_count(1)
        page.get_by_role("button", name="Change key").click()
        enter("secret2")
        expect(page.locator("#no-jobs")).to_be_visible()
        expect(page.locator("#analysis")).to_be_hidden()
        page.goto("about:blank")


def test_numbers_and_lists_are_understood_as_typed(page):
    load(page, method="stepwise", terms="B, C, B*C", together="B, C", max_size="1 000")
    page.route("**/v1/jobs", lambda route: route.fulfill(status=422, json={"detail": "Held."}))
    for typed in (".1", "0,1", "10%", "1e-1"):
        fill(page, "#settings", alpha=typed)
        with page.expect_request(is_submission) as sent:
            page.click("#run")
        expect(page.get_by_role("alert")).to_have_text("Held.")
        method = sent.value.post_data_json["method"]
        assert (method["alpha"], method["max_size"]) == (0.1, 1000)
    assert (method["terms"], method["heredity"]["together"]) == (["B", "C", "B:C"], [["B", "C"]])
    refusals = {"alpha": ("5", "above 0 and below 1"), "penalty": ("2,500", "could be 2.5 or 2500")}
    for name, (typed, complaint) in refusals.items():
        fill(page, "#settings", **{"alpha": "", name: typed})
        page.click("#run")
        expect(page.get_by_role("alert")).to_contain_text(complaint)
        expect(page.locator(f"[name={name}]")).to_be_focused()


def test_a_phone_and_a_keyboard_will_do(page):
    page.set_viewport_size({"width": 390, "height": 800})
    load(page, RUNS.rename(columns={"H": "a_long_name_" * 8}), "a_long_file_name_" * 5)
    expect(page.locator("#response")).to_be_focused()
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(report(page)).to_contain_text(f"{NAME}:C")
    fill(page, "#settings", seed="1")
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert report(page).evaluate("body => [body.scrollWidth, innerWidth]") == [390, 390]


def test_several_responses_with_random_effects_weights_and_a_scale(page, http):
    load(page, RUNS.assign(y=RUNS.y + 20, day=np.arange(24) // 4, n=2, z=RUNS.y + 30), scale="log")
    for name, role in {"y": "response", "day": "random effect", "n": "weights"}.items():
        use(page, name).select_option(label=role)
    found = result(page, http)
    assert found["response"] == ["y", "z"]
    first = found["responses"]["y"]
    assert (having("random_effect", first), having("weights", first)) == (["day"], ["n"])
    assert first["fit"]["scale"] == "log"


def test_variables_are_checked_on_validation_data(page, http):
    load(page, method="evaluate", subsets="stepwise; B, C", metamodel="linear")
    choose(page, RUNS[:10], "held.csv", into="#validation")
    expect(page.locator("#validation-state")).to_have_text("held.csv: 10 rows.")
    subsets = result(page, http)["settings"]["subsets"]
    assert (subsets[0]["method"]["name"], subsets[1]["variables"]) == ("stepwise", ["B", "C"])


def test_new_runs_are_predicted_as_typed_and_from_a_file(page, http):
    load(page, RUNS.assign(B=RUNS.B.map({-1: "=low", 1: "high"})))
    job = submit(page)
    page.get_by_text("Predict new runs").click()
    page.get_by_role("button", name="Predict", exact=True).click()
    expect(page.get_by_role("alert")).to_contain_text(f"new run's {NAME}")
    page.locator("#new-run input").first.fill("0,5")
    fill(page, "#new-run", B="high", C="2")
    page.keyboard.press("Enter")
    runs = {NAME: [0.5], "B": ["high"], "C": [2]}
    expected = http.post(f"/v1/jobs/{job}/predict", json={"data": runs}).json()
    cells = page.locator("#predictions td")
    expect(cells).to_have_count(6)
    response, value, interval, *settings = cells.all_inner_texts()
    assert (response, settings) == ("y", ["0.5", "high", "2"])
    shown = [value.removesuffix(", outside the data"), *interval.split(" to ")]
    exact = [expected[part][0] for part in ("values", "low", "high")]
    assert list(map(float, shown)) == pytest.approx(exact, abs=(exact[2] - exact[1]) / 100)
    assert value.endswith("outside the data")
    choose(page, f"{NAME};B;C\n0,5;high;2\n1;=low;1\n", "new.csv", into="#new-runs")
    expect(page.locator("#predictions tbody tr")).to_have_count(2)
    header, first, second = saved_rows(page, "Save predictions as CSV")
    assert (header[3], float(first[3])) == ("predicted y", pytest.approx(expected["values"][0]))
    assert (second[1], second[-1]) == ("'=low", "no")


def test_a_phone_shows_the_prediction_of_every_response(page):
    page.set_viewport_size({"width": 390, "height": 800})
    load(page, RUNS.assign(z=RUNS.y * 2))
    use(page, "y").select_option("response")
    submit(page)
    page.get_by_text("Predict new runs").click()
    for field in page.locator("#new-run input").all():
        field.fill("0")
    page.keyboard.press("Enter")
    expect(page.locator("#predictions td:first-child")).to_have_text(["y", "z"])
    for interval in page.locator("#predictions td:nth-child(3)").all():
        assert interval.evaluate("cell => cell.getBoundingClientRect().right") < 390
    header, _ = saved_rows(page, "Save predictions as CSV")
    assert len(set(header)) == len(header)


@pytest.mark.parametrize("alone", [False, True])
def test_the_reports_link_saves_follow_up_runs_with_the_files_columns(page, http, service, alone):
    runs = RUNS[:12].rename(columns={"B": "°C #1, 5%"})
    load(page, runs, follow_up="3")
    proposed = result(page, http)["follow_up"]
    shown = report(page)
    if alone:
        expect(shown).to_be_visible()
        page.goto(f"{service.url}/v1/jobs/{page.url.partition('#')[2]}/report")
        shown = page.locator("body")
    header, *rows = downloaded_rows(page, shown.get_by_role("link", name="Save as CSV"))
    assert header == list(runs)
    assert [[*map(float, row[:-1]), row[-1]] for row in rows] == [
        [*map(run.get, header[:-1]), ""] for run in proposed
    ]


@pytest.mark.parametrize("width", [390, 1280])
def test_the_reports_tables_line_up_and_fit_the_screen(page, width):
    runs = RUNS.rename(columns=lambda name: name + "_of_the_second_feed" * (name in "BCDEFG"))
    page.set_viewport_size({"width": width, "height": 800})
    page.goto("about:blank")
    page.set_content(render_report(analyze(runs, "y", {"name": "sams", "follow_up": 3})))
    tables = page.locator(".figures").all()
    assert len(tables) == 3
    for table in tables:
        assert table.evaluate("box => box.scrollWidth - box.clientWidth") == 0
        starts = table.locator("tbody tr").evaluate_all(
            "rows => rows.map(row => [...row.cells].map(cell => cell.offsetLeft).join())"
        )
        assert len(set(starts)) == 1
    settings = tables[0].locator("bdi")
    assert set(settings.evaluate_all("cells => cells.map(c => c.getClientRects().length)")) == {1}


def test_the_api_reference_works_offline(service, page):
    page.goto(f"{service.url}/docs")
    expect(page.get_by_text("/v1/jobs/{id}/events")).to_be_visible()
