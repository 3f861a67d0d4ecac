import asyncio
import multiprocessing
import pickle
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path
from uuid import UUID

import faiss
import numpy as np
import pytest
from langchain_core.documents import Document
from langchain_core.embeddings import Embeddings

from routerchain import FAISS, InMemoryDocstore, InputError


class Points(Embeddings):
    """The text "3 4" is the vector (3, 4)."""

    def embed_query(self, text):
        return [float(number) for number in text.split()]

    def embed_documents(self, texts):
        return [self.embed_query(text) for text in texts]


def line(length=5, **options):
    numbers = range(length)
    texts, metadatas = [f"{n} 0" for n in numbers], [{"n": n} for n in numbers]
    return FAISS.from_texts(texts, Points(), metadatas, [str(n) for n in numbers], **options)


def nearest(store, k=9, **options):
    return [document.metadata["n"] for document in store.similarity_search("0 0", k, **options)]


def test_scores_are_squared_distances():
    scored = line().similarity_search_with_score("0 0", k=4, score_threshold=4)
    assert [(document.id, score) for document, score in scored] == [("0", 0), ("1", 1), ("2", 4)]
    assert asyncio.run(line().asimilarity_search_with_score("0 0", k=3)) == scored


@pytest.mark.parametrize("strategy", ["EUCLIDEAN_DISTANCE", "COSINE", "MAX_INNER_PRODUCT"])
def test_relevance_runs_from_one_for_the_nearest_to_zero(strategy):
    store = FAISS.from_texts(["-1 0", "1 0", ".8 .6"], Points(), distance_strategy=strategy)
    same, near, opposite = store.similarity_search_with_relevance_scores("1 0")
    assert same[1] == 1 > near[1] > opposite[1] == 0 and near[0].page_content == ".8 .6"


def test_marginal_relevance_skips_near_repeats():
    store = FAISS.from_texts(["1 0", "1 .01", "1 1"], Points())
    retriever = store.as_retriever(search_type="mmr", search_kwargs={"k": 2, "lambda_mult": 0.2})
    assert [document.page_content for document in retriever.invoke("1 0")] == ["1 0", "1 1"]


@pytest.mark.parametrize(
    ("filter", "expected"),
    [
        ({"n": 499}, [499]),
        ({"n": [300, 2]}, [2, 300]),
        ({"n": {"$gt": 100, "$lte": 102}}, [101, 102]),
        ({"$or": [{"n": 1}, {"$not": {"n": {"$lt": 499}}}]}, [1, 499]),
        ({"absent": {"$gt": 0}}, []),
        (lambda metadata: metadata["n"] % 200 == 0, [0, 200, 400]),
    ],
)
def test_a_filter_finds_documents_however_far_away(filter, expected):
    assert nearest(line(500), filter=filter) == expected


def test_adding_replacing_deleting_and_merging():
    store = line()
    store.delete(["1", "3", "unknown"])
    store.add_documents([Document("9 0", id="0", metadata={"n": 9})])
    store.merge_from(FAISS.from_texts(["3 0"], Points(), [{"n": 3}]))
    assert nearest(store) == [2, 3, 4, 9] and store.index.ntotal == len(store.docstore._dict) == 4
    assert [document.page_content for document in store.get_by_ids(["1", "0"])] == ["9 0"]


