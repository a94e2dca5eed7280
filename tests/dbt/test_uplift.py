"""Uplift against holdouts."""

import pytest
from pytest import approx

pytestmark = pytest.mark.xdist_group("dbt")


def uplift(warehouse, key, columns):
    rows = warehouse.rows(f"select {key}, variant_id, {columns} from analytics.airship_uplift")
    return {(name, variant): others for name, variant, *others in (row.values() for row in rows)}


def test_uplift_against_the_holdout(warehouse):
    found = uplift(
        warehouse,
        "journey_id",
        """treated_people, treated_rate, control_people, control_rate,
            uplift, relative_uplift, extra_people_converted, standard_error""",
    )
    assert found["welcome", "1"] == approx([4, 0.75, 4, 0.25, 0.5, 2, 2, (3 / 64 + 3 / 64) ** 0.5])
    assert found["welcome", "2"] == approx([2, 0, 4, 0.25, -0.25, -1, -0.5, (3 / 64) ** 0.5])
    assert found["flop", None] == [1, 1, 1, 0, 1, None, 1, 0]
    assert ("sale", None) not in found


def test_the_sandboxs_campaigns_have_their_true_uplift(warehouse):
    found = uplift(warehouse, "journey_name", "treated_people, treated_rate, control_people, control_rate")
    assert found["Cart reminder", "1"] == approx([100, 0.35, 100, 0.3])
    assert found["Cart reminder", "2"] == approx([100, 0.5, 100, 0.3])
    assert found["Welcome series", None] == approx([40, 0.1, 10, 0])
    assert found["Try express checkout", None] == approx([60, 0.2, 20, 0.1])
    assert found["Points statement", None] == approx([40, 0.1, 10, 0.1])


def test_a_small_sample_is_flagged_and_never_called_significant(warehouse):
    found = uplift(warehouse, "coalesce(journey_name, journey_id)", "is_small_sample, is_significant")
    assert found["Cart reminder", "1"] == [False, False]
    assert found["Cart reminder", "2"] == [False, True]
    assert found["Welcome series", None] == found["welcome", "1"] == [True, None]


def test_uplift_is_final_once_everyone_has_had_time_to_convert(warehouse):
    found = uplift(warehouse, "coalesce(journey_name, journey_id)", "is_final")
    assert (found["welcome", "1"], found["Cart reminder", "1"]) == ([True], [False])
