"""Architectures of torchvision and timm."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import timm
import torch
import torchvision
from subject import Catalogue, Flat, Subject, drop_repeated_blocks, randomize

TORCHVISION = """
    convnext_tiny densenet121 efficientnet_b0 efficientnet_v2_s googlenet
    inception_v3 mnasnet0_5 mobilenet_v2 mobilenet_v3_small regnet_x_400mf
    regnet_y_400mf resnet18 resnext50_32x4d shufflenet_v2_x0_5 squeezenet1_1 swin_t
    swin_v2_t
""".split()
SEGMENTERS = "deeplabv3_mobilenet_v3_large fcn_resnet50 lraspp_mobilenet_v3_large"
DETECTORS = """
    fasterrcnn_mobilenet_v3_large_320_fpn fcos_resnet50_fpn keypointrcnn_resnet50_fpn
    maskrcnn_resnet50_fpn retinanet_resnet50_fpn ssdlite320_mobilenet_v3_large
"""
VIDEO = "mc3_18 r2plus1d_18"

TIMM = """
    caformer_s18 convmixer_768_32 convnextv2_atto cspdarknet53 davit_tiny dla34 dpn68
    eca_resnet33ts edgenext_xx_small efficientvit_b0 ese_vovnet19b_dw fastvit_t8
    focalnet_tiny_srf ghostnetv2_100 hgnetv2_b0 hrnet_w18_small inception_next_atto
    lcnet_035 mambaout_femto mixnet_s mobilenetv4_conv_small mobileone_s0
    mobilevit_xxs mobilevitv2_050 nextvit_small poolformerv2_s12 pvt_v2_b0 rdnet_tiny
    repghostnet_050 repvgg_a0 repvit_m0_9 res2net50_26w_4s resnest14d resnetblur18
    resnetv2_50d_evos rexnet_100 selecsls42b skresnet18 starnet_s050 test_nfnet
    tf_efficientnet_lite0 tresnet_m twins_svt_small xcit_nano_12_p16_224 xception41
""".split()
# These take one size of image.
TIMM_FIXED = """
    botnet26t_256 cait_xxs24_224 coat_lite_tiny coatnet_nano_rw_224
    convit_tiny crossvit_9_240 deit_tiny_distilled_patch16_224 efficientformerv2_s0
    eva02_tiny_patch14_224 gcvit_xxtiny gmlp_ti16_224 halonet26t hiera_tiny_224
    lambda_resnet26t levit_128s maxvit_pico_rw_256 mixer_s32_224 mvitv2_tiny nest_tiny
    pit_ti_224 sequencer2d_s swinv2_cr_tiny_224 test_vit3 tiny_vit_5m_224
    visformer_tiny volo_d1_224
""".split()


def on_images(
    model: Any, size: int | None = None, channels: tuple[int, ...] = (3,)
) -> Subject:
    """Height and width are dynamic, unless there is a `size`."""
    drop_repeated_blocks(model)
    sides = [(size, size)] * 2 if size else [(128, 160), (192, 96)]
    feeds = [[torch.rand(batch, *channels, *s)] for batch, s in zip((2, 3), sides)]
    first = 1 + len(channels)
    axes = {0: "batch"} | ({} if size else {first: "height", first + 1: "width"})
    return randomize(Subject(Flat(model, lambda m, x: m(x)), feeds, [axes]))


def make_torchvision(name: str, **options: Any) -> Any:
    return torchvision.models.get_model(name, num_classes=5, **options)


def make_detector(name: str) -> Subject:
    few = {"min_size": 96, "max_size": 160, "rpn_post_nms_top_n_test": 20}
    if name.startswith("ssd"):
        few = {}
    model = make_torchvision(
        name, weights_backbone=None, score_thresh=0.0, detections_per_img=10, **few
    )
    drop_repeated_blocks(model)
    if name.startswith("mask"):
        # torchvision scales this layer by its outputs, which with five classes makes
        # masks so steep that each last bit of a box moves them by 1e-5.
        model.roi_heads.mask_predictor.mask_fcn_logits.reset_parameters()
    feeds = [[torch.rand(3, 120, 150)], [torch.rand(3, 141, 103)]]
    module = Flat(model, lambda m, image: m([image, image.flip(1)]))
    return randomize(Subject(module, feeds, [{1: "height", 2: "width"}]))


def make_raft() -> Subject:
    model = torchvision.models.get_model("raft_small")
    shapes = (2, 3, 128, 160), (1, 3, 136, 128)
    feeds = [[torch.rand(shape), torch.rand(shape)] for shape in shapes]
    module = Flat(model, lambda m, *pair: m(*pair, num_flow_updates=2))
    return randomize(
        Subject(module, feeds, [{0: "batch", 2: "height", 3: "width"}] * 2)
    )


def make_timm(name: str) -> Subject:
    model = timm.create_model(name, num_classes=5)
    size = model.default_cfg["input_size"][-1] if name in TIMM_FIXED else None
    return on_images(model, size)


def list_subjects() -> Catalogue:
    def classify(name: str, **options: Any) -> Subject:
        return on_images(make_torchvision(name, **options))

    def classify_clips(name: str) -> Subject:
        return on_images(make_torchvision(name), channels=(3, 4))

    vit = partial(torchvision.models.VisionTransformer, 64, 16, 2, 4, 32, 64)
    own: dict[str, Callable[[], Subject]] = {
        **{name: partial(classify, name) for name in TORCHVISION},
        **{n: partial(classify, n, weights_backbone=None) for n in SEGMENTERS.split()},
        **{name: partial(make_detector, name) for name in DETECTORS.split()},
        **{name: partial(classify_clips, name) for name in VIDEO.split()},
        "maxvit_t": lambda: on_images(make_torchvision("maxvit_t"), 224),
        "raft_small": make_raft,
        "vit": lambda: on_images(vit(), 64),
    }
    return {f"torchvision.{name}": make for name, make in own.items()} | {
        f"timm.{name}": partial(make_timm, name) for name in TIMM + TIMM_FIXED
    }
