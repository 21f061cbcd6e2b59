"""nnU-Net model folders, with networks that `nnunetv2` builds and checkpoints that its trainer saves."""

import io
import json
import warnings
import zipfile
from copy import deepcopy
from dataclasses import dataclass, field
from types import SimpleNamespace

import numpy as np
import SimpleITK as sitk
import torch

DENTAL_LABELS = ["Upper Skull", "Mandible", "Upper Teeth", "Lower Teeth", "Mandibular canal"]
_GREYS = {"percentile_00_5": -208, "percentile_99_5": 3070, "mean": 1178.261474609375, "std": 611.7098999023438}


@dataclass(frozen=True)
class Design:
    name: str = "Dataset001_Test"
    spacing: tuple = (1.0, 1.0, 1.0)
    patch: tuple = (16, 32, 32)
    strides: tuple = ((1, 1, 1), (2, 2, 2), (2, 2, 2))
    kernels: tuple | None = None
    width: int = 4
    transpose: tuple = (0, 1, 2)
    labels: list | dict = field(default_factory=lambda: ["first", "second", "third"])
    old: bool = False
    residual: bool = False
    folds: tuple = (0,)
    reader: str = "SimpleITKIO"
    changes: dict = field(default_factory=dict)
    """To the configuration, which then inherits the rest."""
    dataset: dict = field(default_factory=dict)


DENTAL_SEGMENTATOR = Design(
    "Dataset112_DentalSegmentator",
    (0.43164101, 0.31200001, 0.43164101),
    (128, 160, 112),
    ((1, 1, 1), *[(2, 2, 2)] * 4, (2, 2, 1)),
    width=32,
    transpose=(1, 0, 2),
    labels=DENTAL_LABELS,
    old=True,
)
STANDARD = Design(spacing=(1.5,) * 3, patch=(128,) * 3, strides=((1, 1, 1), *[(2, 2, 2)] * 5), width=32)
"""nnU-Net's default network at the spacing of MOOSE's and TotalSegmentator's bone models."""


def _network_plans(design):
    stages = len(design.strides)
    kernels = design.kernels or [(3, 3, 3)] * stages
    if design.old:
        return {
            "UNet_class_name": "PlainConvUNet",
            "UNet_base_num_features": design.width,
            "unet_max_num_features": 10 * design.width,
            "n_conv_per_stage_encoder": [2] * stages,
            "n_conv_per_stage_decoder": [2] * (stages - 1),
            "num_pool_per_axis": np.log2(np.prod(design.strides, axis=0)).astype(int).tolist(),
            "pool_op_kernel_sizes": design.strides,
            "conv_kernel_sizes": kernels,
        }
    depths = {"n_blocks_per_stage": [1, 3, 2][:stages]} if design.residual else {"n_conv_per_stage": [2] * stages}
    kind = "ResidualEncoderUNet" if design.residual else "PlainConvUNet"
    layers = {
        "n_stages": stages,
        "features_per_stage": [min(2**n, 10 - 8 * design.residual) * design.width for n in range(stages)],
        "conv_op": "torch.nn.modules.conv.Conv3d",
        "kernel_sizes": kernels,
        "strides": design.strides,
        "n_conv_per_stage_decoder": [2 - design.residual] * (stages - 1),
        "conv_bias": True,
        "norm_op": "torch.nn.modules.instancenorm.InstanceNorm3d",
        "norm_op_kwargs": {"eps": 1e-5, "affine": True},
        "dropout_op": None,
        "dropout_op_kwargs": None,
        "nonlin": "torch.nn.LeakyReLU",
        "nonlin_kwargs": {"inplace": True},
    }
    return {
        "architecture": {
            "network_class_name": f"dynamic_network_architectures.architectures.unet.{kind}",
            "arch_kwargs": layers | depths,
            "_kw_requires_import": ["conv_op", "norm_op", "dropout_op", "nonlin"],
        }
    }


def _plans(design):
    base = {
        "preprocessor_name": "DefaultPreprocessor",
        "patch_size": design.patch,
        "spacing": design.spacing,
        "normalization_schemes": ["CTNormalization"],
        "use_mask_for_norm": [False],
        **_network_plans(design),
    }
    for part, order in {"data": 3, "seg": 1, "probabilities": 1}.items():
        base[f"resampling_fn_{part}"] = "resample_data_or_seg_to_shape"
        options = {"is_seg": part == "seg", "order": order, "order_z": 0, "force_separate_z": None}
        base[f"resampling_fn_{part}_kwargs"] = options
    return {
        "dataset_name": design.name,
        "plans_name": "nnUNetPlans",
        "transpose_forward": design.transpose,
        "transpose_backward": np.argsort(design.transpose).tolist(),
        "image_reader_writer": design.reader,
        "label_manager": "LabelManager",
        "configurations": {"base": base, "3d_fullres": {"inherits_from": "base", **design.changes}},
        "foreground_intensity_properties_per_channel": {"0": _GREYS},
    }


