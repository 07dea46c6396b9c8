import json
from contextlib import closing
from http.client import HTTPConnection
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from ethomata import InputError
from ethomata.labelling.server import listening, serving

FILM = bytes(range(256))
MARK = json.dumps({"stretches": [["day1", "a", 0, 5]], "action": "run"})
PAGES = ["/", "/outline", "/0/state", "/0/window", "/0/video"]


@pytest.fixture
def server(sit, tmp_path):
    (video := tmp_path / "day1.mp4").write_bytes(FILM)
    desk = sit(study={"fps": 30}, videos=[video])
    with listening(0) as listener, serving(desk, listener) as addresses:
        address = urlsplit(addresses.lasting)

        def ask(path, body=None, query=address.query, **headers):
            with closing(HTTPConnection(address.netloc)) as connection:
                connection.request("GET" if body is None else "POST", f"{path}?{query}", body, headers)
                response = connection.getresponse()
                return SimpleNamespace(status=response.status, body=response.read(), headers=response.headers)

        once = urlsplit(addresses.once).query
        yield SimpleNamespace(ask=ask, address=address, once=once, bound=listener.getsockname()[0])


def test_only_the_loopback_is_listened_on_and_a_busy_port_is_named(server):
    assert server.bound == "127.0.0.1"
    with pytest.raises(InputError, match=f"port {server.address.port}"):
        listening(server.address.port)


def test_every_request_needs_the_token_and_no_foreign_host_or_origin(server, output):
    strangers = [
        {"query": ""},
        {"query": "token=wr%C3%B6ng"},
        {"Host": "localhost.example.test"},
        {"Origin": "http://example.test"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ]
    for stranger in strangers:
        assert {server.ask(path, **stranger).status for path in PAGES} == {403}
        assert server.ask("/mark", MARK, **stranger).status == 403
    with (
        pytest.raises(InvalidStatus, match="403"),
        connect(f"ws://{server.address.netloc}/changes", proxy=None),
    ):
        pass
    assert not output.exists()
    assert server.ask("/mark", MARK, Origin=f"http://{server.address.netloc}").status == 200
    assert output.read_text().endswith("day1,a,0,5,run\n")


def test_the_address_given_to_a_browser_works_once(server):
    assert server.once != server.address.query
    assert server.ask("/", query=server.once).headers["Location"] == f"/?{server.address.query}"
    assert server.ask("/", query=server.once).status == 403


def test_no_file_is_served_but_the_video_which_comes_in_ranges(server, day1):
    for path in ("/day1.csv", "/day1.mp4", "/0/../day1.csv", "/%2e%2e/day1.csv", day1.as_posix(), "/1/video"):
        assert server.ask(path).status == 404
    part = server.ask("/0/video", Range="bytes=10-19")
    assert (part.status, part.body) == (206, FILM[10:20])


def test_a_window_holds_its_own_frames_only(server, walkers):
    window = json.loads(server.ask("/0/window", query=f"{server.address.query}&first=10&last=12").body)
    agent = next(agent for agent in window["agents"] if agent["id"] == "b")
    assert agent["frame"] == [10, 11, 12]
    assert agent["x"] == pytest.approx(walkers.filter(id="b")["x"][10:13].to_list())


def test_a_malformed_change_is_refused(server, output):
    assert {server.ask("/mark", body).status for body in ("{", "[]", '{"stretches": [], "action": "x"}')} == {400}
    assert not output.exists()


def test_a_video_needs_a_frame_rate_and_a_recording_of_its_name(sit, day1, tmp_path):
    (day2 := tmp_path / "day2.csv").write_bytes(day1.read_bytes())
    for name in ("day2 top.mp4", "film.mp4"):
        (tmp_path / name).write_bytes(FILM)
    assert [*sit([day1, day2], study={"fps": 30}, videos=[tmp_path / "day2 top.mp4"]).videos] == ["day2"]
    with pytest.raises(InputError, match="which recording"):
        sit([day1, day2], study={"fps": 30}, videos=[tmp_path / "film.mp4"])
    with pytest.raises(InputError, match="Give fps"):
        sit(videos=[tmp_path / "film.mp4"])
