import numpy as np

from gatekeeper.stats.compiled import compiled

WIDTH = 64
NONE = 2**63 - 1
ONE = 127 << 23
MANTISSA = (1 << 23) - 1


@compiled
def descend(
    boxes, first, child, depth, owner, low, high, floor, cap, person, combine, run, shift, best
):
    keys = np.empty((depth, WIDTH), np.int64)
    tiles = np.empty(depth, np.int64)
    total = np.empty(WIDTH, np.float32)
    bits = total.view(np.int32)
    last = best.shape[1] - 1
    for q in range(len(low)):
        level, tile = -1, len(boxes) - 1
        while True:
            if tile >= 0:
                level += 1
                tiles[level] = tile
                for s in range(WIDTH):
                    total[s] = combine == 0
                    keys[level, s] = 0
                left = run
                for c in range(len(cap)):
                    lo, hi, base, top = low[q, c], high[q, c], floor[q, c], cap[c]
                    if combine == 0:
                        if left == 0:
                            left = run
                            for s in range(WIDTH):
                                keys[level, s] += (bits[s] & ~MANTISSA) - ONE
                                bits[s] = bits[s] & MANTISSA | ONE
                        left -= 1
                        for s in range(WIDTH):
                            total[s] *= min(
                                max(hi, boxes[tile, c, 1, s])
                                - min(lo, boxes[tile, c, 0, s])
                                + base,
                                top,
                            )
                    elif combine == 1:
                        for s in range(WIDTH):
                            total[s] += min(
                                max(hi, boxes[tile, c, 1, s])
                                - min(lo, boxes[tile, c, 0, s])
                                + base,
                                top,
                            )
                    else:
                        for s in range(WIDTH):
                            t = min(
                                max(hi, boxes[tile, c, 1, s])
                                - min(lo, boxes[tile, c, 0, s])
                                + base,
                                top,
                            )
                            total[s] += t * t
                for s in range(WIDTH):
                    keys[level, s] = (keys[level, s] + bits[s]) << shift | first[tile, s]
                tile = -1
            key = NONE
            for s in range(WIDTH):
                key = min(key, keys[level, s])
            if key >= best[q, last]:
                level -= 1
                if level < 0:
                    break
                continue
            slot = 0
            while keys[level, slot] != key:
                slot += 1
            keys[level, slot] = NONE
            if level < depth - 1:
                tile = child[tiles[level], slot]
            elif owner[child[tiles[level], slot]] != person[q]:
                place = last
                while place and best[q, place - 1] > key:
                    best[q, place] = best[q, place - 1]
                    place -= 1
                best[q, place] = key
