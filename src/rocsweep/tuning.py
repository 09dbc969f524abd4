"""The sizes at which one way of working gives way to another.

Results do not depend on them beyond rounding. They are read at each call, so that the tests can shrink
them and reach every path with a dozen rows.
"""

# Up to here, setting up blocks or hash tables would cost more than tracing a curve or numbering labels plainly.
TINY_ROWS = 400
# Up to here, plain arrays skip the input layer on their way to AUC or average precision, and weighted rows are
# sorted without a look at whether counting would pay.
FEW_ROWS = 1 << 14
# The unit of work for a thread. Its scores and labels stay in the L2 cache between kernels.
BLOCK_ROWS = 1 << 16
# Up to here the rows are sorted in one piece, on the calling thread.
ONE_RANGE_ROWS = 1 << 17
# A score range aims at this many rows, so that it is sorted and swept inside the L2 cache.
RANGE_ROWS = 1 << 15
# Scattering rows to more ranges than this costs more than the smaller sorts save.
MAX_RANGES = 1024
# AUC counts the pairs in ranges of these sizes from a histogram, in half the time of a sort.
BINNED_ROWS = range(1 << 12, 1 << 19)
# More bins leave fewer rows to sort, but take longer to sweep and must fit the L2 cache.
BINS_PER_ROW = 6
MAX_BINS = 1 << 19
# Average precision sorts ranges of these sizes by 32-bit keys, which takes half the time of 64-bit ones.
NARROW_ROWS = range(1 << 11, 1 << 19)
# Each collision of 32-bit keys costs a scan of the range; past this many rows, a 64-bit sort is cheaper.
MAX_COLLIDING_ROWS = 64
# A class with one row in so many, and at most so many rows, is indexed, and the other is looked up in the index.
INDEXED_RATIO, MAX_INDEXED_ROWS = 64, 1 << 18
# A row's place and its part may take this many bits of a packed key, which leaves some for the score.
MAX_PACKED_BITS = 56
# Hash tables give way to sorting past this many distinct values.
MAX_HASHED = 1 << 15
# Counting pays when each distinct score occurs this many times on average.
MIN_REPEATS = 32
# From this many rows or clusters up, Poisson weights replace the bootstrap's multinomial ones.
POISSON_UNITS = 10_000
# From this many rows up, a replicate's tally is read in spans, of which only those that matter are opened.
SPANNED_ROWS = 1 << 12
# The first spans are at most this many, of at least this many rows. Their weights in a batch then fit the L2 cache.
SPANS = 512
SPAN_ROWS = 64
# Up to this many units, the jackknife leaves out each in turn, and counts are drawn by binomials.
FEW_UNITS = 512
# A count of 2 to this power would need too long a table of the Poisson distribution.
MAX_POISSON_DIGIT = 24

# A class with at most so many rows, and one in so many, is ranked by searching its scores rather than by a sort.
RARE_CLASS_ROWS, RARE_CLASS_RATIO = 1000, 32
