"""Sorting pieces of bone into legs, on drawn rods instead of a network's output."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from maxfac.imaging.grid import Grid
from maxfac.jobs.fibula.coarse import Overview
from maxfac.jobs.fibula.legs import find_legs

GRID = Grid(np.array([-150.0, -50, 0]), np.eye(3) * 2.5, (160, 40, 300))


def rod(x, radius, low, high, y=0):
    k, j, i = np.ogrid[:300, :40, :160]
    return (np.hypot(2.5 * i - 150 - x, 2.5 * j - 50 - y) < radius) & (2.5 * k >= low) & (2.5 * k < high)


TIBIA, FIBULA = rod(70, 13, 20, 380), rod(100, 6, 0, 360)


def sizes(fibula, tibia=TIBIA, flesh=rod(80, 45, 0, 750)):  # noqa: B008
    return [len(leg.fibula) for leg in find_legs(Overview(GRID, np.where(flesh, 40.0, -1000.0), fibula, tibia))]


@given(st.integers(30, 300), st.integers(5, 250))
def test_a_gap_of_any_length_in_the_fibula_loses_neither_part(start, length):
    broken = FIBULA & ~rod(100, 9, start, min(start + length, 330))
    assert sizes(broken) == [broken.sum()]


def test_a_gap_through_both_bones_leaves_one_leg():
    kept = ~rod(0, 500, 170, 190)
    assert sizes(FIBULA & kept, TIBIA & kept) == [np.sum(FIBULA & kept)]


def test_stray_pieces_join_no_leg():
    across, artery, far = rod(40, 5, 100, 130), rod(85, 4, 365, 480, y=20), rod(-100, 6, 100, 200)
    assert sizes(FIBULA | across | artery | far) == [FIBULA.sum()]


def test_the_two_like_bones_of_a_forearm_are_no_leg():
    assert sizes(FIBULA, rod(80, 7, 0, 360)) == []


def test_an_ankle_whose_tibia_only_just_enters_the_scan_is_a_leg():
    assert len(sizes(rod(100, 9, 0, 40), rod(70, 5, 10, 30) | rod(75, 16, 30, 40))) == 1


def test_a_short_piece_counts_in_a_limb_but_not_in_a_chest():
    head, knee = rod(100, 9, 320, 360), rod(70, 18, 300, 380)
    assert len(sizes(head, knee)) == 1
    assert sizes(head, knee, flesh=rod(50, 195, 0, 750) & ~rod(50, 999, 0, 750, y=1040)) == []


def test_a_second_leg_must_lie_beside_the_first():
    assert len(sizes(FIBULA | rod(-100, 6, 0, 200), TIBIA | rod(-70, 13, 20, 200))) == 2
    assert len(sizes(FIBULA | rod(-100, 6, 600, 700), TIBIA | rod(-70, 13, 600, 700))) == 1
