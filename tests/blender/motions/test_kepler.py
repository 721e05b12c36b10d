import numpy as np
import pytest
from numpy.linalg import norm

from nebula_addon import api
from support.scenes import (
    add_orbiter,
    add_source,
    assert_same,
    configure,
    degrees_between,
    forwards,
    places,
    ups,
    worlds,
)

MU = 981


def add_satellite(name="Ship", location=(20, 0, 0), **settings):
    center = settings.pop("center") if "center" in settings else add_source()
    return add_orbiter(name, location, kind="KEPLER", center=center, **settings)


def test_no_velocity_gives_a_circle_at_the_speed_that_gravity_sets():
    ship = add_satellite(delay=0.5, duration=0, rotation_count=0)
    angle = np.sqrt(MU / 20**3) * np.maximum(np.arange(48) / 24 - 0.5, 0)
    expected = 20 * np.stack([np.cos(angle), np.sin(angle), 0 * angle], axis=1)
    assert places(worlds(ship)) == pytest.approx(expected, abs=1e-4)
    ship.nebula.orbit.center.nebula.gravity.surface_gravity *= 4
    assert places(worlds(ship, [25]))[0] == pytest.approx(expected[36], abs=1e-4)


@pytest.mark.parametrize("speed", [8, np.sqrt(2 * MU / 20), 14])
def test_a_ship_falls_as_gravity_pulls_and_faces_prograde(speed):
    ship = add_satellite(velocity=(0, 0.6 * speed, 0.8 * speed), orient_to_path=True)
    seen = worlds(ship)
    path = places(seen)
    pull = (path[6:] - 2 * path[3:-3] + path[:-6]) * 8**2
    assert pull == pytest.approx(
        -MU * path[3:-3] / norm(path[3:-3], axis=1)[:, None] ** 3, abs=0.01
    )
    assert degrees_between(forwards(seen)[1:-1], path[2:] - path[:-2]).max() < 0.02


def test_a_period_sets_the_size_or_else_the_pace():
    ship = add_satellite(start_from="ELEMENTS", eccentricity=0.25, period=20, inclination=0.5)
    semi_major = np.cbrt(MU * (20 / (2 * np.pi)) ** 2)
    near, far, again = places(worlds(ship, [1, 241, 481]))
    assert (norm(near), norm(far)) == pytest.approx((0.75 * semi_major, 1.25 * semi_major))
    assert again == pytest.approx(near, abs=1e-4)
    configure(ship.nebula.orbit, periapsis=12, period=2, center=None)
    expected = np.array([(12, 0, 0), (-20, 0, 0), (12, 0, 0)])
    assert places(worlds(ship, [1, 25, 49])) == pytest.approx(expected, abs=1e-4)


def test_a_locked_moon_follows_a_spinning_planet_round_its_sun():
    planet = add_satellite("World", (60, 0, 0), period=8, day_length=2)
    configure(planet.nebula.gravity, enabled=True, radius=2)
    moon = add_satellite("Moon", (65, 0, 0), center=planet, velocity=(0, 3, 1), attitude="LOCKED")
    live = worlds(moon, range(48, 0, -1))[::-1]
    to_planet = places(worlds(planet)) - places(live)
    assert degrees_between(-live[:, :3, 0], to_planet).max() < 0.01
    assert degrees_between(to_planet[0], to_planet[-1]) > 45
    assert forwards(worlds(planet, [13]))[0] == pytest.approx([1, 0, 0], abs=1e-5)
    assert not api.bake().warnings
    assert_same(worlds(moon), live)


@pytest.mark.parametrize("kind", ["KEPLER", "CIRCLE"])
def test_a_ship_keeps_its_belly_to_the_planet(kind):
    ship = add_satellite(velocity=(2, 7, 0), attitude="BELLY")
    ship.nebula.orbit.kind = kind
    seen = worlds(ship)
    assert degrees_between(ups(seen), places(seen)).max() < 0.01
    assert degrees_between(forwards(seen)[:-1], np.diff(places(seen), axis=0)).max() < 25


def test_an_orbit_through_its_planet_is_reported_with_the_frame(scene):
    ship, scene.frame_end = add_satellite(velocity=(0, 2, 0)), 96
    frame = 1 + np.argmax(norm(places(worlds(ship)), axis=1) < 10)
    assert api.bake().warnings == (f'"Ship": its orbit passes through "Planet" at frame {frame}',)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"center": None}, "center .* no gravity"),
        ({"location": (0, 0, 0)}, "center is just where"),
        ({"location": (0, 0, 20)}, "axis points at"),
        ({"velocity": (0, 50, 0), "period": 3}, "period .* never closes"),
        ({"start_from": "ELEMENTS", "eccentricity": 1, "period": 3}, "period .* never closes"),
        ({"start_from": "ELEMENTS", "eccentricity": 2, "anomaly": 3}, "anomaly .* 120.0°"),
    ],
)
def test_an_impossible_orbit_names_its_cause(settings, message):
    add_satellite(**settings)
    with pytest.raises(api.NebulaError, match=f'"Ship": orbit.{message}'):
        api.bake()


def test_a_centre_whose_gravity_is_zero_is_named():
    add_satellite().nebula.orbit.center.nebula.gravity.surface_gravity = 0
    with pytest.raises(api.NebulaError, match='"Planet" has no gravity'):
        api.bake()
