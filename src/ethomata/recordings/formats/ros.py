"""ROS 1 bags, ROS 2 bags and MCAP files, through rosbags.

Messages are decoded by the standard definitions that rosbags ships. It would turn a bag's own definitions
into Python code and run that, so they are never used.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from ethomata.errors import InputError, listing
from ethomata.recordings.drafts import Draft, Request
from ethomata.recordings.formats.logs import narrowed
from ethomata.recordings.recording import TIME

_POSES = ("Odometry", "PoseStamped", "PoseWithCovarianceStamped")
_COMMANDS = ("Twist", "TwistStamped")
_SCALARS = ("Bool", "Float32", "Float64", "Int8", "Int16", "Int32", "Int64", "UInt8", "UInt16", "UInt32")
_KNOWN = (*_POSES, *_COMMANDS, *_SCALARS, "LaserScan", "Range", "JointState", "Imu")
_SECTORS = ("front", "front_left", "left", "back_left", "back", "back_right", "right", "front_right")
_POSE_COLUMNS = ("x", "y", "heading")
# Marks a column that belongs to its topic, and takes the topic's name.
_OWN = "."


def is_bag(folder: Path) -> bool:
    return (folder / "metadata.yaml").is_file()


def files_of(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if path.is_file())


def read(path: Path, request: Request) -> list[Draft]:
    """A log if the bag has velocity commands or the user names columns, and else the robot's track."""
    topics, kinds = _topics(path)
    odometry = sorted(topic for topic in topics if kinds[topic] == "Odometry" and topic.endswith("/odom"))
    if len(odometry) < 2:
        return [_robot(path, topics, kinds, request)]
    # Each robot measures from its own start, so they do not share a plane.
    drafts = []
    for space in (topic.removesuffix("odom") for topic in odometry):
        own = {topic.removeprefix(space): topic for topic in topics if topic.startswith(space)}
        tables, own_kinds = ({name: found[topic] for name, topic in own.items()} for found in (topics, kinds))
        drafts.append(replace(_robot(path, tables, own_kinds, request), part=space.strip("/")))
    return drafts


def _robot(path: Path, topics: dict[str, Any], kinds: dict[str, Any], request: Request) -> Draft:
    def rank(topic: str) -> tuple[bool, bool, bool, int, str]:
        kind = kinds[topic]
        return kind not in _POSES, kind != "Odometry", kind not in _COMMANDS, -len(topics[topic]), topic

    clock = min(topics, key=rank)
    table = topics[clock].select(name for name in topics[clock].columns if name[0] != _OWN)
    inputs: list[str] = []
    commands = {}
    for topic in sorted(topics):
        prefix = topic.strip("/").replace("/", ".")
        names = {name: f"{prefix}.{name[1:]}".rstrip(".") for name in topics[topic].columns if name[0] == _OWN}
        values = topics[topic].select("recorded", *names).rename(names)
        # Each step takes the latest message of every other topic.
        table = table.hstack(values.drop("recorded")) if topic == clock else table.join_asof(values, on="recorded")
        if kinds[topic] in _COMMANDS:
            commands[topic] = list(names.values())
        else:
            inputs += names.values()
    # Stamps are even, where the times of recording are not; but not every node sets them.
    stamped = "stamp" in table.columns and (table["stamp"].diff() > 0).sum() > 0.9 * (len(table) - 1)
    seconds = table["stamp" if stamped else "recorded"]
    table = table.with_columns((seconds - seconds.min()).alias(TIME)).drop("recorded", "stamp", strict=False)
    table = table.with_columns(pl.all().fill_null(math.nan)).unique(TIME, keep="last", maintain_order=True)
    main = min(commands, key=lambda topic: (not topic.endswith("cmd_vel"), len(topic), topic), default="")
    draft = Draft(place=str(path), format="ROS", table=table)
    if commands or request.inputs or request.outputs:
        return narrowed(replace(draft, inputs=tuple(inputs), outputs=tuple(commands.get(main, ()))), request)
    if kinds[clock] not in _POSES:
        raise InputError(
            f"{path}: the bag has neither poses nor velocity commands. Name its outputs with --outputs, "
            f"among {listing(inputs)}."
        )
    senses = [name for name in request.study.senses.columns if name in inputs]
    draft = replace(draft, table=table.select(TIME, *_POSE_COLUMNS, *senses))
    return draft.note(f"there are no velocity commands, so {clock} is read as a track")


