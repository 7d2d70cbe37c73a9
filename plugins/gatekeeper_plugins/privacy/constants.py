"""The tuned constants of the copy search, each with its evidence.

The counts come from taking each out in turn, on 400 faint leaks and several hundred honest
releases of tables and seeds that played no part in choosing it.
"""

# Chance is reckoned for a release this many times as large, since an honest model sits a little
# closer to its training rows than unseen people do. Every honest third-party model stays within it.
TOLERANCE = 1.5
# The same for a few columns' joint counts, which a model learns more closely. A choice.
COLUMN_TOLERANCE = 3.0

# The tests' shares of the level. They are a choice, and move a p-value by a small factor at most.
VERBATIM_SHARE = 0.25
NEAR_SHARE = 0.51
BARELY_EDITED_SHARE = 0.15
NEARLY_WHOLE_SHARE = 0.02
MOSTLY_EQUAL_SHARE = 0.05
COLUMNS_SHARE = 0.02

# Of a verbatim copy's gap. That test alone finds 40 of 200 lone noisy copies of detailed records.
NEARLY_WHOLE = 0.75

# The prior on the tail of chance gaps: a log-normal scale with this median, in nats, and a
# half-normal shape whose deviation is this times the scale. A flat prior misses 8 more leaks.
TAIL_SCALE = 1.5
TAIL_SHAPE = 0.035

# The prior on how repeats fall with rarity, in nats against each unit: of lift, of slope below 1,
# and of slope below a half. A flat prior misses 16 more leaks, mostly of one person.
LIFT_PENALTY = 2 / 3
SLOPE_PENALTY = 6.0
LOW_SLOPE_PENALTY = 20.0
# In nats against there being records entered twice, and against each unit of their share. Choices.
TWINS_PENALTY = 4.0
TWIN_SHARE_PENALTY = 5.0
# Nats. A commoner row that repeats is never taken for one record entered twice. A choice.
RARE_ROW = 8
# The share of records entered twice that excuses repeats with no holdout to bear it out. Without
# that excuse, one half of adult fails as a release of the other.
TRACE_OF_TWINS = 0.005

# An amount rarer than this that repeats an earlier column's is no fresh evidence. Without that,
# 2 of 60 honest releases of credit fail.
UNCOMMON_AMOUNT = 0.02

# The best pairs from which what is left of a shift is read. Without them, 3 more leaks are missed.
SHIFT_PAIRS = 20
