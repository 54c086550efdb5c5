#include "analyzer/support/batch_sizes.h"

struct batch_sizes batch_sizes = {2 << 20, 1 << 13, 1 << 11, 64};
