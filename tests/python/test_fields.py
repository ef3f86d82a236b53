"""`fields`: masks, key points, corners and attributes follow their pixels through every step and recipe."""

import pickle

import numpy as np
import painted
import pytest
from painted import rows
from PIL import Image
from rectangles import assert_same
from support import SANITIZED, noise

import detrec

COUNT, SIZE = 8, (256, 320)
EPOCHS = 2 if SANITIZED else 4
YOLO = {"recipe": "yolo", "hsv_h": 0, "hsv_s": 0, "hsv_v": 0}
WARP = {"degrees": 40, "shear": 8, "perspective": 0.0005, "flipud": 0.5}
GEOMETRIES = {
    "letterbox": {},
    "crop": {"fit": "crop", "size": (300, 240), "crop": (30, 20, 10, 25), "min_visible": 0},
    "stretch": {"fit": "stretch"},
    "pad": {"fit": "pad"},
    "rect": {"rect": True},
    "shortest": {"size": {"shortest": [220, 300], "multiple": 32}},
    "plain": {"augment": {"flip": 0.5, "scale": (0.9, 1.6)}},
    "plain_mosaic": {"augment": {"flip": 0.5, "mosaic": 1}, "size": (384, 448)},
    "yolo": {"augment": YOLO},
    "yolo_warp": {"augment": YOLO | WARP},
    "yolo_single": {"augment": YOLO | WARP | {"mosaic": 0}},
    "copy_paste": {"augment": YOLO | {"copy_paste": 1}},
    "copy_paste_warp": {"augment": YOLO | WARP | {"copy_paste": 1}},
    "ssd": {"augment": {"recipe": "ssd", "photometric_p": 0, "side_range": (1, 1.5)}},
    "rtdetr": {"augment": {"recipe": "rtdetr", "photometric_p": 0, "side_range": (1, 1.5)}},
    "lsj": {"augment": {"recipe": "lsj", "scale_range": (0.7, 2)}},
}


@pytest.fixture(scope="module")
def solids(tmp_path_factory):
    return painted.make(tmp_path_factory.mktemp("solids"), painted.solids, COUNT)


@pytest.fixture(scope="module")
def dots(tmp_path_factory):
    return painted.make(tmp_path_factory.mktemp("dots"), painted.dots, COUNT)


def load(path, fields, **options):
    defaults = {"size": SIZE, "image": "uint8", "boxes": "xyxy", "fill": 0}
    return detrec.load(path, 3, fields=fields, **(defaults | options))


def one_frame(root, size=(40, 60), settings=None, **frame):
    frame = {"image": noise(*size), "classes": ["a"] * len(frame["boxes"])} | frame
    keep = [key for key in ("keypoints", "oriented") if key in frame] + list(frame.get("attributes", ()))
    keep += ["masks"] if frame.keys() & {"masks", "outlines"} else []
    detrec.build(frames=[frame], output=root, settings={"keep": keep} | (settings or {}))
    return root / "frames_train"


def check_masks(frames):
    checked = 0
    for frame in frames:
        masks = frame["masks"].astype(bool)
        for number, (mask, label, box) in enumerate(zip(masks, frame["labels"], frame["boxes"], strict=True)):
            assert mask.any() or min(box[2:] - box[:2]) < 3
            if mask.sum() < 1500:
                continue
            # A pasted object hides what lies under it, and another of its class has its colour.
            others = np.delete(masks, number, 0).any(0)
            top, left, bottom, right = painted.extent(mask)
            near = np.zeros_like(mask)
            near[max(top - 3, 0) : bottom + 3, max(left - 3, 0) : right + 3] = True
            coloured, own = (frame["image"][..., label] > 127) & near & ~others, mask & ~others
            assert (coloured & own).sum() >= 0.95 * (coloured | own).sum()
            # A sharp corner ends a little beyond its last pixel.
            np.testing.assert_allclose(box, (left, top, right, bottom), atol=4)
            checked += 1
    assert checked >= len(frames)


@pytest.mark.parametrize("geometry", GEOMETRIES)
def test_a_mask_covers_its_object_and_the_box_ends_with_it(solids, geometry):
    check_masks(rows(load(solids, ["masks"], epochs=EPOCHS, **GEOMETRIES[geometry])))