@contextmanager
def _opened(path: Path) -> Iterator[tuple[Any, Any]]:
    """The reader, and the function that decodes its messages."""
    try:
        from rosbags import rosbag1, rosbag2
    except ImportError:
        raise InputError(f"{path}: ROS bags need an extra. Run: pip install 'ethomata[ros]'") from None
    if path.suffix.lower() == ".bag":
        with rosbag1.Reader(path) as old:
            yield old, _types("ROS1_NOETIC").deserialize_ros1
    else:
        with rosbag2.Reader(path) as new:
            yield new, _ros_2_message


def _ros_2_message(content: bytes, kind: str) -> Any:
    from rosbags.serde import SerdeError

    try:
        return _types("LATEST").deserialize_cdr(content, kind)
    except SerdeError:
        # Range gained a field in Iron, and a bag need not say which release wrote it.
        return _types("ROS2_HUMBLE").deserialize_cdr(content, kind)


@cache
def _types(release: str) -> Any:
    from rosbags.typesys import Stores, get_typestore

    return get_typestore(Stores[release])


def _topics(path: Path) -> tuple[dict[str, pl.DataFrame], dict[str, str]]:
    rows: dict[str, list[dict[str, float]]] = {}
    kinds = {}
    with _opened(path) as (reader, decode):
        known = [
            connection
            for connection in reader.connections
            if connection.msgtype.startswith(("nav_msgs/", "geometry_msgs/", "sensor_msgs/", "std_msgs/"))
            and connection.msgtype.rpartition("/")[2] in _KNOWN
        ]
        for connection, nanoseconds, content in reader.messages(known) if known else ():
            kind = kinds[connection.topic] = connection.msgtype.rpartition("/")[2]
            values = _values(kind, decode(content, connection.msgtype))
            rows.setdefault(connection.topic, []).append({"recorded": nanoseconds / 1e9, **values})
    if not rows:
        raise InputError(f"{path}: the bag has no message of a type that is read ({listing(_KNOWN, 30)}).")
    tables = {topic: pl.DataFrame(values, infer_schema_length=None) for topic, values in rows.items()}
    return {
        topic: table.cast(pl.Float64).sort("recorded", maintain_order=True) for topic, table in tables.items()
    }, kinds


def _values(kind: str, message: Any) -> dict[str, float]:
    if kind in _POSES:
        pose = message.pose if kind == "PoseStamped" else message.pose.pose
        q, stamp = pose.orientation, message.header.stamp
        heading = math.atan2(2 * (q.w * q.z + q.x * q.y), q.w**2 + q.x**2 - q.y**2 - q.z**2)
        values = {
            "stamp": stamp.sec + stamp.nanosec / 1e9,
            "x": pose.position.x,
            "y": pose.position.y,
            "heading": heading,
        }
        return values | (_values("Twist", message.twist.twist) if kind == "Odometry" else {})
    if kind in _COMMANDS:
        twist = message if kind == "Twist" else message.twist
        return {".forward": twist.linear.x, ".sideways": twist.linear.y, ".turn": twist.angular.z}
    if kind == "LaserScan":
        ranges = np.asarray(message.ranges, np.float64)
        angles = message.angle_min + message.angle_increment * np.arange(len(ranges))
        sectors = np.rint(angles / (2 * np.pi) * len(_SECTORS)) % len(_SECTORS)
        ranges = np.where((ranges >= message.range_min) & (ranges > 0), ranges, np.inf).clip(max=message.range_max)
        return {f".{name}": float(ranges[sectors == at].min()) for at, name in enumerate(_SECTORS) if at in sectors}
    if kind == "JointState":
        return {f".{name}": float(value) for name, value in zip(message.name, message.position, strict=False)}
    if kind == "Imu":
        push = message.linear_acceleration
        return {".turn": message.angular_velocity.z, ".push_forward": push.x, ".push_sideways": push.y}
    return {_OWN: float(message.range if kind == "Range" else message.data)}
