"""The sizes that shape an index, in bytes. Read them as `sizes.NAME`, so that a test can shrink them."""

# The head is sealed when its messages weigh this much, and then keeps only the newest.
SEAL_AT = 2_000_000
KEPT_IN_HEAD = 200_000
SEAL_VECTORS_AT = 400_000
# A segment takes no more once it is this large, uncompressed. Every search visits every search segment.
FULL_SEGMENT = {"search": 12_000_000, "wording": 5_000_000, "vectors": 1_000_000}
# An ask fetches vectors, the newest first, until it has this much of them and of the search segments.
MOST_OPENED = 106_000_000
LEAST_OPENED = 2_200_000  # of vectors, by each ask until all are open
TEXTS_CACHED = 2_000_000

# The rest are weights of entries: see `entries.weight_of`.
LEAST_WORTH_SAVING = 64_000
MOST_UNSAVED = 2_000_000
MOST_REPLAYED = 6_000_000  # by a request; a longer replay is left to the background
REPLAYED_IF_PARTIAL = 1_000_000
APPLIED_AT_ONCE = 500_000  # by a build, between looks at the clock
SAVED_PER_STEP = 6_000_000  # of a build