@pytest.mark.parametrize("fit", ["letterbox", "crop", "stretch"])
def test_a_build_moves_masks_too(tmp_path, fit):
    settings = {"size": [300, 240], "fit": fit, "min_visible": 0, "datasets": {"frames": {"crop": [30, 20, 10, 25]}}}
    folder = painted.make(tmp_path, painted.solids, 4, **settings)
    check_masks(rows(load(folder, ["masks"], size="source")))


def distance_to_its_dot(grey, point):
    """None near an edge, which would cut the dot."""
    x, y = np.floor(point).astype(int)
    if min(x, y, grey.shape[1] - 1 - x, grey.shape[0] - 1 - y) < 12:
        return None
    ys, xs = np.mgrid[y - 12 : y + 13, x - 12 : x + 13]
    weights = np.maximum(grey[ys, xs] - 0.5 * grey[ys, xs].max(), 0)
    assert weights.any()
    return np.hypot(np.average(xs + 0.5, weights=weights) - point[0], np.average(ys + 0.5, weights=weights) - point[1])


@pytest.mark.parametrize("geometry", [name for name in GEOMETRIES if not name.startswith("copy_paste")])
def test_points_and_corners_land_on_their_dots(dots, geometry):
    distances = []
    for frame in rows(load(dots, ["keypoints", "oriented"], epochs=EPOCHS, **GEOMETRIES[geometry])):
        for points, corners in zip(frame["keypoints"], frame["oriented"], strict=True):
            shown = points[:, 2] > 0
            assert not points[~shown].any()
            # The corners keep the source's order, so a mirror shows in the way that they go round.
            (ax, ay), (bx, by) = corners[1] - corners[0], corners[2] - corners[1]
            order = [1, 0, 2, 3] if ax * by - ay * bx < 0 else [0, 1, 2, 3]
            np.testing.assert_allclose(points[shown, :2], corners[order][shown], atol=1e-3)
            assert (points[shown, 2] == np.array([2, 2, 1, 2])[shown]).all()
            if shown.all():
                distances += [distance_to_its_dot(frame["image"][..., 0], point) for point in corners]
    distances = [each for each in distances if each is not None]
    assert len(distances) >= 8
    # The edge of a mosaic's tile can cut a dot too.
    assert np.quantile(distances, 0.9 if geometry == "plain_mosaic" else 1) < 1


@pytest.mark.parametrize("warp", [{}, WARP], ids=["upright", "warped"])
def test_pasted_and_mixed_in_points_are_their_corners(dots, warp):
    augment = YOLO | warp | {"copy_paste": 1, "mixup": 0.5}
    frames = rows(load(dots, ["keypoints", "oriented"], augment=augment))
    unpasted = rows(load(dots, ["keypoints", "oriented"], augment=augment | {"copy_paste": 1e-9}))
    assert sum(len(each["boxes"]) for each in frames) > sum(len(each["boxes"]) for each in unpasted) > 0
    for frame in frames:
        for points, corners in zip(frame["keypoints"], frame["oriented"], strict=True):
            (ax, ay), (bx, by) = corners[1] - corners[0], corners[2] - corners[1]
            shown, order = points[:, 2] > 0, [1, 0, 2, 3] if ax * by - ay * bx < 0 else [0, 1, 2, 3]
            np.testing.assert_allclose(points[shown, :2], corners[order][shown], atol=1e-3)


def test_holes_and_parts_come_back_as_they_went_in(solids):
    for number, frame in enumerate(rows(load(solids, ["masks", "serial"], size="source"))):
        wanted = painted.solids(number)["image"].transpose(2, 0, 1) // 255
        height, width = wanted.shape[1:]
        assert not frame["masks"][:, height:].any() and not frame["masks"][:, :, width:].any()
        np.testing.assert_array_equal(frame["masks"][:2, :height, :width], wanted[:2])
        assert frame["serial"].tolist() == [3 * number, 3 * number + 1, 3 * number + 2]


@pytest.mark.parametrize(
    ("ring", "wanted"),
    [
        ([1, 1, 4, 1, 4, 3, 1, 3], ["00000", "01110", "01110", "00000"]),
        ([0.5, 0.5, 4.5, 0.5, 0.5, 3.5], ["00000", "01100", "01000", "00000"]),
    ],
)
def test_outlines_follow_cocos_rule(tmp_path, ring, wanted):
    folder = one_frame(tmp_path, (4, 5), boxes=[(0, 0, 4, 5)], outlines=[[ring]])
    [mask] = load(folder, ["masks"], size="source")[0]["masks"][0]
    assert ["".join(map(str, row)) for row in mask] == wanted


