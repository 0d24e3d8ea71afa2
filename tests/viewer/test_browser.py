"""The page itself, in headless Chromium."""

import base64
import io
import re
import shutil
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from flexible_scenes import kicked
from PIL import Image
from scenes import link, load_quietly, robot, write_scenario
from viewer_scenes import SCRIPT, craft, red_height, replay_of, swinging

import onorbit
from onorbit.live.playback import Playback
from onorbit.viewer.page.viewer import Viewer
from onorbit.viewer.sources.replay import Replay

PATIENCE = 120  # s; only a failure waits this long


class Tab:
    def __init__(self, browser, url):
        self.url, self.asked_for, self.errors = url, [], []
        self.page = page = browser.new_page(viewport={"width": 800, "height": 360}, device_scale_factor=0.5)
        page.set_default_timeout(1000 * PATIENCE)
        page.context.on("request", lambda request: self.asked_for.append(request.url))
        page.on("websocket", lambda socket: self.asked_for.append(socket.url.replace("ws:", "http:")))
        page.on("pageerror", lambda error: self.errors.append(error))
        page.goto(url)

    def status(self, text):
        self.has_text("#status", text)

    def arm_height(self, is_wanted):
        """Wait until the arm is drawn at such a height, and return it."""
        deadline, height = time.monotonic() + PATIENCE, None
        largest = "[...document.querySelectorAll('canvas[data-engine]')].sort((a, b) => b.width - a.width)[0]"
        while time.monotonic() < deadline:
            if data := self.page.evaluate(f"{largest}?.toDataURL().split(',')[1]"):
                height = red_height(np.asarray(Image.open(io.BytesIO(base64.b64decode(data)))))
                if height is not None and is_wanted(height):
                    return height
            self.page.wait_for_timeout(100)
        raise AssertionError(f"the arm stayed at a height of {height}")

    def slide_to_end(self, number):
        self.page.get_by_role("slider").nth(number).press("End")

    def press(self, role, name):
        """Tabs heed only the pointer and the keys."""
        self.page.get_by_role(role, name=name, exact=True).press("Space")

    def has_text(self, selector, text):
        self.page.locator(selector, has_text=text).first.wait_for(state="attached")

    def offers(self, dropdown, option):
        self.page.get_by_label(dropdown, exact=True).first.dispatch_event("click")
        self.has_text("[role=option]", option)

    def check_and_close(self):
        assert self.page.get_by_text(SCRIPT).count() > 0
        assert self.page.evaluate("window.hacked") is None
        assert [url for url in self.asked_for if not url.startswith((self.url, "blob:", "data:"))] == []
        assert self.errors == []
        self.page.close()


def test_scrubbing_a_replay_moves_the_joint(browser, tmp_path):
    (inputs := tmp_path / "inputs").mkdir()
    result = onorbit.run(swinging(inputs), tmp_path / "run", report=False)
    shutil.rmtree(inputs)
    replay = Replay(result.folder)
    replay.name, replay.is_playing = SCRIPT, False
    with Viewer(port=0) as viewer:
        viewer.show(replay)
        tab = Tab(browser, viewer.url)
        tab.status("replay · 0.00 s")
        raised = tab.arm_height(lambda height: height > 0.4)
        tab.slide_to_end(0)
        tab.status("replay · 2.00 s")
        tab.arm_height(lambda height: height < raised - 0.25)
        tab.check_and_close()
        viewer.raise_if_failed()


def test_magnifying_bends_the_boom(browser, tmp_path):
    replay = replay_of(kicked(tmp_path), tmp_path, 1)
    replay.name = SCRIPT
    replay.seek(0.5)
    with Viewer(port=0) as viewer:
        viewer.show(replay)
        tab = Tab(browser, viewer.url)
        straight = tab.arm_height(lambda height: height > 0)
        tab.offers("Magnify bending", "1000 ×")
        tab.page.locator("[role=option]", has_text="1000 ×").last.dispatch_event("click")  # the first is a speed
        tab.status("Bending is magnified 1000 times")
        tab.arm_height(lambda height: height < straight - 0.05)
        tab.check_and_close()
        viewer.raise_if_failed()