def test_the_constructor_takes_an_index_and_a_function():
    store = FAISS(Points().embed_query, faiss.IndexHNSWFlat(2, 8), InMemoryDocstore({}), {})
    assert nearest(store) == []
    ids = store.add_texts(["2 0", "1 0"], [{"n": 2}, {"n": 1}])
    with pytest.raises(InputError, match="Can't delete from a IndexHNSWFlat"):
        store.delete(ids)
    assert nearest(store) == [1, 2]


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda store: store.add_texts(["1 2 3"], ids=["0"]), "3 dimensions, but the index has 2"),
        (lambda store: store.add_texts(["1 2", "3 4"], ids=["0", "0"]), "1 different ids"),
        (lambda store: store.add_texts("1 2"), "a list of texts"),
        (lambda store: store.delete("0"), "a list of the ids"),
        (lambda store: store.merge_from(line(1)), "Both stores have"),
        (lambda store: nearest(store, filter={"n": {"$near": 1}}), "The operators are"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(mistake, message):
    store = line()
    with pytest.raises(InputError, match=message):
        mistake(store)
    assert nearest(store) == [0, 1, 2, 3, 4]


def test_threads_keep_vectors_and_documents_in_step():
    def add_and_find(n):
        store.add_texts([f"{n} 1"], ids=[f"new {n}"])
        store.delete([str(n)])
        return store.similarity_search(f"{n} 1", 1)[0].id

    store = line(200)
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(add_and_find, range(200))) == [f"new {n}" for n in range(200)]


def test_a_saved_store_comes_back_the_same(tmp_path):
    when = {"day": date(2024, 2, 29), "at": datetime(2024, 1, 1, tzinfo=UTC)}
    metadata = {"source": Path("a/b.pdf"), "row": np.int64(3), "note": "é\n\ud83d", **when}
    store = FAISS.from_texts(["3\n4", "0 2"], Points(), [metadata, {}], distance_strategy="COSINE")
    store.save_local(tmp_path / "new" / "folder")
    loaded = FAISS.load_local(
        tmp_path / "new/folder", Points(), allow_dangerous_deserialization=True
    )
    assert loaded.similarity_search_with_score("6 8") == store.similarity_search_with_score("6 8")
    assert faiss.read_index(str(tmp_path / "new/folder/index.faiss")).ntotal == 2


def test_an_empty_store_can_be_saved(tmp_path):
    FAISS.from_texts([], Points()).save_local(tmp_path)
    assert nearest(FAISS.load_local(tmp_path, Points())) == []


def test_version_1_still_opens():
    assert nearest(FAISS.load_local(Path(__file__).parent, Points(), "version_1")) == [0, 1, 2]


def test_a_failed_save_leaves_the_last_one(tmp_path):
    store = line(2)
    store.save_local(tmp_path)
    store.add_texts(["5 0"], [{"n": object()}])
    with pytest.raises(InputError, match="Can't save a object in metadata"):
        store.save_local(tmp_path)
    assert nearest(FAISS.load_local(tmp_path, Points())) == [0, 1]
    assert [path.name for path in tmp_path.iterdir()] == ["index.faiss"]


def test_scored_searches_by_vector_have_async_forms():
    async def search():
        store = await FAISS.afrom_embeddings([("near", [1, 0]), ("far", [0, 3])], Points())
        return [
            *await store.asimilarity_search_with_score_by_vector([1, 0], k=1),
            *await store.amax_marginal_relevance_search_with_score_by_vector([1, 0], k=2),
        ]

    found = [(document.page_content, score) for document, score in asyncio.run(search())]
    assert found == [("near", 0), ("near", 0), ("far", 10)]


def test_metadata_keeps_its_types():
    metadata = {
        "box": ((0, 1), (2, 3)),
        "pages": {1: "one", (2, 3): {"two"}},
        "like a tag": {"__date__": "soon"},
        "others": [UUID(int=7), Decimal("1.10"), b"\xff", time(9), timedelta(1, 2, 3)],
    }
    saved = FAISS.from_texts(["0 0"], Points(), [metadata]).serialize_to_bytes()
    (document,) = FAISS.deserialize_from_bytes(saved, Points()).similarity_search("0 0")
    assert document.metadata == metadata


# Saved by langchain 0.0.330, and by langchain-community 0.2 and 0.3, from the same three texts.
OLD = Path(__file__).parent / "old_indexes"
OLD_METADATA = {
    "source": Path("a/b.pdf"),
    "day": date(2023, 5, 1),
    "at": datetime(2023, 5, 1, tzinfo=UTC),
    "row": 3,
    "score": 0.5,
    "box": [[1, 2], [3, 4]],
    "note": "é",
}


