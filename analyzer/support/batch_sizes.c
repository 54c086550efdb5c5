#include "analyzer/support/batch_sizes.h"

struct batch_sizes batch_sizes = {2 << 20, 1 << 14, 1 << 15, 64};