def test_attributes_are_dropped_with_their_box(solids):
    counts = []
    for frame in rows(load(solids, ["serial"], augment=YOLO | {"mixup": 0.5}, max_boxes=4, epochs=3)):
        assert (frame["serial"] % 3 == frame["labels"]).all() and len(frame["serial"]) <= 4
        counts.append(len(frame["serial"]))
    assert max(counts) == 4


def test_an_outline_that_only_surrounds_a_crop_is_dropped(tmp_path):
    """Its box holds the corner of the window, and it does not."""
    hook = [[0, 0], [60, 0], [60, 5], [5, 5], [5, 40], [0, 40]]
    tab = [[0, 0], [60, 0], [60, 20], [50, 20], [50, 5], [5, 5], [5, 40], [0, 40]]
    folder = one_frame(tmp_path, boxes=[(0, 0, 40, 60)] * 2, outlines=[[hook], [tab]])
    iterator = iter(load(folder, ["masks"], size="source", crop=(10, 10, 0, 0), min_visible=0))
    assert next(iterator)["boxes"][0].tolist() == [[40, 0, 50, 10]]
    assert iterator.counts["dropped"] == {"cropped_out": 1} and iterator.counts["shapes"] == {"masks": 1}


@pytest.mark.parametrize("as_pixels", [False, True])
@pytest.mark.parametrize(("crop", "wanted"), [((0, 20, 0, 0), [[0, 0, 40, 10]]), ((10, 20, 0, 0), [])])
def test_what_only_touches_a_crops_edge_does_not_count(tmp_path, as_pixels, crop, wanted):
    ring = np.array([[0, 0], [60, 0], [60, 10], [20, 10], [20, 40], [0, 40]])
    shape = {"masks": [painted.inside(ring, (40, 60))]} if as_pixels else {"outlines": [[ring]]}
    folder = one_frame(tmp_path, boxes=[(0, 0, 40, 60)], **shape)
    assert load(folder, ["masks"], size="source", crop=crop, min_visible=0)[0]["boxes"][0].tolist() == wanted


def test_a_blank_mask_is_none_and_its_box_stays(tmp_path):
    folder = one_frame(tmp_path, boxes=[(15, 20, 25, 40)], masks=[np.zeros((40, 60), bool)])
    augment = YOLO | {"mosaic": 0, "scale": 0, "translate": 0, "degrees": 1}
    with pytest.warns(UserWarning, match="has no mask"):
        assert len(load(folder, ["masks"], augment=augment)[0]["boxes"][0]) == 1


def test_corners_keep_to_a_builds_crop(tmp_path):
    settings = {"size": [60, 60], "min_visible": 0, "datasets": {"frames": {"crop": [0, 30, 0, 0]}}}
    bar = [[(5, 25), (55, 25), (55, 35), (5, 35)]]
    folder = one_frame(tmp_path, (60, 60), settings, boxes=[(25, 5, 35, 55)], oriented=bar)
    for augment in None, YOLO | {"mosaic": 0, "scale": 0, "translate": 0, "fliplr": 0, "degrees": 0.001}:
        batch = load(folder, ["rotated_boxes"], size=(60, 60), augment=augment)[0]
        np.testing.assert_allclose(batch["boxes"][0], [(15, 25, 40, 35)], atol=0.01)
        np.testing.assert_allclose(batch["rotated_boxes"][0], [(27.5, 30, 25, 10, 0)], atol=0.01)


def test_a_point_that_a_crop_cuts_off_is_unlabelled_and_counted(tmp_path):
    folder = one_frame(tmp_path, boxes=[(0, 0, 40, 60)], keypoints=[[(5, 5, 2), (60, 40, 1), (10, 10, 2)]])
    iterator = iter(load(folder, ["keypoints"], size="source", crop=(10, 10, 0, 0)))
    np.testing.assert_allclose(next(iterator)["keypoints"][0], [[(0, 0, 0), (50, 30, 1), (0, 0, 2)]], atol=1e-4)
    assert iterator.counts["repaired"]["keypoints_cut"] == 1