def assert_is_the_old_store(store):
    found = store.similarity_search_with_score("0 0")
    assert [(each.id, each.page_content, each.metadata, score) for each, score in found] == [
        ("a", "0 0", OLD_METADATA, 0),
        ("b", "1 0", {"n": 1}, 1),
        ("c", "2 0", {"n": 2}, 4),
    ]


@pytest.mark.parametrize("name", ["0_0_330", "0_2", "0_3"])
def test_an_old_index_is_read_only_when_allowed(name):
    with pytest.raises(InputError, match=r"routerchain convert-index .*old_indexes"):
        FAISS.load_local(OLD, Points(), name)
    assert_is_the_old_store(
        FAISS.load_local(OLD, Points(), name, allow_dangerous_deserialization=True)
    )


def test_old_bytes_are_read_only_when_allowed():
    saved = (OLD / "serialized.pkl").read_bytes()
    with pytest.raises(InputError, match="convert-index"):
        FAISS.deserialize_from_bytes(saved, Points())
    assert_is_the_old_store(
        FAISS.deserialize_from_bytes(saved, Points(), allow_dangerous_deserialization=True)
    )


def test_one_command_converts_old_indexes(cli, tmp_path):
    folder = shutil.copytree(OLD, tmp_path / "old")
    pickles = {path: path.read_bytes() for path in folder.glob("*.pkl")}
    assert cli("convert-index", "old").stdout.count("3 documents") == 3
    assert cli("convert-index", "old/serialized.pkl", "old/whole.pkl").returncode == 0
    for path, data in pickles.items():
        assert_is_the_old_store(FAISS.load_local(folder, Points(), path.stem))
        assert path.read_bytes() == data
    assert cli("convert-index", "old").stdout.count("already converted") == 5
    assert "no .faiss file" in cli("convert-index", ".").stderr


def test_an_old_index_runs_no_code_and_must_be_whole(tmp_path):
    class Touches:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    def pickled(metadata):
        docstore = InMemoryDocstore({"a": Document("0 0", metadata=metadata)})
        return pickle.dumps((docstore, {0: "a"}))

    faiss.write_index(line(1).index, str(tmp_path / "index.faiss"))
    for data, message in [
        (pickle.dumps(Touches()), "holds no FAISS store"),
        (pickled({"x": Touches()}), "'Path.touch', which can't be read without running code"),
        (pickled({})[:-9], "damaged"),
        ((OLD / "0_3.pkl").read_bytes(), "1 vectors for 3 documents"),
    ]:
        (tmp_path / "index.pkl").write_bytes(data)
        with pytest.raises(InputError, match=message):
            FAISS.load_local(tmp_path, Points(), allow_dangerous_deserialization=True)
    assert not (tmp_path / "ran").exists()


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_process_can_search():
    vectors = np.random.default_rng(0).random((20_000, 64), np.float32)
    store = FAISS.from_embeddings(((str(n), each) for n, each in enumerate(vectors)), Points())

    def search():
        assert store.similarity_search_by_vector(vectors[7])[0].page_content == "7"

    def slow_filter(metadata):
        searching.set()
        return forked.wait(60)

    search()
    searching, forked = threading.Event(), threading.Event()
    child = multiprocessing.get_context("fork").Process(target=search)
    with ThreadPoolExecutor() as pool:  # another thread is in a search as the process forks
        pool.submit(store.similarity_search_by_vector, vectors[0], filter=slow_filter)
        searching.wait(60)
        child.start()
        forked.set()
    child.join(60)
    child.kill()
    assert child.exitcode == 0


def test_damaged_and_later_files_are_refused():
    saved = line(2).serialize_to_bytes()
    later = saved.replace(b'_faiss": 2', b'_faiss": 3')
    for data in [saved[:size] for size in range(len(saved))] + [b"?" + saved[1:], later]:
        with pytest.raises(InputError, match=r"cut short|damaged|later routerchain"):
            FAISS.deserialize_from_bytes(data, Points())
