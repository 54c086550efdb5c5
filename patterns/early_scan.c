#include "patterns/pattern.h"

const struct pattern early_scan_pattern = {
    .id = "early_scan",
    .title = "Early scan",
    .meaning = "A rank waited in a prefix reduction for lower ranks to arrive.",
    .advice = "Give the lower ranks no more work than the higher ones before the scan.",
    .applies_to = MATCH_SCAN,
    .measure = until_partner,
};
