"""What the server refuses, and which pictures it serves."""

import io
import shutil

import numpy as np
import pytest
from PIL import Image

from search_or_label.commands.main import main
from search_or_label.files import stamp_of, write_json
from search_or_label.workbench.access import LARGEST_BODY, Access
from search_or_label.workbench.app import create_app
from search_or_label.workbench.bench import Workbench
from search_or_label.workbench.goal import Aim
from search_or_label.workbench.server import listen
from tests.workbench.studies import PHOTOS, TOKEN, Study


@pytest.fixture(scope="class")
def client(catalogued, tmp_path_factory):
    study = Study(shutil.copytree(catalogued.folder, tmp_path_factory.mktemp("guards") / "study"))
    with study.serve("browse") as served:
        yield served


def picture(client, image, size="small"):
    reply = client.get("/api/photo", params={"image": image, "size": size}).raise_for_status()
    return np.asarray(Image.open(io.BytesIO(reply.content)), dtype=float)


class TestRequests:
    @pytest.mark.parametrize("authorization", ["", "Bearer wrong", TOKEN, b"Bearer \xe9"])
    def test_every_route_needs_the_token(self, client, authorization):
        paths = ["/", "/?token=wrong", "/page/0/main.js", "/docs", "/api/study"]
        paths += ["/api/photo?image=0000.jpg", f"/api/task?annotator=a&token={TOKEN}"]
        replies = [client.get(path, headers={"Authorization": authorization}) for path in paths]
        replies.append(client.post("/api/task/1", headers={"Authorization": authorization}))
        assert {reply.status_code for reply in replies} == {401}

    def test_the_link_opens_the_page_and_its_files(self, client):
        page = client.get(client.address, headers={"Authorization": ""})
        script = f"{Access(TOKEN).assets}/main.js"
        assert script in page.text
        assert "default-src 'none'" in page.headers["Content-Security-Policy"]
        assert client.get(script, headers={"Authorization": ""}).status_code == 200

    @pytest.mark.parametrize(
        ("headers", "status"),
        [
            ({"Host": "localhost:9"}, 200),
            ({"Host": "[::1]:9", "Origin": "http://[::1]:9"}, 200),
            ({"Host": "other.example"}, 403),
            ({"Host": "localhost.other.example"}, 403),
            ({"Origin": "http://other.example"}, 403),
            ({"Host": "localhost:9", "Origin": "http://localhost:8"}, 403),
            ({"Origin": "null"}, 403),
        ],
    )
    def test_host_and_origin_are_checked(self, client, headers, status):
        assert client.get("/api/study", headers=headers).status_code == status

    @pytest.mark.parametrize("image", ["../study.yaml", "photos/0000.jpg", "./0000.jpg", "", "0"])
    def test_only_catalogued_photos_are_served(self, client, image):
        assert client.get("/api/photo", params={"image": image}).status_code == 404

    @pytest.mark.parametrize(
        ("body", "cause"),
        [
            ('{"present": ["elsewhere.jpg"]}', "elsewhere.jpg"),
            ('{"present": "0000.jpg"}', "present"),
            ('{"present": ["\\ud800"]}', "present"),
            ('{"seconds": 3}', "present"),
            ('{"present": [], "seconds": -1}', "seconds"),
            ('{"present": [], "seconds": NaN}', "seconds"),
            ('{"present": [], "unsur": []}', "unsur"),
            ("{", "JSON"),
        ],
    )
    def test_a_bad_answer_is_explained_and_changes_nothing(self, client, body, cause):
        task = client.task()
        headers = {"Content-Type": "application/json"}
        reply = client.post(f"/api/task/{task['id']}", content=body, headers=headers)
        assert reply.status_code == 422
        assert cause in reply.json()["detail"]
        assert client.task() == task

    def test_unknown_and_oversized_things_are_refused(self, client):
        assert client.post("/api/task/none", json={"present": []}).status_code == 404
        assert client.get("/api/task?annotator=a&review=yeti").status_code == 404
        assert client.get("/api/task?annotator=%20").status_code == 422
        assert client.post("/api/task/1", content=b" " * (LARGEST_BODY + 1)).status_code == 413


def test_a_sideways_photo_is_shown_upright_at_every_size(study):
    sideways = Image.new("RGB", (600, 300), "black")
    sideways.paste("white", (0, 0, 300, 300))
    exif = Image.Exif()
    exif[0x0112] = 6
    sideways.save(study.folder / "photos/side ways&#?.jpg", exif=exif)
    study.catalogue_photos()
    with study.serve("tag") as client:
        for size, shape in (("small", (256, 128)), ("original", (600, 300))):
            pixels = picture(client, "side ways&#?.jpg", size)
            assert pixels.shape[:2] == shape
            assert pixels[:50].mean() > 250 > 5 > pixels[-50:].mean()


def test_labelling_goes_on_while_a_run_rewrites_the_results(study):
    with study.serve() as client:
        before = picture(client, "0005.jpg")
        client.work(most=1)
        (study.folder / "photos/0000.jpg").unlink()
        study.catalogue_photos()
        assert np.abs(picture(client, "0005.jpg") - before).mean() < 1
        assert client.read("study")["photos"] == PHOTOS - 1
        assert client.get("/api/photo?image=0000.jpg").status_code == 404
        client.work(most=1)
        shutil.rmtree(study.folder / "results")
        assert np.abs(picture(client, "0005.jpg") - before).mean() < 1
        assert len(client.work(most=9)) == 9


def test_a_run_that_was_killed_after_its_plan_leaves_the_tags_alone(trained):
    before = trained.snapshot().tags.table
    (trained.folder / "photos/0000.jpg").unlink()
    trained.plan()
    write_json(
        trained.layout.outdated, {"results/catalogue.h5": stamp_of(trained.layout.catalogue)}
    )
    assert (trained.snapshot().tags.table["tagged"] - before["tagged"]).abs().max() <= 2


def test_a_name_that_another_picture_has_taken_still_shows_the_one_asked_about(study):
    with study.serve("tag") as client:
        before = picture(client, "0005.jpg", "large")
        shutil.copy(study.folder / "photos/0006.jpg", study.folder / "photos/0005.jpg")
        assert np.abs(picture(client, "0005.jpg", "large") - before).mean() < 3


def refusal(study, *arguments):
    with pytest.raises(SystemExit) as stopped:
        main(["label", "--no-browser", "--config", str(study.folder / "study.yaml"), *arguments])
    return stopped.value.code


def test_the_command_explains_why_it_cannot_start(study):
    assert "--goal complete" in refusal(study, "--method", "tag")
    assert "hybrid_paper" in refusal(study, "--goal", "complete", "--method", "fast")
    with listen("127.0.0.1", 0) as taken:
        assert "another --port" in refusal(study, "--port", str(taken.getsockname()[1]))
    with study.serve("tag"):
        assert "already being served" in refusal(study)
    shutil.rmtree(study.folder / "results")
    assert "search-or-label run" in refusal(study)


def test_every_route_is_behind_the_token_the_host_and_the_origin(study):
    with Workbench(study.folder / "study.yaml", Aim()) as bench:
        paths = create_app(bench, Access(TOKEN)).openapi()["paths"]
    calls = [(method, path.replace("{task_id}", "1")) for path in paths for method in paths[path]]
    assert {("post", "/api/labels"), ("delete", "/api/concepts")} < set(calls)
    wrong = [{"Authorization": ""}, {"Host": "other.example"}, {"Origin": "http://other.example"}]
    with study.serve() as client:
        statuses = {
            client.request(*call, headers=own).status_code for call in calls for own in wrong
        }
    assert statuses == {401, 403}
