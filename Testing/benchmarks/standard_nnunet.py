"""Writes an nnU-Net model folder for timing: `python -m benchmarks.standard_nnunet DIR`.

It is the default 3D full-resolution network at 1.5 mm with 128-voxel patches, three classes and random weights.
"""

import json
import sys
from pathlib import Path

import torch
from nnunetv2.utilities.get_network_from_plans import get_network_from_plans

ARCHITECTURE = {
    "network_class_name": "dynamic_network_architectures.architectures.unet.PlainConvUNet",
    "arch_kwargs": {
        "n_stages": 6,
        "features_per_stage": [32, 64, 128, 256, 320, 320],
        "conv_op": "torch.nn.modules.conv.Conv3d",
        "kernel_sizes": [[3, 3, 3]] * 6,
        "strides": [[1, 1, 1]] + [[2, 2, 2]] * 5,
        "n_conv_per_stage": [2] * 6,
        "n_conv_per_stage_decoder": [2] * 5,
        "conv_bias": True,
        "norm_op": "torch.nn.modules.instancenorm.InstanceNorm3d",
        "norm_op_kwargs": {"eps": 1e-5, "affine": True},
        "dropout_op": None,
        "dropout_op_kwargs": None,
        "nonlin": "torch.nn.LeakyReLU",
        "nonlin_kwargs": {"inplace": True},
    },
    "_kw_requires_import": ["conv_op", "norm_op", "dropout_op", "nonlin"],
}
CONFIGURATION = {
    "preprocessor_name": "DefaultPreprocessor",
    "patch_size": [128] * 3,
    "spacing": [1.5] * 3,
    "normalization_schemes": ["CTNormalization"],
    "use_mask_for_norm": [False],
    "architecture": ARCHITECTURE,
}
for part, order in {"data": 3, "seg": 1, "probabilities": 1}.items():
    CONFIGURATION[f"resampling_fn_{part}"] = "resample_data_or_seg_to_shape"
    settings = {"is_seg": part == "seg", "order": order, "order_z": 0, "force_separate_z": None}
    CONFIGURATION[f"resampling_fn_{part}_kwargs"] = settings
PLANS = {
    "dataset_name": "Dataset001_Fibula",
    "plans_name": "nnUNetPlans",
    "transpose_forward": [0, 1, 2],
    "transpose_backward": [0, 1, 2],
    "image_reader_writer": "SimpleITKIO",
    "label_manager": "LabelManager",
    "configurations": {"3d_fullres": CONFIGURATION},
    "foreground_intensity_properties_per_channel": {
        "0": {"mean": 600, "std": 500, "percentile_00_5": -100, "percentile_99_5": 1800}
    },
}
DATASET = {"channel_names": {"0": "CT"}, "labels": {"background": 0, "left": 1, "right": 2}, "file_ending": ".nii.gz"}

if __name__ == "__main__":
    folder = Path(sys.argv[1])
    (folder / "fold_0").mkdir(parents=True)
    (folder / "plans.json").write_text(json.dumps(PLANS))
    (folder / "dataset.json").write_text(json.dumps(DATASET))
    network = get_network_from_plans(*ARCHITECTURE.values(), 1, 3, deep_supervision=False)
    checkpoint = {
        "network_weights": network.state_dict(),
        "trainer_name": "nnUNetTrainer",
        "init_args": {"configuration": "3d_fullres"},
        "inference_allowed_mirroring_axes": None,
    }
    torch.save(checkpoint, folder / "fold_0/checkpoint_final.pth")
