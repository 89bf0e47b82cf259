"""What the demo puts in the booth for each kind of fastness test."""

from mis_app.records.fastness import FastnessMethod
from simulators.fastness import LaidOut, laid_alike, rubbed, washed

_SEED = 1005


def scene_for_test(method: FastnessMethod) -> LaidOut:
    if method.kind == "rubbing":
        return rubbed(_SEED)
    whole = laid_alike(washed(_SEED, 3 if method.printed else 1))
    parts = {"washing": slice(4), "change": slice(2), "staining": slice(2, 4)}
    return LaidOut(whole.swatches[parts[method.kind]], pose=whole.pose)