@pytest.mark.parametrize(
    ("names", "wanted"),
    [
        (["nose", "left_eye", "right_eye"], [0, 2, 1]),
        (["L_F_Elbow", "R_B_Elbow", "L_B_Elbow", "R_F_Elbow"], [3, 2, 1, 0]),
        (["LShoulder", "Leg", "RShoulder"], [2, 1, 0]),
        (["eye.r", "eyeLeft2", "eye.l", "eyeRight2"], [2, 3, 0, 1]),
        (["LEFT HAND", "RIGHT HAND", "LOWER"], [1, 0, 2]),
        (["left_eye", "right_ear"], None),
        (["L_eye", "R_eye", "lwrist", "rwrist"], None),
        (["left_eye", "right_eye", "face-0"], None),
        (["1", "2"], None),
        (["cleft", "cright"], None),
    ],
)
def test_a_flip_pairs_points_by_their_names_or_is_refused(tmp_path, names, wanted):
    points = [(number + 1, 5, 2) for number in range(len(names))]
    folder = one_frame(tmp_path, boxes=[(0, 0, 40, 60)], keypoints=[points], keypoint_names=names)
    still = load(folder, ["keypoints"], size=(40, 60))
    assert still.keypoint_names == names
    if wanted is None:
        for augment in True, "ssd", {"flip": 1}, YOLO | {"fliplr": 0, "shear": 46}:
            with pytest.raises(detrec.InvalidArgumentError, match="neither a `flip_idx` nor their names"):
                still.set_augment(augment)
        wanted = range(len(names))[::-1]
        still = load(folder, ["keypoints"], size="source", flip_idx=wanted)
    still.set_augment({"flip": 1})
    np.testing.assert_allclose(still[0]["keypoints"][0][0, :, 0], [59 - each for each in wanted], atol=1e-4)


