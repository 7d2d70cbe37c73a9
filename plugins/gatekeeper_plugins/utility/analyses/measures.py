"""What is measured of each term of a declared analysis."""

import math

from gatekeeper.plugin import Group, Measure, Unit

CHANGE = Measure(
    "analyses.change",
    "Change in the named analyses’ answers",
    "How far an estimate moves in the release, as a share of the real effect.",
    Group.UTILITY,
    "lower",
    (0, math.inf),
    Unit.SHARE,
    breach="A named analysis gives another answer on the release than on the real data.",
    upheld="The named analyses give the same answers on the release, within chance.",
    advice="Draw the outcome from all the terms of its formula. For `cart`, declare the analysis "
    "in the schema that `synthesize` gets, or lower `synthesis.cart.leaf`.",
    term="relative bias",
)
P_VALUE = Measure(
    "analyses.p_value",
    "Chance of so large a change",
    "How often a second real sample would move any estimate this far.",
    Group.UTILITY,
    "higher",
    unit=Unit.P_VALUE,
    term="Wald test, Bonferroni-corrected",
)
STD_DIFFERENCE = Measure(
    "analyses.std_difference",
    "Change in standard errors",
    "The gap between the two estimates, in standard errors of the real one.",
    Group.UTILITY,
    "lower",
    (0, math.inf),
    term="standardised coefficient difference",
)
OVERLAP = Measure(
    "analyses.ci_overlap",
    "Overlap of each term’s intervals",
    "How much the real and the synthetic 95% intervals cover each other.",
    Group.UTILITY,
    "higher",
    unit=Unit.SHARE,
    term="confidence interval overlap",
)
CONCLUSION = Measure(
    "analyses.conclusion",
    "Conclusion changes",
    "1 where one table shows an effect that the other does not show, or shows its opposite.",
    Group.UTILITY,
    "lower",
    term="decision disagreement",
)
ALL = (CHANGE, P_VALUE, STD_DIFFERENCE, OVERLAP, CONCLUSION)