def write_model(parent, design, adjust=lambda network: None):
    """Returns the folder with the plans. `adjust` may change each fold's random weights."""
    from nnunetv2.training.nnUNetTrainer.nnUNetTrainer import nnUNetTrainer
    from nnunetv2.utilities.plans_handling.plans_handler import PlansManager

    folder = parent / design.name / "nnUNetTrainer__nnUNetPlans__3d_fullres"
    folder.mkdir(parents=True)
    labels = design.labels if isinstance(design.labels, dict) else {name: n for n, name in enumerate(design.labels, 1)}
    dataset = {"channel_names": {"0": "CT"}, "labels": {"background": 0, **labels}, "file_ending": ".nii.gz"}
    dataset |= design.dataset
    plans = json.loads(json.dumps(_plans(design)))
    for name, contents in (("plans", plans), ("dataset", dataset)):
        (folder / f"{name}.json").write_text(json.dumps(contents))
    manager = PlansManager(deepcopy(plans))
    outputs = manager.get_label_manager(dataset).num_segmentation_heads
    for seed, fold in enumerate(design.folds):
        torch.manual_seed(seed)
        with warnings.catch_warnings(action="ignore"):
            configuration = manager.get_configuration("3d_fullres")
        network = nnUNetTrainer.build_network_architecture(manager, configuration, 1, outputs, False)
        with torch.no_grad():
            for values in network.parameters():  # a new network's biases and scales would hide a mistake with them
                values += 0.2 * torch.randn_like(values) * (values.ndim == 1)
            sample = network(torch.randn(1, 1, *(2 * np.prod(design.strides, axis=0))))
            network.decoder.seg_layers[-1].bias -= sample.mean((0, 2, 3, 4))  # so that every label wins somewhere
        adjust(network)
        trainer = SimpleNamespace(
            local_rank=0,
            disable_checkpointing=False,
            is_ddp=False,
            network=network,
            optimizer=torch.optim.SGD(network.parameters(), 0.01),
            grad_scaler=None,
            logger=SimpleNamespace(get_checkpoint=lambda: {"dice": [np.float32(0.5)], "losses": [np.ones(3)]}),
            _best_ema=np.float64(0.5),
            current_epoch=0,
            my_init_kwargs={"plans": plans, "configuration": "3d_fullres", "device": torch.device("cpu")},
            inference_allowed_mirroring_axes=(0, 1, 2),
        )
        (folder / f"fold_{fold}").mkdir()
        stand_in = type("nnUNetTrainer", (), vars(trainer))()
        nnUNetTrainer.save_checkpoint(stand_in, folder / f"fold_{fold}/checkpoint_final.pth")
    return folder


def predicted_by_nnunet(folder, scan, scratch, folds=None):
    """The voxels of `nnUNetPredictor` without mirroring, through the reader and writer that the plans name."""
    from nnunetv2.inference.predict_from_raw_data import nnUNetPredictor

    sitk.WriteImage(scan, scratch / "scan.nii.gz")
    predictor = nnUNetPredictor(use_mirroring=False, device=torch.device("cpu"), allow_tqdm=False)
    with warnings.catch_warnings(action="ignore"):
        predictor.initialize_from_trained_model_folder(str(folder), folds)
        voxels, facts = predictor.plans_manager.image_reader_writer_class().read_images([str(scratch / "scan.nii.gz")])
        predictor.predict_single_npy_array(voxels, facts, None, str(scratch / "theirs"))
    return sitk.GetArrayFromImage(sitk.ReadImage(scratch / "theirs.nii.gz"))


def by_greys(thresholds):
    """For `write_model`: each label value wins from so many HU above the patch's mean, so that the answer is known.

    One channel of the finest level carries the scan, too faintly for its variance to count. All other weights stay
    random, and cost what real ones do.
    """

    @torch.no_grad()
    def adjust(network):
        decoder = network.decoder
        for block in (*network.encoder.stages[0][0].convs, *decoder.stages[-1].convs):
            skipped = block.conv.out_channels if block is decoder.stages[-1].convs[0] else 0
            block.conv.weight[0], block.conv.bias[0] = 0, 0
            block.conv.weight[0, skipped, 1, 1, 1] = 1e-5
            block.norm.weight[0], block.norm.bias[0] = block.norm.eps**0.5 / 1e-5, 4
        head, slope, offset = decoder.seg_layers[-1], 0, 0
        head.weight[:], head.bias[1:], head.bias[0] = 0, -50, 0
        for value, hu in thresholds.items():
            slope, offset = slope + 4, offset - 4 * (4 + hu / _GREYS["std"])
            head.weight[value, 0], head.bias[value] = slope, offset

    return adjust


DENTAL_GREYS = by_greys({1: 450, 2: 1000, 4: 2300})


def told_by_greys(head):
    """The simulated head with the greys that `DENTAL_GREYS` goes by."""
    hu = sitk.GetArrayFromImage(head.scan)
    hu = np.select([head.teeth, head.jaw, head.bone], [3000, 1900, 700], hu.clip(max=150)) + hu % 40
    return head.grid.image(hu.astype(np.int16))


def zipped(folder, **more):
    """The bytes of an archive as published, with the dataset's folder at the top."""
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for path in sorted(folder.rglob("*")):
            archive.write(path, path.relative_to(folder.parent.parent))
        for name, contents in more.items():
            archive.writestr(name, contents)
    return data.getvalue()
