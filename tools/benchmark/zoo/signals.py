"""Models of audio and other signals."""

from typing import Any

import torch
import torch.nn.functional as F
import transformers as tf
from torch import Tensor, nn
from transformers.models.whisper.modeling_whisper import WhisperEncoder

from .parts import (
    BATCH,
    SEQUENCE,
    Model,
    Net,
    conv_bn,
    export,
    export_image,
    residual,
)


def eegnet() -> Model:
    """EEGNet on 8 trials of 64 electrodes by 512 samples: a 1x64 filter on one
    channel, depthwise with multiplier 2.
    """
    net = nn.Sequential(
        nn.Conv2d(1, 8, (1, 64), padding=(0, 32), bias=False),
        nn.BatchNorm2d(8),
        nn.Conv2d(8, 16, (64, 1), groups=8, bias=False),
        nn.BatchNorm2d(16),
        nn.ELU(),
        nn.AvgPool2d((1, 4)),
        nn.Conv2d(16, 16, (1, 16), padding=(0, 8), groups=16, bias=False),
        conv_bn(16, 16, act=nn.ELU),
        nn.AvgPool2d((1, 8)),
        nn.Flatten(),
        nn.Linear(256, 4),
    )
    return export_image(net, 8, 1, 64, 512, axes=BATCH)


def hifigan() -> Model:
    """HiFi-GAN V2-sized vocoder on 64 mel frames: ConvTranspose1d and dilated Conv1d
    of widths 64 down to 8.
    """

    def stage(c: int, rate: int) -> nn.Module:
        up = nn.ConvTranspose1d(2 * c, c, 2 * rate, rate, rate // 2)
        branches = [
            nn.Sequential(
                *(
                    residual(
                        nn.LeakyReLU(0.1),
                        nn.Conv1d(c, c, k, dilation=d, padding=d * (k // 2)),
                        nn.LeakyReLU(0.1),
                        nn.Conv1d(c, c, k, padding=k // 2),
                    )
                    for d in (1, 3)
                )
            )
            for k in (3, 7, 11)
        ]

        def forward(x: Tensor) -> Any:
            x = up(F.leaky_relu(x, 0.1))
            return (branches[0](x) + branches[1](x) + branches[2](x)) / 3

        return Net(forward, up, *branches)

    net = nn.Sequential(
        nn.Conv1d(80, 128, 7, padding=3),
        stage(64, 8),
        stage(32, 8),
        stage(16, 2),
        stage(8, 2),
        nn.LeakyReLU(),
        nn.Conv1d(8, 1, 7, padding=3),
        nn.Tanh(),
    )
    return export(net, {"mel": torch.randn(1, 80, 64)}, {"mel": {0: "N", 2: "T"}})


def wav2vec2() -> Model:
    """wav2vec2-base with one encoder layer on 1 s of audio: strided Conv1d, GroupNorm,
    a grouped 128-tap convolution.
    """
    net = tf.Wav2Vec2Model(
        tf.Wav2Vec2Config(num_hidden_layers=1, attn_implementation="eager")
    )
    nn.utils.parametrize.remove_parametrizations(
        net.encoder.pos_conv_embed.conv, "weight"
    )
    return export(
        Net(lambda x: net(x)[0], net),
        {"audio": torch.randn(1, 16000)},
        {"audio": SEQUENCE},
    )


def whisper_encoder() -> Model:
    """Whisper-tiny's encoder with one layer: Conv1d stem, attention over 1500
    positions.
    """
    net = WhisperEncoder(
        tf.WhisperConfig(encoder_layers=1, attn_implementation="eager")
    )
    return export(
        Net(lambda x: net(x)[0], net), {"mel": torch.randn(1, 80, 3000)}, {"mel": BATCH}
    )


def streaming_gru() -> Model:
    """NSNet2-style denoiser, one frame at batch 1: two GRUs of 400 with their state as
    input and output.
    """
    first, gru = nn.Linear(257, 400), nn.GRU(400, 400, 2)
    head = nn.Sequential(
        nn.Linear(400, 600),
        nn.ReLU(),
        nn.Linear(600, 600),
        nn.ReLU(),
        nn.Linear(600, 257),
        nn.Sigmoid(),
    )

    def forward(x: Tensor, state: Tensor) -> Any:
        y, state = gru(first(x).relu(), state)
        return head(y), state

    feed = {"frames": torch.randn(1, 1, 257), "state": 0.5 * torch.randn(2, 1, 400)}
    return export(Net(forward, first, gru, head), feed, {"frames": {0: "T"}})


def mel_frontend() -> Model:
    """Whisper's log-mel front end on 10 s of audio: reflection Pad, STFT of 400 with
    hop 160, filter bank, Log.
    """
    bank = (
        1 - (torch.linspace(0, 81, 201)[None] - torch.arange(1, 81)[:, None]).abs()
    ).clamp(min=0)
    window = torch.hann_window(400)

    def forward(audio: Tensor) -> Any:
        spectrum = torch.stft(audio, 400, 160, window=window, return_complex=False)
        mel = (bank @ spectrum.pow(2).sum(-1)).clamp(min=1e-10).log10()
        return (torch.maximum(mel, mel.max() - 8) + 4) / 4

    return export(Net(forward), {"audio": torch.randn(1, 160000)}, {"audio": SEQUENCE})
