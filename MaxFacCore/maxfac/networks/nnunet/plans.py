"""What `plans.json` and `dataset.json` say about running a model. Anything that we would run differently is refused."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from maxfac.errors import MaxFacError

_NETWORKS = ("PlainConvUNet", "ResidualEncoderUNet")
_NORMALISATIONS = ("CTNormalization", "ZScoreNormalization", "NoNormalization", "RescaleTo01Normalization")
_DEFAULT_RESAMPLER, _TORCH_RESAMPLER = "resample_data_or_seg_to_shape", "resample_torch_fornnunet"
_MOST_PATCH_VOXELS = 70_000_000


@dataclass(frozen=True)
class Resampling:
    order: int
    coarse_order: int
    """For an axis that is much coarser than the others."""
    separate: bool | None
    """Whether the coarsest axis is always or never treated apart; None leaves it to the spacing."""


@dataclass(frozen=True)
class Plans:
    """Triples are in the network's order of axes."""

    transpose: tuple[int, ...]
    """The axis of a [z, y, x] array that each of the network's is."""
    spacing_mm: tuple[float, ...]
    patch: tuple[int, ...]
    strides: list[tuple[int, ...]]
    slope: float
    epsilon: float
    normalisation: str
    masked: bool
    greys: dict[str, float]
    image_resampling: Resampling
    score_resampling: Resampling
    reorients: bool
    """Whether nnU-Net's reader brings a scan to RAS."""
    names: dict[int, str]
    """By label value."""
    regions: list[int] | None
    """For a model of overlapping regions, the label value of each output. Later ones win."""

    @classmethod
    def of(cls, plans: dict[str, Any], dataset: dict[str, Any], name: str) -> Plans:
        own = _inherited(plans["configurations"], name)
        if "architecture" in own:
            network, layers = own["architecture"]["network_class_name"], own["architecture"]["arch_kwargs"]
        else:
            network = own["UNet_class_name"]
            layers = {"strides": own["pool_op_kernel_sizes"], "norm_op": "InstanceNorm3d", "nonlin": "LeakyReLU"}
        channels = dataset.get("channel_names") or dataset["modality"]
        _need(len(own["patch_size"]) == 3, "is a 2D configuration")
        _need(not own.get("previous_stage"), "is the second stage of a cascade")
        _need(len(channels) == 1, f"takes {len(channels)} images at once")
        network, norm, activation = (
            str(path).rpartition(".")[2] for path in (network, layers["norm_op"], layers["nonlin"])
        )
        for part, known in {
            network: _NETWORKS,
            norm: ("InstanceNorm3d",),
            activation: ("LeakyReLU", "ReLU"),
            own["normalization_schemes"][0]: _NORMALISATIONS,
            own.get("preprocessor_name", "DefaultPreprocessor"): ("DefaultPreprocessor",),
        }.items():
            _need(part in known, f"uses {part}")
        _need(not layers.get("nonlin_first"), "normalises after the activation")
        patch, spacing = tuple(map(int, own["patch_size"])), tuple(map(float, own["spacing"]))
        _need(0 < patch[0] * patch[1] * patch[2] <= _MOST_PATCH_VOXELS, f"has patches of {patch} voxels")
        if sorted(plans["transpose_forward"]) != [0, 1, 2] or len(spacing) != 3 or min(*spacing, *patch) <= 0:
            raise ValueError("the axes make no sense")

        labels = {name: value for name, value in dataset["labels"].items() if name not in ("background", "ignore")}
        overlap = any(isinstance(value, list) and len(value) > 1 for value in labels.values())
        regions = list(map(int, dataset["regions_class_order"])) if overlap else None
        values = regions or [int(value[0] if isinstance(value, list) else value) for value in labels.values()]
        _need(max(values) < 256, "has label values above 255")
        scores = _resampling(own, "probabilities")
        _need(max(scores.order, scores.coarse_order) <= 1, "resamples its scores by splines")
        return cls(
            tuple(plans["transpose_forward"]),
            spacing,
            patch,
            [tuple(stride) if isinstance(stride, list) else (stride,) * 3 for stride in layers["strides"]],
            (layers.get("nonlin_kwargs") or {}).get("negative_slope", 0.01) if activation == "LeakyReLU" else 0.0,
            (layers.get("norm_op_kwargs") or {}).get("eps", 1e-5),
            own["normalization_schemes"][0],
            bool(own["use_mask_for_norm"][0]),
            _greys(plans, own["normalization_schemes"][0]),
            _resampling(own, "data"),
            scores,
            plans["image_reader_writer"].endswith("WithReorient"),
            dict(zip(values, labels, strict=True)),
            regions,
        )

    @property
    def outputs(self) -> int:
        return len(self.regions) if self.regions else len(self.names) + 1


def _need(holds: bool, otherwise: str) -> None:
    if not holds:
        raise MaxFacError(f"The nnU-Net model {otherwise}, which MaxFac cannot run. Choose another model.")


def _inherited(configurations: dict[str, Any], name: str) -> dict[str, Any]:
    own = configurations[name]
    others = {key: value for key, value in configurations.items() if key != name}
    return _inherited(others, own["inherits_from"]) | own if "inherits_from" in own else own


def _greys(plans: dict[str, Any], normalisation: str) -> dict[str, float]:
    if normalisation != "CTNormalization":
        return {}
    newer = plans.get("foreground_intensity_properties_per_channel")
    stored = (newer or plans["foreground_intensity_properties_by_modality"])["0"]
    return {key: float(stored[key]) for key in ("percentile_00_5", "percentile_99_5", "mean", "std")}


def _resampling(configuration: dict[str, Any], part: str) -> Resampling:
    function, options = configuration[f"resampling_fn_{part}"], configuration[f"resampling_fn_{part}_kwargs"]
    _need(function in (_DEFAULT_RESAMPLER, _TORCH_RESAMPLER), f"uses {function}")
    _need(options.get("mode", "linear") == "linear", f"resamples by {options.get('mode')}")
    order = options.get("order", 3 if function == _DEFAULT_RESAMPLER else 1)
    separate = options.get("force_separate_z", False if function == _DEFAULT_RESAMPLER else None)
    return Resampling(order, options.get("order_z", 0), separate)
