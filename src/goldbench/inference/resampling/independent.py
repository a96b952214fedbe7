"""Every row is a unit."""

import numpy as np

from goldbench.core.tally import Buckets
from goldbench.inference.resampling.blocks import Blocks
from goldbench.inference.resampling.units import LOW_BITS, Units, hash_tables


class Independent(Units):
    """Resampling units of the ordinary bootstrap: each row is independent of the others."""

    @property
    def count(self) -> int:
        return self.rows

    @property
    def effective(self) -> float:
        return self.effective_rows

    def buckets(self, chunk: slice) -> Buckets:
        if self.rows <= self.most_buckets:
            return Buckets(np.arange(chunk.start, chunk.stop), self.size)
        # The same as `hashed`, without the lookups, since row numbers come in runs.
        low, high = hash_tables(self.seed, self.size)
        first, last = chunk.start >> LOW_BITS, (chunk.stop - 1) >> LOW_BITS
        skip = chunk.start % len(low)
        if not skip and chunk.stop > chunk.start and not chunk.stop % len(low):
            return Blocks(self.seed, self.size, slice(first, last + 1))
        if first == last:
            return Buckets(low[skip : skip + chunk.stop - chunk.start] ^ high[first], self.size)
        blocks = (high[first : last + 1, None] ^ low).ravel()
        return Buckets(blocks[skip : skip + chunk.stop - chunk.start], self.size)