@pytest.mark.parametrize("geometry", ["yolo_warp", "rect", "shortest"])
def test_the_instance_map_has_the_smallest_mask_at_each_pixel(solids, geometry):
    options = {"mask_stride": 4, **GEOMETRIES[geometry]}
    mapped = rows(load(solids, ["instance_map", "masks", "serial"], **options))
    for frame, whole in zip(mapped, rows(load(solids, ["masks", "serial"], **GEOMETRIES[geometry])), strict=True):
        areas = frame["masks"].sum((1, 2), dtype=int)
        assert (np.diff(areas) <= 0).all() and (frame["serial"] % 3 == frame["labels"]).all()
        numbers = np.arange(1, len(areas) + 1)[:, None, None]
        np.testing.assert_array_equal(frame["instance_map"], (frame["masks"] * numbers).max(0, initial=0))
        count, height, width = whole["masks"].shape
        shares = whole["masks"].reshape(count, height // 4, 4, width // 4, 4).mean((2, 4)).sum(0)
        assert (frame["instance_map"][shares >= 1] > 0).all() and not frame["instance_map"][shares == 0].any()


def test_a_rotated_box_is_its_corners_and_shrinks_to_what_a_crop_leaves(tmp_path):
    turned = [
        painted.turned(np.array([30, 20]), np.array(sides), angle) for sides, angle in [((20, 8), -1), ((8, 20), 0.3)]
    ]
    boxes = [(*each.min(0)[::-1], *each.max(0)[::-1]) for each in turned] + [(2, 4, 10, 24)]
    folder = one_frame(tmp_path, boxes=boxes, oriented=[*turned, None])
    wanted = [(30, 20, 20, 8, np.pi - 1), (30, 20, 20, 8, np.pi / 2 + 0.3), (14, 6, 20, 8, 0)]
    np.testing.assert_allclose(load(folder, ["rotated_boxes"], size="source")[0]["rotated_boxes"][0], wanted, atol=1e-4)
    cut = load(folder, ["rotated_boxes", "oriented"], size="source", crop=(0, 10, 0, 0))[0]
    np.testing.assert_allclose(cut["rotated_boxes"][0][2], (7, 6, 14, 8, 0), atol=1e-4)
    np.testing.assert_allclose(cut["oriented"][0][2], [(-6, 2), (14, 2), (14, 10), (-6, 10)], atol=1e-4)


def test_copy_paste_adds_mirror_images_where_there_is_room(tmp_path):
    squares = [(4, 4, 24, 20), (30, 4, 44, 20), (30, 44, 44, 60), (48, 2, 62, 12)]
    rings = [[[left, top, right, top, right, bottom, left, bottom]] for top, left, bottom, right in squares]
    folder = one_frame(tmp_path, (64, 64), boxes=squares, outlines=[*rings[:3], None])
    still = YOLO | {"mosaic": 0, "scale": 0, "translate": 0, "fliplr": 0, "copy_paste": 1}
    with pytest.warns(UserWarning, match="has no mask"):
        batch = load(folder, ["masks"], size=(64, 64), augment=still)[0]
    assert batch["boxes"][0][4:].tolist() == [[44, 4, 60, 24]]
    wanted = noise(64, 64)
    wanted[4:24, 44:60] = wanted[4:24, 4:20][:, ::-1]
    np.testing.assert_array_equal(batch["image"][0], wanted)


def test_threads_the_cache_and_a_restore_change_nothing(solids):
    options = {"augment": YOLO | WARP | {"copy_paste": 0.5, "mixup": 0.3}, "shuffle": True, "epochs": 2}
    fields = ["masks", "oriented", "serial"]
    wanted = list(load(solids, fields, threads=1, **options))
    assert_same(pickle.loads(pickle.dumps(load(solids, fields, threads=4, cache=10**8, **options))), wanted)
    first, second = iter(load(solids, fields, **options)), iter(load(solids, fields, **options))
    next(first)
    second.load_state_dict(first.state_dict())
    assert_same(second, wanted[1:])


def test_the_spec_tells_each_fields_shape(solids, dots):
    spec = load(solids, ["masks", "instance_map", "serial"], mask_stride=3).element_spec
    assert spec["masks"].shape == (None, None, 86, 107) and spec["instance_map"].shape == (None, 86, 107)
    assert spec["serial"].dtype == np.int64
    assert load(solids, ["masks"], size="source").element_spec["masks"].shape == (None,) * 4
    assert load(dots, ["keypoints"]).element_spec["keypoints"].shape == (None, None, 4, 3)


@pytest.mark.parametrize(
    ("fields", "options", "message"),
    [
        (["mask"], {}, "have no 'mask'; did you mean 'masks'"),
        (["keypoints"], {}, r"have no 'keypoints'.*what its `keep` lists"),
        (["masks"], {"boxes": None}, "`fields` needs `boxes`"),
        (["serial"], {"mask_stride": 4}, "it needs masks"),
        (["masks"], {"flip_idx": [0]}, "it needs keypoints"),
        ([], {"augment": YOLO | {"copy_paste": 0.5}}, "copy_paste needs outlines"),
    ],
)
def test_what_cannot_be_given_is_refused(solids, fields, options, message):
    with pytest.raises(detrec.InvalidArgumentError, match=message):
        load(solids, fields, **options)


def test_parts_and_pairs_must_agree(dots, tmp_path):
    other = one_frame(tmp_path, boxes=[(0, 0, 40, 60)], keypoints=[[(5, 5, 2)]], attributes={"area": [1.5]})
    with pytest.raises(detrec.InvalidArgumentError, match=r"differs from .* in the number of key points"):
        load([dots, other], ["keypoints"])
    with pytest.raises(detrec.InvalidArgumentError, match="key point 0 becomes 1, which must then become 0, not 2"):
        load(dots, ["keypoints"], flip_idx=[1, 2, 0, 3])
    with pytest.raises(detrec.InvalidArgumentError, match="a batch has its own 'area'"):
        load(other, ["area"])


def test_too_many_mask_pixels_are_refused(solids):
    with pytest.raises(
        detrec.DataError, match=r"3 masks of 640x512 pixels are over the limit of 300000 \(limits.mask_p"
    ):
        load(solids, ["masks"], size=(512, 640), limits={"mask_pixels": 300000})[0]
    assert load(solids, ["masks"], size=(512, 640), mask_stride=2, limits={"mask_pixels": 300000})[0]["masks"][0].any()


def test_the_limit_holds_for_masks_that_a_larger_picture_pads(tmp_path):
    folders = [
        one_frame(
            tmp_path / str(side),
            (side, side),
            boxes=[(0, 0, 9, end) for end in ends],
            outlines=[[[0, 0, 9, 0, 0, 9]]] * len(ends),
        )
        for side, ends in [(20, (7, 8, 9)), (200, (9,))]
    ]
    with pytest.raises(detrec.DataError, match="in a padded batch: 3 masks of 200x200 pixels are over the limit"):
        load(folders, ["masks"], size="source", limits={"mask_pixels": 100000})[0]


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        ({"outlines": [[[1, 1, 9, 1, 9, 9, 1]]]}, "box 1: an outline has an odd number"),
        ({"outlines": [[[1, 1, 9, 1, 9, 1e8]]]}, "box 1: a coordinate is not a number within the limit"),
        ({"outlines": [[[100, 100, 190, 100, 190, 190]]]}, "box 1: its outline lies wholly outside its box"),
        ({"outlines": [[1, 1, 9, 1, 9, 9]]}, "a list of rings for each box"),
        ({"masks": [np.ones((60, 40))]}, "box 1: its mask is 40x60, but the image is 60x40"),
        ({"masks": [np.full((40, 60), 0.5)]}, "zeros and ones"),
        ({"masks": []}, "there are 1 boxes, but `masks` has 0"),
        ({"keypoints": [[(1, 1, 0.5)]]}, "visibility is not 0, 1 or 2"),
        ({"keypoints": [[(1, 1, 2)]], "keypoint_names": ["a", "b"]}, "it has 1 key points, but others .* have 2"),
        ({"oriented": [[1, 1, 9, 1, 9, 9]]}, "needs four corners"),
        ({"oriented": [[50, 30, 59, 30, 59, 39, 50, 39]]}, "its outline lies wholly outside its box"),
        ({"keypoints": [[(1, 1, 2)] * 2], "keypoint_names": "ab"}, "needs a list of names"),
        ({"attributes": {"far": [2**60]}}, "whole numbers below 2"),
        ({"attributes": {"long": [[0.5] * 17]}}, "from 1 to 16"),
    ],
)
def test_a_bad_supplied_shape_is_named(tmp_path, frame, message):
    with pytest.raises(detrec.Error, match=message):
        one_frame(tmp_path, boxes=[(0, 0, 10, 10)], **frame)


