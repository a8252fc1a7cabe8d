from vitalfew.report.verdict import verdict_sentences


def test_an_empty_selection_admits_that_something_probably_matters(result_of):
    result = result_of("exhaustive").model_copy(update={"selected": []})
    *_, doubt, candidate = verdict_sentences(result)
    assert doubt == "So something probably matters, but the data do not show what."
    assert candidate.startswith("The best candidate is B, E")
