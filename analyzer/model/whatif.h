/* The answer of `tarry whatif`. docs/predictions.md describes the fields. */
#pragma once

#include "analyzer/model/result.h"

// clang-format off
#define SCHEMA_single_change(FIELD, NEEDED, PART) \
    NEEDED(text, text) PART(prediction, predicted)
#define SCHEMA_whatif(FIELD, NEEDED, PART) \
    NEEDED(number, format) NEEDED(truth, complete) NEEDED(number, wall) NEEDED(number, replayed_wall) \
    PART(prediction, predicted) NEEDED(single_change_list, changes) FIELD(network, network) \
    NEEDED(warning_list, warnings)
#define WHATIF_RECORDS(X) X(single_change) X(whatif)
WHATIF_RECORDS(DECLARE_RECORD) // NOLINT(clang-analyzer-optin.performance.Padding)
// clang-format on
