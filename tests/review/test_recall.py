from memtend.review import recall
from memtend.review.recall import index_path
from tests.harness import DETAIL, RULE


def texts(home, query):
    return [hit["text"] for hit in home.run("recall", query).data["hits"]]


def test_the_small_words_of_a_question_do_not_choose_the_answer(home):
    wanted = "Backups of the shop run nightly on host nas2, from a job in the ops repository."
    for text in (wanted, "Who has the key?"):
        home.run("memory", "add", text)
        home.run("memory", "remove", text)
    assert texts(home, "who has the backups?") == [wanted]
    assert texts(home, "who has") == ["Who has the key?"]


def test_a_pointer_that_left_gives_way_to_the_entry_that_it_stood_for(home):
    home.write(RULE, DETAIL).ceiling(240).propose()
    home.apply("2")
    pointer = home.entries()[1]
    home.run("memory", "remove", pointer)
    assert texts(home, "archive layout") == [DETAIL]
    assert texts(home, "notes") == [pointer]


def test_the_index_follows_the_ledger_and_is_only_a_cache(home):
    home.write(
        "The boiler is in the cellar.", "The kiln is in the yard.", "Deployment needs a key."
    )
    home.run("memory", "remove", "boiler")
    assert texts(home, "kiln") == []
    home.run("memory", "remove", "kiln")
    home.run("memory", "remove", "Deployment")
    assert texts(home, "kilns") == ["The kiln is in the yard."]
    assert texts(home, "eploym") == ["Deployment needs a key."]
    assert texts(home, 'cellar" OR (yard*') == texts(home, "cellar yard") != []
    index_path(home.profile).write_bytes(b"no database" * 999)
    assert texts(home, "boiler") == texts(home, "boiler") == ["The boiler is in the cellar."]


def test_a_text_that_left_twice_is_one_hit_with_its_last_event(home):
    for _ in range(2):
        [event] = (
            home.write("The kiln is in the yard.").run("memory", "remove", "kiln").data["events"]
        )
        assert [hit["event"] for hit in home.run("recall", "kiln").data["hits"]] == [event]


def test_the_best_hit_is_found_among_more_than_are_ranked(home, monkeypatch):
    monkeypatch.setattr(recall, "_SHORTLIST", 0)
    home.write("The kiln key is lost.", *(f"The key of shelf {n} is kept." for n in range(30)))
    ids = [home.stage("memory", action="remove", old_text=text) for text in home.entries()]
    home.run("memory", "approve", *ids)
    assert texts(home, "keys to kilns")[0] == "The kiln key is lost."


def test_a_word_counts_as_rare_among_all_that_left_and_not_only_among_the_hits(home):
    wanted = "The alder backup goes to tape."
    home.write(
        wanted,
        "Alder builds.",
        *(f"The backup of shelf {n} is late." for n in range(6)),
        *(f"Tea number {n} is green." for n in range(60)),
    )
    ids = [home.stage("memory", action="remove", old_text=text) for text in home.entries()]
    home.run("memory", "approve", *ids)
    assert texts(home, "Where is the backup of alder?")[0] == wanted
