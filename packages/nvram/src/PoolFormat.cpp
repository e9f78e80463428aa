#include "PoolFormat.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace ESR::PoolFormat {

std::uint64_t checksumOf(const std::vector<ByteSpan>& pieces) {
  XXH3_state_t state;
  XXH3_INITSTATE(&state);
  XXH3_64bits_reset(&state);
  for (const ByteSpan& piece : pieces) XXH3_64bits_update(&state, piece.data, piece.size);
  return XXH3_64bits_digest(&state);
}

}  // namespace ESR::PoolFormat
