import gzip

import pytest

STATIC = "/api/lists/vip"


@pytest.fixture
def static(client):
    assert client.post("/api/lists", json={"name": "vip"}).status_code == 201


def attribute_list(client, name="ua_attributes_people"):
    assert client.post("/api/attribute-lists", json={"name": name}).status_code == 201
    return f"/api/attribute-lists/{name}"


def test_an_upload_replaces_a_static_list_even_gzipped_and_in_chunks(sandbox, client, static):
    client.upload(STATIC, b"named_user,old\n")
    data = gzip.compress('type,id\r\nnamed_user,"a,""b""\n🎉"\r\nnamed_user,bob'.encode())
    response = client.upload(STATIC, iter([data[:9], data[9:]]), **{"Content-Encoding": "gzip"})

    assert response.status_code == 202
    assert sandbox.lists["vip"].rows == [["named_user", 'a,"b"\n🎉'], ["named_user", "bob"]]
    assert client.get(STATIC).json()["channel_count"] == 2


@pytest.mark.parametrize(
    ("data", "code"),
    [
        (b"named_user,a\nnamed_user,b,c\n", 40003),
        (b"named_user,a\nfax,b\n", 40004),
        (b"ios_channel,nope\n", 40005),
        (b"named_user,a\n" * 4, 40002),
        (b"named_user,\xff\n", 40001),
    ],
)
def test_a_bad_static_list_is_refused_with_its_code(sandbox, client, static, data, code):
    sandbox.lists.max_rows = 3
    assert client.upload(STATIC, data).json()["error_code"] == code
    assert sandbox.lists["vip"].uploads == 0


def test_half_an_upload_changes_nothing(sandbox, client, static):
    data = gzip.compress(b"named_user,ann\n" * 100)[:-10]
    assert client.upload(STATIC, data, **{"Content-Encoding": "gzip"}).status_code == 400
    assert sandbox.lists["vip"].uploads == 0


def test_the_old_ready_shows_before_processing_does(sandbox, client, static):
    before = client.get(STATIC).json()
    sandbox.lists.stale_seconds, sandbox.lists.processing_seconds = 100, 100
    client.upload(STATIC, b"named_user,ann\n")
    assert client.get(STATIC).json() == before
    assert client.upload(STATIC, b"named_user,bob\n").json()["error_code"] == 40910

    sandbox.clock.advance(100)
    assert client.get(STATIC).json()["status"] == "processing"
    sandbox.clock.advance(100)
    after = client.get(STATIC).json()
    assert (after["status"], after["channel_count"]) == ("ready", 1)
    assert after["last_updated"] > before["last_updated"]


def test_a_failed_upload_leaves_the_last_good_one(sandbox, client, static):
    client.upload(STATIC, b"named_user,ann\n")
    sandbox.lists.fail_with = "failed"
    client.upload(STATIC, b"named_user,bob\n")

    assert client.get("/api/lists").json()["lists"][0]["status"] == "failed"
    assert sandbox.lists["vip"].rows == [["named_user", "ann"]]


def test_names_are_taken_for_good_and_lists_are_limited(sandbox, client, static):
    assert client.post("/api/lists", json={"name": "vip"}).json()["error_code"] == 40907
    client.delete(STATIC)
    assert client.post("/api/lists", json={"name": "vip"}).json()["error_code"] == 40907
    assert client.post("/api/lists", json={"name": "ua_mine"}).status_code == 403
    sandbox.lists.max_lists = 0
    assert client.post("/api/lists", json={"name": "other"}).json()["error_code"] == 40906


@pytest.mark.parametrize(
    ("name", "left"),
    [("ua_attributes_a", {"city": "Oslo", "age": 3}), ("ua_attributes_snapshot_a", {"age": 3})],
)
def test_only_a_snapshot_clears_empty_cells(sandbox, client, name, left):
    sandbox.audience.add_named_user("ann").attributes["city"] = "Oslo"
    client.upload(attribute_list(client, name), b"named_user,city,age\nann,,3\n")
    assert sandbox.named_users["ann"].attributes == left


def test_bad_rows_go_to_the_error_file_of_a_ready_list(sandbox, client):
    path = attribute_list(client)
    assert client.get("/api/attribute-lists").json()["lists"] == []
    client.upload(path, b"email_address,age\nann@example.com,3\nbob@example.com,old\n")

    [listed] = client.get("/api/attribute-lists").json()["lists"]
    assert (listed["status"], listed["error_path"]) == ("ready", f"{sandbox.url}{path}/errors")
    errors = client.get(f"{path}/errors", headers={"Accept": "application/vnd.urbanairship+csv; version=3"})
    assert errors.text == "bob@example.com,ERROR,Unable to parse number: old\n"
    assert sandbox.audience.by_address["ann@example.com"].attributes == {"age": 3}


def test_attributes_for_nobody_wait_for_their_user(sandbox, client):
    client.upload(attribute_list(client), b"named_user,city\nann,Oslo\n")
    assert not sandbox.named_users
    assert sandbox.audience.add_named_user("ann").attributes == {"city": "Oslo"}


@pytest.mark.parametrize(
    ("header", "code"),
    [
        ("city,named_user", 40013),
        ("\ufeffnamed_user,city", 40013),
        ("named_user,shoe_size", 40014),
        ("named_user,preferences", 40014),
        ("named_user,city,city", 40017),
        ("msisdn,city", 40018),
        ("named_user" + ",x" * 101, 40003),
    ],
)
def test_a_bad_header_fails_the_whole_upload(client, header, code):
    assert client.upload(attribute_list(client), f"{header}\n".encode()).json()["error_code"] == code


def test_without_history_rows_are_counted_and_not_kept(sandbox, client):
    sandbox.keep_history = False
    client.upload(
        attribute_list(client), b"named_user,city\n" + b'ann,"a\n""b""\nc"\n' * 100_000 + b"bob,Oslo"
    )

    assert sandbox.totals["list_rows"] == 100_001
    assert (sandbox.lists["ua_attributes_people"].rows, sandbox.requests) == ([], [])
