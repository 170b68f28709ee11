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
