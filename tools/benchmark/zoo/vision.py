"""Models of images, volumes and video."""

from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
import torchvision
from torch import Tensor, nn
from torchvision.models.convnext import CNBlockConfig, ConvNeXt

from .parts import (
    BATCH,
    Layer,
    Model,
    Net,
    conv_bn,
    export,
    export_image,
    residual,
)


def yolo() -> Model:
    """YOLOv8n-shaped detector at 320x320: SiLU, split/concat blocks, SPPF, upsampling
    and the decode head.
    """

    def conv(a: int, b: int, k: int = 1, s: int = 1) -> nn.Module:
        return conv_bn(a, b, k, s, act=nn.SiLU)

    def c2f(a: int, b: int, n: int, shortcut: bool) -> nn.Module:
        first, last = conv(a, b), conv((2 + n) * b // 2, b)
        blocks = [
            (residual if shortcut else nn.Sequential)(
                conv(b // 2, b // 2, 3), conv(b // 2, b // 2, 3)
            )
            for _ in range(n)
        ]

        def forward(x: Tensor) -> Any:
            ys = list(first(x).split(b // 2, 1))
            for block in blocks:
                ys.append(block(ys[-1]))
            return last(torch.cat(ys, 1))

        return Net(forward, first, last, *blocks)

    s3 = nn.Sequential(
        conv(3, 16, 3, 2),
        conv(16, 32, 3, 2),
        c2f(32, 32, 1, True),
        conv(32, 64, 3, 2),
        c2f(64, 64, 2, True),
    )
    s4 = nn.Sequential(conv(64, 128, 3, 2), c2f(128, 128, 2, True))
    s5 = nn.Sequential(conv(128, 256, 3, 2), c2f(256, 256, 1, True), conv(256, 128))
    neck = [
        conv(512, 256),
        c2f(384, 128, 1, False),
        c2f(192, 64, 1, False),
        conv(64, 64, 3, 2),
        c2f(192, 128, 1, False),
        conv(128, 128, 3, 2),
        c2f(384, 256, 1, False),
    ]
    boxes, classes = (
        [
            nn.Sequential(conv(c, w, 3), conv(w, w, 3), nn.Conv2d(w, w, 1))
            for c in (64, 128, 256)
        ]
        for w in (64, 80)
    )
    expectation = nn.Conv2d(16, 1, 1, bias=False)

    def forward(x: Tensor) -> Any:
        p3 = s3(x)
        p4 = s4(p3)
        pools = [s5(p4)]
        for _ in range(3):
            pools.append(F.max_pool2d(pools[-1], 5, 1, 2))
        p5 = neck[0](torch.cat(pools, 1))
        p4 = neck[1](torch.cat([F.interpolate(p5, scale_factor=2.0), p4], 1))
        p3 = neck[2](torch.cat([F.interpolate(p4, scale_factor=2.0), p3], 1))
        p4 = neck[4](torch.cat([neck[3](p3), p4], 1))
        p5 = neck[6](torch.cat([neck[5](p4), p5], 1))
        maps, anchors, strides = [], [], []
        for p, box, cls, stride in zip((p3, p4, p5), boxes, classes, (8.0, 16.0, 32.0)):
            n, _, h, w = p.shape
            maps.append(torch.cat([box(p), cls(p)], 1).view(n, 144, -1))
            ys, xs = torch.meshgrid(
                torch.arange(h, dtype=x.dtype) + 0.5,
                torch.arange(w, dtype=x.dtype) + 0.5,
                indexing="ij",
            )
            anchors.append(torch.stack([xs, ys], -1).view(-1, 2))
            strides.append(torch.full((h * w, 1), stride))
        box, cls = torch.cat(maps, 2).split((64, 80), 1)
        low, high = (
            expectation(box.view(n, 4, 16, -1).transpose(2, 1).softmax(1))
            .view(n, 4, -1)
            .chunk(2, 1)
        )
        centres = torch.cat(anchors).t()[None]
        low, high = centres - low, centres + high
        return torch.cat(
            [
                torch.cat([(low + high) / 2, high - low], 1) * torch.cat(strides).t(),
                cls.sigmoid(),
            ],
            1,
        )

    return export_image(
        Net(forward, s3, s4, s5, *neck, *boxes, *classes, expectation), 1, 3, 320, 320
    )


def efficientnet_b0() -> Model:
    """torchvision's EfficientNet-B0 at 224x224: SiLU, squeeze-excite, 5x5 depthwise."""
    return export_image(
        torchvision.models.efficientnet_b0(), 1, 3, 224, 224, axes=BATCH
    )


def convnext() -> Model:
    """ConvNeXt-T with depths 1,1,3,1 at 224x224: 7x7 depthwise, channels-last
    LayerNorm and MLP.
    """
    stages = [
        CNBlockConfig(*s)
        for s in ((96, 192, 1), (192, 384, 1), (384, 768, 3), (768, None, 1))
    ]
    return export_image(ConvNeXt(stages), 1, 3, 224, 224, axes=BATCH)


def shufflenet_v2() -> Model:
    """torchvision's ShuffleNetV2 x1.0 at 224x224: channel split, concat and shuffle,
    widths 58/116/232.
    """
    return export_image(
        torchvision.models.shufflenet_v2_x1_0(), 1, 3, 224, 224, axes=BATCH
    )


def unet() -> Model:
    """U-Net of widths 16..128 at 192x192: GroupNorm down, InstanceNorm up,
    ConvTranspose, skip concats.
    """

    def block(a: int, b: int, norm: Layer, act: Layer) -> nn.Module:
        return nn.Sequential(
            nn.Conv2d(a, b, 3, padding=1),
            norm(b),
            act(),
            nn.Conv2d(b, b, 3, padding=1),
            norm(b),
            act(),
        )

    down = [
        block(a, b, lambda c: nn.GroupNorm(8, c), nn.SiLU)
        for a, b in ((3, 16), (16, 32), (32, 64), (64, 128))
    ]
    ups = [nn.ConvTranspose2d(2 * c, c, 2, 2) for c in (64, 32, 16)]
    merges = [
        block(2 * c, c, lambda c: nn.InstanceNorm2d(c, affine=True), nn.LeakyReLU)
        for c in (64, 32, 16)
    ]
    head = nn.Conv2d(16, 2, 1)

    def forward(x: Tensor) -> Any:
        skips = []
        for stage in down[:-1]:
            skips.append(stage(x))
            x = F.max_pool2d(skips[-1], 2)
        x = down[-1](x)
        for up, merge in zip(ups, merges):
            x = merge(torch.cat([skips.pop(), up(x)], 1))
        return head(x)

    return export_image(Net(forward, *down, *ups, *merges, head), 1, 3, 192, 192)


def deeplab() -> Model:
    """DeepLabV3+-style segmenter at 256x256: dilated 3x3, ASPP, bilinear Resize to
    full size, ArgMax of 21 classes.
    """
    stem = nn.Sequential(conv_bn(3, 32, 3, 2), conv_bn(32, 64, 3, 2))
    body = nn.Sequential(
        conv_bn(64, 128, 3, 2),
        *(residual(conv_bn(128, 128, 3, dilation=d)) for d in (2, 4)),
    )
    aspp = [conv_bn(128, 96), *(conv_bn(128, 96, 3, dilation=d) for d in (6, 12, 18))]
    pooled = nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Conv2d(128, 96, 1), nn.ReLU())
    project, skip = conv_bn(480, 96), conv_bn(64, 32)
    head = nn.Sequential(conv_bn(128, 64, 3), nn.Conv2d(64, 21, 1))

    def resize(x: Tensor, like: Tensor) -> Tensor:
        return F.interpolate(x, like.shape[2:], mode="bilinear", align_corners=False)

    def forward(x: Tensor) -> Any:
        low = stem(x)
        high = body(low)
        high = project(
            torch.cat(
                [*(branch(high) for branch in aspp), resize(pooled(high), high)], 1
            )
        )
        logits = resize(head(torch.cat([resize(high, low), skip(low)], 1)), x)
        return logits, logits.argmax(1)

    return export_image(
        Net(forward, stem, body, *aspp, pooled, project, skip, head), 1, 3, 256, 256
    )


def superres() -> Model:
    """SRResNet-style 4x upscaler of 96x96: PReLU, two PixelShuffles, a last
    convolution to 3 channels.
    """

    def conv(a: int, b: int, k: int = 3) -> nn.Module:
        return nn.Conv2d(a, b, k, padding=k // 2)

    trunk = residual(
        *(residual(conv(32, 32), nn.PReLU(32), conv(32, 32)) for _ in range(3))
    )
    up = [
        layer
        for _ in range(2)
        for layer in (conv(32, 128), nn.PixelShuffle(2), nn.PReLU(32))
    ]
    return export_image(
        nn.Sequential(conv(3, 32, 5), nn.PReLU(32), trunk, *up, conv(32, 3)),
        1,
        3,
        96,
        96,
    )


def deformable_attention() -> Model:
    """Two Deformable-DETR encoder attentions over three levels (2100 queries):
    GridSample and weighted sums.
    """
    levels, heads, points, width = [(40, 40), (20, 20), (10, 10)], 8, 4, 256
    count = sum(h * w for h, w in levels)

    def layer() -> nn.Module:
        value, out, norm = (
            nn.Linear(width, width),
            nn.Linear(width, width),
            nn.LayerNorm(width),
        )
        offsets, weights = (
            nn.Linear(width, heads * 3 * points * 2),
            nn.Linear(width, heads * 3 * points),
        )
        sizes = torch.tensor([[w, h] for h, w in levels], dtype=torch.float32)[:, None]

        def forward(x: Tensor, reference: Tensor) -> Any:
            n = x.shape[0]
            values = (
                value(x).view(n, count, heads, -1).split([h * w for h, w in levels], 1)
            )
            grids = (
                2
                * (
                    reference[:, :, None, None, None]
                    + offsets(x).view(n, count, heads, 3, points, 2) / sizes
                )
                - 1
            )
            mix = (
                weights(x)
                .view(n, count, heads, -1)
                .softmax(-1)
                .transpose(1, 2)
                .reshape(n * heads, 1, count, -1)
            )
            samples = [
                F.grid_sample(
                    v.flatten(2)
                    .transpose(1, 2)
                    .reshape(n * heads, width // heads, h, w),
                    grids[:, :, :, i].transpose(1, 2).flatten(0, 1),
                    align_corners=False,
                )
                for i, (v, (h, w)) in enumerate(zip(values, levels))
            ]
            y = (
                (torch.stack(samples, -2).flatten(-2) * mix)
                .sum(-1)
                .view(n, width, count)
            )
            return norm(x + out(y.transpose(1, 2)))

        return Net(forward, value, out, norm, offsets, weights)

    a, b = layer(), layer()
    reference = torch.cat(
        [
            torch.cartesian_prod(
                (torch.arange(h) + 0.5) / h, (torch.arange(w) + 0.5) / w
            ).flip(1)
            for h, w in levels
        ]
    )
    feed = {"features": torch.randn(1, count, width), "reference": reference[None]}
    return export(
        Net(lambda x, r: b(a(x, r), r), a, b), feed, dict.fromkeys(feed, BATCH)
    )


def detection_post() -> Model:
    """Two-stage detector glue: sigmoid, TopK of 8400x80 scores, box decoding,
    NonMaxSuppression, RoiAlign.
    """

    def forward(
        logits: Tensor, deltas: Tensor, anchors: Tensor, features: Tensor
    ) -> Any:
        scores, index = logits.sigmoid().flatten().topk(1000)
        rows, labels = torch.div(index, 80, rounding_mode="trunc"), index % 80
        d, a = deltas[rows], anchors[rows]
        centre, size = a[:, :2] + d[:, :2] * a[:, 2:], a[:, 2:] * d[:, 2:].exp()
        boxes = torch.cat([centre - size / 2, centre + size / 2], 1).clamp(0, 640)
        keep = torchvision.ops.nms(
            boxes + 1000.0 * labels[:, None].float(), scores, 0.5
        )[:100]
        rois = torch.cat([torch.zeros_like(boxes[keep][:, :1]), boxes[keep]], 1)
        return (
            boxes[keep],
            scores[keep],
            torchvision.ops.roi_align(features, rois, 7, 1 / 8, 2, aligned=True),
        )

    feed = {
        "logits": torch.randn(8400, 80) - 4,
        "deltas": 0.2 * torch.randn(8400, 4),
        "anchors": torch.cat(
            [640 * torch.rand(8400, 2), 30 + 150 * torch.rand(8400, 2)], 1
        ),
        "features": torch.randn(1, 128, 80, 80),
    }
    return export(
        Net(forward),
        feed,
        {
            "logits": {0: "A"},
            "deltas": {0: "A"},
            "anchors": {0: "A"},
            "features": {2: "H", 3: "W"},
        },
    )


def x3d() -> Model:
    """X3D-style video network on 8x112x112 clips: 3x3x3 depthwise between pointwise
    convolutions.
    """

    def conv(
        a: int,
        b: int,
        k: int | tuple[int, ...] = 1,
        s: int = 1,
        groups: int = 1,
        act: Layer = nn.SiLU,
    ) -> nn.Module:
        padding = [n // 2 for n in np.broadcast_to(k, 3).tolist()]
        return nn.Sequential(
            nn.Conv3d(a, b, k, (1, s, s), padding, groups=groups, bias=False),
            nn.BatchNorm3d(b),
            act(),
        )

    def block(a: int, b: int, s: int = 1) -> nn.Module:
        wide = b * 9 // 4
        return nn.Sequential(
            conv(a, wide, act=nn.ReLU),
            conv(wide, wide, 3, s, wide),
            conv(wide, b, act=nn.Identity),
        )

    stages = [
        m
        for a, b in ((24, 24), (24, 48), (48, 96))
        for m in (block(a, b, 2), residual(block(b, b)), residual(block(b, b)))
    ]
    net = nn.Sequential(
        conv(3, 24, (1, 3, 3), 2),
        conv(24, 24, (5, 1, 1), groups=24),
        *stages,
        nn.AdaptiveAvgPool3d(1),
        nn.Flatten(),
        nn.Linear(96, 400),
    )
    return export_image(net, 1, 3, 8, 112, 112, axes={0: "N", 2: "T"})


def unet3d() -> Model:
    """nnU-Net-style segmenter of 48x48x48 volumes, widths 16..64: Conv3d,
    InstanceNorm, ConvTranspose3d.
    """

    def conv(a: int, b: int, s: int = 1) -> nn.Module:
        return nn.Sequential(
            nn.Conv3d(a, b, 3, s, 1), nn.InstanceNorm3d(b, affine=True), nn.LeakyReLU()
        )

    def level(c: int, *inner: nn.Module) -> nn.Module:
        body, merge = (
            nn.Sequential(
                conv(c, 2 * c, 2), *inner, nn.ConvTranspose3d(2 * c, c, 2, 2)
            ),
            conv(2 * c, c),
        )
        return Net(lambda x: merge(torch.cat([x, body(x)], 1)), body, merge)

    net = nn.Sequential(
        conv(1, 16), level(16, level(32, conv(64, 64))), nn.Conv3d(16, 3, 1)
    )
    return export_image(net, 1, 1, 48, 48, 48, axes=BATCH)


def preprocess() -> Model:
    """A camera frame made ready in the graph: 720x1280 uint8 NHWC, Cast, bilinear
    Resize, letterbox Pad, normalisation.
    """
    mean, std = (
        torch.tensor([0.485, 0.456, 0.406])[:, None, None],
        torch.tensor([0.229, 0.224, 0.225])[:, None, None],
    )

    def forward(frame: Tensor) -> Any:
        x = F.interpolate(
            frame.permute(0, 3, 1, 2).float(), (360, 640), mode="bilinear"
        )
        return (F.pad(x, (0, 0, 12, 12), value=114.0) / 255 - mean) / std

    feed = {"frame": torch.randint(0, 256, (1, 720, 1280, 3), dtype=torch.uint8)}
    return export(Net(forward), feed, {"frame": {0: "N", 1: "H", 2: "W"}})
