// The registered variables into a Store's entries.
#pragma once

#include "ESR_Store.hpp"
#include "app/MapMark.hpp"
#include "app/Variable.hpp"
#include "app/Version.hpp"

namespace ESR::ESR_INSTANCE {

// One rank's rows of an entry, which are packed only if they are needed.
struct EntryPart {
  std::string entry;
  BlockId rows = 0;
  std::uint64_t digest = 0;
  std::function<Blocks(BlockId first)> pack;
  BlockId first = 0;
};

struct Commit {
  Version version;
  std::vector<EntryPart> parts;
  std::vector<MapMark> marks;  // of the version's maps
};

// Collective. `x` is that of the solve that commits, or null. The kept maps will follow `mapOfX`,
// which may be null too. Throws InvalidInput on all ranks.
Commit describe(const Job& job, const std::vector<Variable>& variables, const MultiVector* x,
                const Teuchos::RCP<const Map>& mapOfX);

}  // namespace ESR::ESR_INSTANCE
