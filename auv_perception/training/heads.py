"""LINet as a head on the frozen trunk's tokens. The two heads share no trained weight, nor any terms of use."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from auv_perception.network.trunk import PATCH, WIDTH
from auv_perception.pipes.axis_votes import AXIS_PLANES
from auv_perception.training.linet import LINet, bconv, resized

UNFOLD = 4  # Map cells along a token's side.
_THIN, _DEEP = 8, 96
_REFINEMENT = 0.4  # Chosen on the validation part.


class TokenLINet(nn.Module):
    """x1 and x2 come from a thin branch on the image, for edges; x3 to x5 from the first `blocks` of the tokens."""

    def __init__(self, blocks: int, outputs: int) -> None:
        super().__init__()
        self.thin = nn.ModuleList([bconv(12, _THIN), bconv(_THIN, _THIN)])
        self.narrow = nn.ModuleList(nn.Linear(WIDTH, _DEEP) for _ in range(blocks))
        self.mix = nn.Sequential(nn.GELU(), nn.Dropout(0.1), nn.Linear(blocks * _DEEP, _DEEP))
        self.linet = LINet([_THIN, _THIN, _DEEP, _DEEP, _DEEP], outputs, low_width=_THIN, unfold=UNFOLD)

    def forward(self, image: Tensor, tokens: Tensor) -> tuple[Tensor, Tensor]:
        """The maps, and the deepest level's tokens."""
        grid = int(image.shape[-1]) // PATCH
        x1 = self.thin[0](F.pixel_unshuffle(F.interpolate(image, size=2 * UNFOLD * grid, mode="bilinear"), 2))
        blocks = [narrow(tokens[:, index]) for index, narrow in enumerate(self.narrow)]
        mixed = self.mix(torch.cat(blocks, dim=-1))
        deep = [level[:, 1:].transpose(1, 2).reshape(-1, _DEEP, grid, grid) for level in (blocks[0], blocks[2], mixed)]
        return self.linet([x1, self.thin[1](x1), *deep]), mixed


class PipeHead(nn.Module):
    def __init__(self, blocks: int) -> None:
        super().__init__()
        self.net = TokenLINet(blocks, 1 + AXIS_PLANES)

    def logits(self, image: Tensor, tokens: Tensor) -> tuple[Tensor, Tensor]:
        maps, _ = self.net(image, tokens)
        return 3 * maps[:, :1], maps[:, 1:]

    def forward(self, image: Tensor, tokens: Tensor) -> dict[str, Tensor]:
        logits, axis = self.logits(image, tokens)
        return {"pipe": logits.sigmoid(), "pipe_axis": axis}


class CamouflageHead(nn.Module):
    """Confidence = the chance that there is an animal, times the chance that a pixel is part of it if so.

    Apart, the map can stay bold on a well-hidden animal while the first factor keeps empty frames quiet.
    """

    refinement: Tensor

    def __init__(self, blocks: int) -> None:
        super().__init__()
        self.net = TokenLINet(blocks, 1)
        self.register_buffer("refinement", torch.tensor(_REFINEMENT))
        # Weights that state none had their score calibrated without.
        self.register_load_state_dict_pre_hook(  # type: ignore[no-untyped-call]
            lambda _, weights, prefix, *__: weights.setdefault(f"{prefix}refinement", torch.tensor(0.0))
        )
        self.presence = nn.Sequential(nn.Dropout(0.1), nn.Linear(2 * _DEEP + 1, 64), nn.GELU(), nn.Linear(64, 1))
        self.norm = nn.LayerNorm(_DEEP)

    def logits(self, image: Tensor, tokens: Tensor) -> tuple[Tensor, Tensor]:
        maps, mixed = self.net(image, tokens)
        per_token = F.avg_pool2d(3 * maps.detach(), UNFOLD).flatten(1)
        suspect = (per_token.softmax(dim=1)[:, None] @ mixed[:, 1:])[:, 0]
        evidence = [self.norm(suspect), self.norm(mixed[:, 0]), per_token.amax(dim=1, keepdim=True) / 4]
        return 3 * maps, self.presence(torch.cat(evidence, dim=1))

    def forward(self, image: Tensor, tokens: Tensor) -> dict[str, Tensor]:
        logits, presence = self.logits(image, tokens)
        if self.refinement:
            lookalikes = resized(_verdict_of_lookalikes(logits, tokens[:, -1, 1:]), logits)
            logits = logits + self.refinement * (logits / 2 + lookalikes - 1)
        return {"camouflage": resized(logits, image).sigmoid() * presence.sigmoid()[..., None, None]}


Head = PipeHead | CamouflageHead


def _verdict_of_lookalikes(logits: Tensor, tokens: Tensor) -> Tensor:
    """For each token, the mean logit of those most like it. It fills in an animal's doubtful parts."""
    verdicts = F.avg_pool2d(logits.clamp(-6, 6), UNFOLD)
    directions = F.normalize(tokens - tokens.mean(dim=1, keepdim=True), dim=-1)
    likeness = directions @ directions.transpose(1, 2)
    likeness = likeness - 3 * (likeness > 0.999).to(likeness.dtype)  # A token does not vote for itself.
    return ((10 * likeness).softmax(dim=-1) @ verdicts.flatten(1)[..., None]).reshape(verdicts.shape)