def test_names_stay_text_in_a_live_run_and_in_the_replay_that_follows_it(browser, tmp_path):
    def odd(kind):
        return f"=1+1 **{kind}** {{1+1}} [a](b) {SCRIPT}"

    model = {
        "name": odd("model"),
        "xml": craft(),
        "sensors": {odd("camera"): {"type": "camera", "width": 16, "height": 16, "topic": odd("topic")}},
        "thrusters": [{"name": f"=1+1 {SCRIPT}", "direction": [1, 0, 0], "max_thrust": 1}],
    }
    sim = load_quietly(write_scenario(tmp_path, model, phases=[{"name": odd("phase")}]))
    sim.advance(0.1)
    with Viewer(port=0) as viewer:
        viewer.watch(sim, Playback(1.0, is_paused=True))
        viewer._display.source.trouble = odd("trouble")
        tab = Tab(browser, viewer.url)
        tab.status(odd("phase"))
        tab.status(odd("trouble"))
        tab.has_text("label", f"=1+1 {SCRIPT}")
        tab.has_text("label", re.compile(f"^{re.escape(SCRIPT)}$"))
        tab.has_text("body", f"{odd('model')}: joints")
        tab.offers("Camera", odd("camera"))
        tab.press("tab", "Plots")
        tab.has_text(".u-legend", SCRIPT)
        tab.offers("Plot", f"{odd('model')}: thrust")
        tab.press("tab", "View")
        tab.offers("Follow", f"{odd('model')}::{SCRIPT}")
        tab.press("checkbox", "Link names")
        while not viewer._display.panel.shown["Link names"]:
            tab.page.wait_for_timeout(100)

        viewer.show(replay := replay_of(sim, tmp_path, 0.1))
        tab.status("replay · ")
        tab.status(odd("phase"))
        tab.offers("Camera", replay.cameras[0])
        assert viewer._display.panel.shown["Link names"]
        tab.check_and_close()
        viewer.raise_if_failed()


def test_a_slider_drives_a_live_joint_and_the_run_outlives_its_tab(browser, tmp_path):
    command = [
        sys.executable,
        "-m",
        "onorbit",
        "run",
        write_scenario(tmp_path, craft()),
        "--view",
        "--paused",
        "--port=0",
    ]
    with subprocess.Popen([*command, "--out", tmp_path / "run"], stdout=subprocess.PIPE, text=True) as process:
        try:
            tab = Tab(browser, re.search(r"http://127\.0\.0\.1:\d+", process.stdout.readline())[0])
            tab.status("live · 0.00 s")
            raised = tab.arm_height(lambda height: height > 0.4)
            tab.slide_to_end(1)
            tab.page.get_by_role("button", name="Play").dispatch_event("click")
            tab.arm_height(lambda height: height < raised - 0.25)
            tab.check_and_close()
            closed_at, deadline = _recorded_until(tmp_path / "run"), time.monotonic() + PATIENCE
            while _recorded_until(tmp_path / "run") < closed_at + 1:
                assert time.monotonic() < deadline
                time.sleep(0.1)
        finally:
            process.send_signal(signal.SIGINT)
            process.communicate(timeout=PATIENCE)
    assert process.returncode == 128 + signal.SIGINT
    recording = onorbit.read_recording(tmp_path / "run")
    assert recording["/joint_states"]["position"][-1, 0] == pytest.approx(3, abs=0.05)
    assert any("driven from the viewer" in text for _, text in recording.outcome.notes)


def _recorded_until(run):
    return onorbit.read_recording(run)["/joint_states"].time[-1]


def test_a_craft_with_no_joint_or_thruster_has_sliders_for_its_wheels(browser, tmp_path):
    wheel = {"name": "yaw_wheel", "axis": [0, 0, 1], "inertia": 0.1, "max_torque": 1, "max_speed": 100}
    path = write_scenario(tmp_path, {"xml": robot(link("hull")), "wheels": [wheel]})
    command = [sys.executable, "-m", "onorbit", "run", path, "--view", "--paused", "--port=0"]
    with subprocess.Popen([*command, "--out", tmp_path / "run"], stdout=subprocess.PIPE, text=True) as process:
        try:
            tab = Tab(browser, re.search(r"http://127\.0\.0\.1:\d+", process.stdout.readline())[0])
            tab.status("live · 0.00 s")
            assert tab.page.get_by_text("yaw_wheel", exact=True).count() == 2  # its torque and its speed
            tab.page.close()
        finally:
            process.send_signal(signal.SIGINT)
            process.communicate(timeout=PATIENCE)
