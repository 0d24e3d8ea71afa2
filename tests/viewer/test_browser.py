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
from viewer_scenes import SCRIPT, craft, red_height, replay_of, running, swinging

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

    def until(self, is_so):
        deadline = time.monotonic() + PATIENCE
        while not is_so():
            assert time.monotonic() < deadline
            self.page.wait_for_timeout(50)

    def click(self, button):
        self.page.get_by_role("button", name=button).dispatch_event("click")

    def choose(self, dropdown, option):
        self.offers(dropdown, option)
        self.page.locator("[role=option]", has_text=option).first.dispatch_event("click")

    def box(self, label):
        """Return the number box of the slider with this label."""
        return self.page.locator(f"xpath=//label[.='{label}']/ancestor::div[2]").locator(".mantine-NumberInput-input")

    def shows(self, label, value):
        self.page.wait_for_function(
            "([box, value]) => box.value !== '' && +box.value === value",
            arg=[self.box(label).element_handle(), value],
            polling=100,
        )

    def plot_reaches(self, time, curves):
        """Wait until that many curves end at a time, on an axis that shows them whole and that they mostly fill."""
        is_so = """([time, curves]) => {
            const chart = Object.values(window.__viserTestpoints.uplots ?? {})[0]?.chart;
            if (chart?.data.length !== curves + 1 || Math.abs(chart.data[0].at(-1) - time) > 1e-6) return false;
            const {min, max} = chart.scales.x;
            return min === 0 && time <= max && max <= 2 * time && chart.width > 0;
        }"""
        self.page.wait_for_function(is_so, arg=[time, curves], polling=100)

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
        tab.until(lambda: viewer._display.panel.shown["Link names"])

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


def test_curves_reach_the_present_of_a_live_run(browser, tmp_path):
    with running(load_quietly(swinging(tmp_path))) as run:
        tab = Tab(browser, run.viewer.url)
        tab.status("live · 0.00 s")
        tab.press("tab", "Plots")
        tab.has_text(".u-legend", SCRIPT)
        for present in (1.5, 30):
            run.advance_to(present)
            tab.plot_reaches(present, curves=1)
        tab.box("Time (s)").fill("1.5")
        tab.status("looking back · 1.50 s")
        tab.choose("Plot", "position in LVLH")
        tab.has_text(".u-legend", re.compile("x.*y.*z"))
        run.advance_to(45)
        tab.plot_reaches(45, curves=3)
        tab.check_and_close()


def test_a_replay_keeps_a_time_that_is_typed_slowly_and_its_plots_and_events_follow(browser, tmp_path):
    phases = [{"name": "wait", "duration": 400}, {"name": SCRIPT}]
    model = {"xml": robot(link("hull")), "angular_velocity": [0, 0, 0.001]}
    replay = replay_of(write_scenario(tmp_path, model, step=0.5, duration=600, phases=phases), tmp_path)
    replay.speed = 0.1  # it plays, so the server keeps sending times
    with Viewer(port=0) as viewer:
        viewer.show(replay)
        tab, dial = Tab(browser, viewer.url), viewer._display.panel._parts[0]._time

        def let_the_server_write():
            """What the server sends arrives in order, so a new name shows that all before it has come."""
            tab.until(lambda: dial._moved_at is None)
            replay.name += "+"
            tab.status(replay.name)

        (box := tab.box("Time (s)")).press("Control+a")
        later = replay.now() + 0.02
        tab.until(lambda: replay.now() > later)
        let_the_server_write()
        for typed in ("4", "42", "421", "421.", "421.5"):
            tab.page.keyboard.press(typed[-1])
            tab.status(f"replay · {float(typed):.2f} s")
            let_the_server_write()
            assert box.input_value() == typed
        replay.seek(500)
        tab.status("replay · 500.00 s")
        box.press("Enter")
        tab.shows("Time (s)", 500)

        tab.press("tab", "Plots")
        assert tab.page.get_by_label("Plot", exact=True).first.input_value() == "craft: turn in LVLH"
        tab.plot_reaches(500, curves=3)
        tab.choose("Plot", "position in LVLH")
        tab.until(lambda: viewer._display.panel._parts[-1]._title == "craft: position in LVLH")
        tab.choose("Events", f"400.00 s: The phase “{SCRIPT}” begins.")
        tab.plot_reaches(400, curves=3)
        assert tab.page.locator(".mantine-Slider-markLabel").all_inner_texts() == ["►", "►"]
        tab.check_and_close()
        viewer.raise_if_failed()


def test_sliders_show_who_commands_what_and_hand_a_joint_back(browser, tmp_path):
    jets = [{"name": name, "direction": [sign, 0, 0], "max_thrust": 20} for name, sign in (("aft", 1), ("fore", -1))]
    points = [{"time": 0, "positions": [0]}, {"time": 1, "positions": [1]}]
    model = {"xml": craft(), "thrusters": jets, "trajectories": [{"joints": [SCRIPT], "points": points}]}
    pilot = {"type": "flight", "controlled": ["x"], "target": {"frame": "world", "position": [50, 0, 0]}}
    sim = load_quietly(write_scenario(tmp_path, model, control={"pilot": pilot}))
    with running(sim) as run:
        tab = Tab(browser, run.viewer.url)
        run.advance_to(2)
        firing = round(float(run.call(sim.device("craft::thrusters").read).setpoint[0]), 3)
        assert firing > 0.01
        tab.shows("aft", firing)
        tab.has_text(".note", "Commanded by the controller 'pilot'.")
        tab.click("Zero the thruster setpoints")
        tab.shows("aft", 0)
        run.advance_to(3)
        firing = round(float(run.call(sim.device("craft::thrusters").read).setpoint[0]), 3)
        assert firing > 0.01
        tab.shows("aft", firing)
        tab.press("checkbox", "pilot")
        tab.shows("aft", 0)

        tab.has_text(".note", "Commanded by a trajectory.")
        tab.box(SCRIPT).press("Control+a")
        tab.box(SCRIPT).press_sequentially("-0.05")
        tab.box(SCRIPT).press("Enter")
        tab.until(lambda: run.viewer._display.source.commands.joints[0].value == -0.05)
        tab.click("Overridden: hand back to its trajectory")
        tab.shows(SCRIPT, 1)
        tab.check_and_close()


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
