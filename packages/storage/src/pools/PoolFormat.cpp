#include "storage/PoolFormat.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace ESR::PoolFormat {

Checksum::Checksum() {
  static_assert(sizeof(XXH3_state_t) <= sizeof(state_));
  auto* state = new (state_.data()) XXH3_state_t;
  XXH3_INITSTATE(state);
  XXH3_64bits_reset(state);
}

void Checksum::add(ByteSpan bytes) {
  XXH3_64bits_update(std::launder(reinterpret_cast<XXH3_state_t*>(state_.data())), bytes.data,
                     bytes.size);
}

std::uint64_t Checksum::value() const {
  return XXH3_64bits_digest(std::launder(reinterpret_cast<const XXH3_state_t*>(state_.data())));
}

std::uint64_t checksumOf(const std::vector<ByteSpan>& pieces) {
  Checksum checksum;
  for (const ByteSpan& piece : pieces) checksum.add(piece);
  return checksum.value();
}

}  // namespace ESR::PoolFormat
