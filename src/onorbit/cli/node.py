"""`onorbit node`"""

from pathlib import Path
from typing import Annotated

import typer

from onorbit.cli.compile_notice import compile_notice
from onorbit.cli.run import (
    Duration,
    Lockstep,
    Network,
    Out,
    Overrides,
    Paused,
    Rate,
    RealTimeFactor,
    Timeout,
    Transport,
    live_settings,
)
from onorbit.cli.run_summary import exit_unless_passed, summarize
from onorbit.cli.scenario_path import scenario_path
from onorbit.cli.shown_warnings import shown_warnings


def run_node(
    ros_args: Annotated[
        list[str] | None, typer.Argument(metavar="[--ros-args ...]", help="ROS 2's remaps and parameters, last.")
    ] = None,
    scenario: Annotated[
        str | None, typer.Option(metavar="FILE", help="The orbit and all else. By default, empty space.")
    ] = None,
    name: Annotated[
        str | None, typer.Option(metavar="MODEL", help="The robot's name, and its entry in the scenario.")
    ] = None,
    out: Out = None,
    duration: Duration = None,
    overrides: Overrides = None,
    real_time_factor: RealTimeFactor = None,
    paused: Paused = False,
    transport: Transport = None,
    rate: Rate = None,
    lockstep: Lockstep = None,
    timeout: Timeout = None,
    network: Network = False,
) -> None:
    """Stand in for Gazebo in a ROS 2 launch file, with the robot of /robot_description."""
    import dataclasses

    from onorbit.base.notes import Notes
    from onorbit.documents.document import parse_override, read_document
    from onorbit.live import ros2_node
    from onorbit.live.run import record_live
    from onorbit.live.transports.connect import choose_library
    from onorbit.simulation import load

    pacing = {"real_time_factor": real_time_factor, "paused": paused}
    on_ros = {"transport": transport, "rate": rate, "lockstep": lockstep, "timeout": timeout, "network": network}
    settings, notes = live_settings(False, True, False, pacing, on_ros), Notes()
    assert settings
    ros, library = ros2_node.read_ros_arguments(ros_args or (), notes), choose_library(transport or "ros2")
    source: Path | None = scenario_path(scenario) if scenario else None
    given, own = read_document(source, notes).data if source else {}, dict(map(parse_override, overrides or ()))
    with shown_warnings():
        notes.issue_warnings()
        if not (text := ros.parameters.get("robot_description")):
            topic = ros.topics.get(topic := ros.resolved("robot_description"), topic)
            typer.echo(f"Waiting for {topic}, through {library}.", err=True)
            text = ros2_node.wait_for_description(library, network, ros.node, topic)
        changes = ros2_node.node_overrides(given, ros2_node.stored_description(str(text)), name, ros) | own
        with compile_notice():
            settings = dataclasses.replace(settings, node=ros.node)
            results = record_live(lambda: load(source or {}, changes), out, duration, settings)
        for result in results:
            summarize(result)
    exit_unless_passed(results)