def test_supplied_shapes_that_are_not_kept_are_a_warning(tmp_path):
    with pytest.warns(UserWarning, match=r"not kept: masks, oriented, serial \(list them in `keep`\)"):
        detrec.build(frames=[painted.solids(0)], output=tmp_path)


def test_missing_attributes_are_nan_or_minus_one(tmp_path):
    attributes = {"whole": [7, None], "mixed": [1, 0.5], "pair": [None, (0.5, 2.0)]}
    folder = one_frame(tmp_path, boxes=[(0, 0, 10, 10), (0, 0, 20, 20)], attributes=attributes)
    [frame] = rows(load(folder, list(attributes)))
    assert frame["whole"].tolist() == [7, -1] and frame["mixed"].tolist() == [1, 0.5]
    np.testing.assert_array_equal(frame["pair"], [(np.nan, np.nan), (0.5, 2)])


@pytest.mark.parametrize(
    "fields", [["masks"], ["instance_map"], ["oriented"], ["rotated_boxes"], ["keypoints"]], ids=str
)
def test_show_draws_a_batchs_shapes_where_they_are(solids, dots, tmp_path, fields):
    batch = load(dots if fields == ["keypoints"] else solids, fields)[0]
    batch["image"][:] = 0
    place = detrec.show(batch, tmp_path / "with.png", columns=1, width=400)["frames"][0]["place"]
    drawn = batch.pop(fields[0])
    detrec.show(batch, tmp_path / "without.png", columns=1, width=400)
    first, second = (np.asarray(Image.open(tmp_path / name)) for name in ("with.png", "without.png"))
    changed = (first != second).any(-1)[place[0] : place[0] + place[2], place[1] : place[1] + place[3]]
    changed = np.asarray(Image.fromarray(changed).resize(SIZE[::-1], Image.Resampling.NEAREST))
    if fields[0] in ("masks", "instance_map"):
        wanted = drawn[0].reshape(-1, *SIZE).any(0)
        assert (changed & wanted).sum() > 0.8 * (changed | wanted).sum()
    else:
        left, top, right, bottom = batch["boxes"][0][-1]
        assert changed[int(top) : int(bottom), int(left) : int(right)].sum() > 8
