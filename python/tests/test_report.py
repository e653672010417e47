"""The report in a real browser."""

import json
import os
import shutil
import time
from pathlib import Path

import pytest
from conftest import DEMO, HOSTILE, run

pytestmark = pytest.mark.tools


@pytest.fixture
def browser(tmp_path):
    from selenium import webdriver

    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update"
    for flag in [*flags.split(), "disable-sync", "window-size=1280,1000", *["no-sandbox"] * (os.geteuid() == 0)]:
        options.add_argument(f"--{flag}")
    options.add_experimental_option("prefs", {"download.default_directory": str(tmp_path)})
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    driver = webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver")))
    yield driver
    console, events = driver.get_log("browser"), driver.get_log("performance")
    driver.quit()
    assert [entry for entry in console if entry["level"] == "SEVERE"] == []
    events = [json.loads(entry["message"])["message"] for entry in events]
    urls = [event["params"]["request"]["url"] for event in events if event["method"] == "Network.requestWillBeSent"]
    assert urls and [url for url in urls if url.startswith(("http", "ws", "ftp"))] == []


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def show(browser, page):
    browser.get(Path(page).resolve().as_uri())
    wait_for(lambda: browser.execute_script("return document.body.dataset.ready"))


def find(browser, selector):
    return browser.find_elements("css selector", selector)


def texts(browser, selector):
    return browser.execute_script(
        "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)", selector
    )


def test_search_slider_sorting_and_export(browser, hostile):
    run("infer", "spca", hostile, "--connect", "-o", "net.tsv", "--report", "net.html", "--truth", DEMO / "truth.tsv")
    show(browser, "net.html")
    assert all(find(browser, f"#plot-{name} svg") for name in ["orders", "case-2", "null", "roc", "f1", "degrees"])
    assert set(HOSTILE) <= set(texts(browser, "#hubs td")) and not find(browser, "img")

    find(browser, "#slider")[0].send_keys("\ue011", "\ue014")  # Home, then one step right.
    wait_for(lambda: texts(browser, "#caption")[0].startswith("The best 2 of"))
    assert len(find(browser, "#plot-network .trace:last-child .point")) <= 4

    find(browser, "#edges th")[3].click()
    find(browser, "#edges th")[3].click()
    scores = [float(text) for text in texts(browser, "#edges td:nth-child(4)")]
    assert scores == sorted(scores) and scores[0] < scores[-1]

    find(browser, "#search")[0].send_keys(HOSTILE[5])
    wait_for(lambda: HOSTILE[5] in texts(browser, "#plot-network .annotation-text"))
    assert all(HOSTILE[5] in row for row in texts(browser, "#edges tbody tr"))
    browser.execute_script(
        "const p = byId('plot-network'); Plotly.Fx.hover(p, [{curveNumber: p.data.length - 1, pointNumber: 0}])"
    )
    wait_for(lambda: any(text.startswith(HOSTILE[5]) for text in texts(browser, "#plot-network .hovertext")))

    for ending, start in [("svg", b"<svg"), ("png", b"\x89PNG")]:
        find(browser, f"#network-holder .save-{ending}")[0].click()
        wait_for(Path(f"network.{ending}").exists)
        assert Path(f"network.{ending}").read_bytes().startswith(start)


def test_an_empty_network_says_why(browser):
    run("simulate", "--unconnected", 1, "-o", "noise")
    run("infer", "spca", "noise/expression.tsv", "-o", "net.tsv")
    run("report", "net.tsv", "-o", "net.html")
    show(browser, "net.html")
    assert "more dependent than shuffled genes" in find(browser, "#empty")[0].text


def test_a_comparison_overlays_its_curves(browser):
    words = ["--methods", "wgcna,glasso,ggm,consensus", "--truth", DEMO / "truth.tsv", "--report", "all.html"]
    run("compare", DEMO / "expression.tsv", *words)
    show(browser, "all.html")
    assert texts(browser, "#plot-roc .legendtext") == ["wgcna", "glasso", "ggm", "consensus"]
    assert find(browser, "#plot-scale-free-fit svg")
    for option, figure in zip(find(browser, "#network-choice option")[1:], ["penalty", "empirical-null"], strict=False):
        option.click()
        wait_for(lambda figure=figure: find(browser, f"#plot-{figure} svg"))


def test_a_large_network_makes_a_small_page(browser):
    run("simulate", "--genes", 7000, "--samples", 60, "-o", "big")
    run("infer", "correlation", "big/expression.tsv", "--edges", 100000, "-o", "net.tsv", "--report", "net.html")
    assert Path("net.html").stat().st_size < 10_000_000
    show(browser, "net.html")
    assert "The best 1,500 of 100,000 edges" in texts(browser, "#caption")[0]
